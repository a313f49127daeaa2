#include "ui/gtk/explain/explain-panel.h"

#include "core/view/kernel-view.h"
#include "ui/gtk/explain/kernel-editor.h"
#include "ui/gtk/explain/mixture-plot.h"
#include "ui/gtk/explain/neighbourhood-view.h"

struct _SlExplainPanel {
    GtkBox parent_instance;
    GtkWidget *filter, *mixture, *axes;
    SlKernelEditor *kernel;
    SlNeighbourhoodView *neighbourhood;
    SlMixturePlot *plot;
    GtkDropDown *x_channel, *y_channel;
    GtkLabel *legend;

    SlDocument *document;
    int listed_channels;
    bool lists_colors;
};

G_DEFINE_FINAL_TYPE(SlExplainPanel, sl_explain_panel, GTK_TYPE_BOX)

bool sl_step_can_be_explained(const SlStep *step)
{
    if (!step || step->is_bypassed)
        return false;
    const SlHooks *hooks = &step->op->hooks;
    return hooks->filter || hooks->mapping || hooks->mixture || hooks->iterations_key;
}

static void on_channels_chosen(SlExplainPanel *self)
{
    guint x = gtk_drop_down_get_selected(self->x_channel),
          y = gtk_drop_down_get_selected(self->y_channel);
    if (x != GTK_INVALID_LIST_POSITION && y != GTK_INVALID_LIST_POSITION)
        sl_mixture_plot_set_channels(self->plot, (int)x, (int)y);
}

static void list_channels(SlExplainPanel *self, const SlMixtureData *data)
{
    if (data->channels == 0 ||
        (data->channels == self->listed_channels && data->is_color == self->lists_colors))
        return;
    self->listed_channels = data->channels;
    self->lists_colors = data->is_color;
    g_autoptr(GtkStringList) titles = gtk_string_list_new(NULL);
    for (int channel = 0; channel < data->channels; channel++)
        gtk_string_list_take(titles, sl_channel_title(data, channel));
    gtk_drop_down_set_model(self->x_channel, G_LIST_MODEL(titles));
    gtk_drop_down_set_model(self->y_channel, G_LIST_MODEL(titles));
    gtk_drop_down_set_selected(self->y_channel,
                               (guint)MIN(data->channels - 1, data->is_color ? 2 : 1));
    gtk_widget_set_visible(self->axes, data->channels > 2);
    sl_label_show(
        self->legend,
        data->channels > 1
            ? _("Each dot is a pixel of the slice in view. Each ellipse is a class, "
                "drawn two standard deviations out. Drag one to hold its class elsewhere.")
            : _("The grey area counts the pixels of the slice in view. Each curve is a "
                "class, in the colour of its label, and the dashed one is their sum. Drag one to "
                "hold its class elsewhere."));
}

static void update(SlExplainPanel *self)
{
    SlView view = sl_model_get_view(self->document->model);
    const SlMixtureData *data = &sl_scheduler_get_panel_data(self->document->scheduler)->mixture;
    bool is_filter =
        sl_step_has_kernel(sl_model_get_step(self->document->model, view.content.step));
    gtk_widget_set_visible(GTK_WIDGET(self),
                           view.panes.explains && (is_filter || data->channels > 0));
    gtk_widget_set_visible(self->filter, is_filter);
    gtk_widget_set_visible(GTK_WIDGET(self->neighbourhood), is_filter);
    gtk_widget_set_visible(self->mixture, !is_filter);
    list_channels(self, data);
}

void sl_explain_panel_set_document(SlExplainPanel *self, SlDocument *document)
{
    sl_kernel_editor_set_document(self->kernel, document);
    sl_neighbourhood_view_set_document(self->neighbourhood, document);
    sl_mixture_plot_set_document(self->plot, document);
    self->document = sl_widget_follow(self, document, G_CALLBACK(update), "recipe-changed",
                                      "view-changed", "frame-changed", NULL);
}

static void sl_explain_panel_class_init(SlExplainPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_KERNEL_EDITOR);
    g_type_ensure(SL_TYPE_MIXTURE_PLOT);
    g_type_ensure(SL_TYPE_NEIGHBOURHOOD_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/explain-panel.ui");
    gtk_widget_class_bind_template_child(widget_class, SlExplainPanel, filter);
    gtk_widget_class_bind_template_child(widget_class, SlExplainPanel, mixture);
    gtk_widget_class_bind_template_child(widget_class, SlExplainPanel, axes);
    gtk_widget_class_bind_template_child(widget_class, SlExplainPanel, kernel);
    gtk_widget_class_bind_template_child(widget_class, SlExplainPanel, neighbourhood);
    gtk_widget_class_bind_template_child(widget_class, SlExplainPanel, plot);
    gtk_widget_class_bind_template_child(widget_class, SlExplainPanel, x_channel);
    gtk_widget_class_bind_template_child(widget_class, SlExplainPanel, y_channel);
    gtk_widget_class_bind_template_child(widget_class, SlExplainPanel, legend);
    gtk_widget_class_bind_template_callback(widget_class, on_channels_chosen);
}

static void sl_explain_panel_init(SlExplainPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
