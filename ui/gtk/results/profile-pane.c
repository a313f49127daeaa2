#include "ui/gtk/results/profile-pane.h"

#include "core/data/number.h"
#include "ui/gtk/widgets/field.h"
#include "ui/gtk/widgets/plot.h"

struct _SlProfilePane {
    GtkBox parent_instance;
    GtkLabel *line;
    SlField *width;
    SlPlot *plot;
    SlDocument *document;
};

G_DEFINE_FINAL_TYPE(SlProfilePane, sl_profile_pane, GTK_TYPE_BOX)

static void on_width(SlProfilePane *self, const char *text)
{
    SlView view = sl_model_get_view(self->document->model);
    double width;
    if (!sl_read_number(self->document, text, &width))
        return;
    view.panes.profile_width = (int)CLAMP(round(width), 1, SL_MAX_PROFILE_WIDTH);
    sl_model_set_view(self->document->model, view);
}

void sl_profile_pane_update(SlProfilePane *self)
{
    SlView view = sl_model_get_view(self->document->model);
    SlScheduler *scheduler = self->document->scheduler;
    SlTable *profile =
        view.panes.has_profile ? sl_scheduler_get_panel_data(scheduler)->profile : NULL;
    gtk_widget_set_visible(GTK_WIDGET(self), profile != NULL);
    sl_plot_show_columns(self->plot, profile, 0, 1, profile ? profile->columns - 1 : 0);
    if (!profile)
        return;
    const SlFrame *frame = sl_scheduler_get_frame(scheduler);
    SlPixelSize size = sl_picture_pixel_size(&frame->info);
    SlPoint ends[2];
    sl_view_profile_line(&view, frame->info.shape, ends);
    SlMarkShape line = {SL_MARK_RULER, .xy = {{ends[0].x, ends[0].y}, {ends[1].x, ends[1].y}}};
    g_autofree char *length = sl_length_describe(sl_mark_length(&line, size), 1, size);
    g_autofree char *angle = sl_angle_describe(sl_mark_angle(&line, size));
    /* Translators: a line's length and its angle. */
    g_autofree char *text = g_strdup_printf(_("%s long, at %s"), length, angle);
    sl_label_show(self->line, text);
    sl_field_show(self->width, sl_number_format(MAX(view.panes.profile_width, 1)).text);
    sl_plot_set_composite(self->plot, frame->view.content.is_composite);
}

void sl_profile_pane_set_document(SlProfilePane *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, NULL, NULL);
}

static void sl_profile_pane_class_init(SlProfilePaneClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_FIELD);
    g_type_ensure(SL_TYPE_PLOT);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/profile-pane.ui");
    gtk_widget_class_bind_template_child(widget_class, SlProfilePane, line);
    gtk_widget_class_bind_template_child(widget_class, SlProfilePane, width);
    gtk_widget_class_bind_template_child(widget_class, SlProfilePane, plot);
    gtk_widget_class_bind_template_callback(widget_class, on_width);
}

static void sl_profile_pane_init(SlProfilePane *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    sl_widget_set_accessible_name(self->plot, _("Values Along the Line"));
}
