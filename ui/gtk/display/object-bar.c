#include "ui/gtk/display/object-bar.h"

#include "ui/gtk/document/volume-edits.h"
#include "ui/gtk/widgets/slider.h"

#include <math.h>

struct _SlObjectBar {
    GtkBox parent_instance;
    GtkWidget *classes, *hiding, *advice;
    GtkButton *hide, *show_all;
    SlSlider *opacity;
    GtkCheckButton *checks[SL_LISTED_CLASSES];

    SlDocument *document;
    bool is_updating;
};

G_DEFINE_FINAL_TYPE(SlObjectBar, sl_object_bar, GTK_TYPE_BOX)

static void on_class_toggled(SlObjectBar *self, GtkCheckButton *check)
{
    for (uint32_t number = 0; !self->is_updating && number < SL_LISTED_CLASSES; number++)
        if (check == self->checks[number])
            sl_document_set_hidden(self->document, number, !gtk_check_button_get_active(check));
}

static void on_hide(SlObjectBar *self)
{
    sl_document_hide_chosen(self->document);
}

static void on_show_all(SlObjectBar *self)
{
    SlView view = sl_model_get_view(self->document->model);
    view.volume.look.hidden_count = 0;
    sl_model_set_view(self->document->model, view);
}

static void on_opacity_edited(SlObjectBar *self, const char *text)
{
    SlView view = sl_model_get_view(self->document->model);
    double opacity;
    if (!sl_read_number(self->document, text, &opacity))
        return;
    view.volume.look.opacity_count = 1;
    view.volume.look.opacity[0] = CLAMP(opacity, 0, 1);
    sl_model_set_view(self->document->model, view);
}

static void update_classes(SlObjectBar *self, const SlFrame *frame, const SlVolumeLook *look)
{
    self->is_updating = true;
    for (uint32_t number = 0; number < SL_LISTED_CLASSES; number++) {
        GtkCheckButton *check = self->checks[number];
        gtk_widget_set_visible(GTK_WIDGET(check), number < frame->info.class_count);
        sl_check_button_show_swatch(
            check, (int)number,
            (SlChannel){frame->class_names[number], frame->class_colors[number]});
        gtk_check_button_set_active(check, !sl_volume_look_hides(look, number));
    }
    self->is_updating = false;
}

static void update_hiding(SlObjectBar *self, const SlVolumeLook *look)
{
    uint32_t label;
    bool is_chosen = sl_row_choice_get_label(self->document->row_choice, &label);
    g_autofree char *hide =
        is_chosen ? g_strdup_printf(_("Hide Object %u"), label) : g_strdup(_("Hide Object"));
    g_autofree char *show = look->hidden_count > 0
                                ? g_strdup_printf(_("Show Hidden (%d)"), look->hidden_count)
                                : g_strdup(_("Show Hidden"));
    if (g_strcmp0(gtk_button_get_label(self->hide), hide) != 0)
        gtk_button_set_label(self->hide, hide);
    if (g_strcmp0(gtk_button_get_label(self->show_all), show) != 0)
        gtk_button_set_label(self->show_all, show);
    gtk_widget_set_sensitive(GTK_WIDGET(self->hide), is_chosen);
    gtk_widget_set_sensitive(GTK_WIDGET(self->show_all), look->hidden_count > 0);
}

static void update(SlObjectBar *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    if (!frame || !sl_mode_casts_rays(frame->view.volume.mode))
        return;
    SlVolumeLook look = sl_model_get_view(self->document->model).volume.look;
    bool has_labels = sl_kind_holds_labels(frame->info.kind);
    bool lists_all = frame->info.kind == SL_KIND_CLASSES && frame->info.class_count > 0 &&
                     frame->info.class_count <= SL_LISTED_CLASSES;
    bool is_translucent = frame->view.volume.mode == SL_MODE_TRANSLUCENT;
    gtk_widget_set_visible(self->classes, lists_all);
    gtk_widget_set_visible(self->hiding, has_labels && !lists_all);
    gtk_widget_set_visible(self->advice, !is_translucent && !lists_all);
    gtk_widget_set_visible(GTK_WIDGET(self->opacity), is_translucent);
    if (lists_all)
        update_classes(self, frame, &look);
    update_hiding(self, &look);
    look = look.opacity_count > 0 ? look : frame->view.volume.look;
    double opacity = 0;
    for (int i = 0; i < look.opacity_count; i++)
        opacity = fmax(opacity, look.opacity[i]);
    sl_slider_show(self->opacity, (SlTrack){.max = 1}, opacity, false);
}

void sl_object_bar_set_document(SlObjectBar *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(update), "frame-changed",
                                      "view-changed", "row-chosen", NULL);
}

static void sl_object_bar_class_init(SlObjectBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_SLIDER);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/object-bar.ui");
    gtk_widget_class_bind_template_child(widget_class, SlObjectBar, classes);
    gtk_widget_class_bind_template_child(widget_class, SlObjectBar, hiding);
    gtk_widget_class_bind_template_child(widget_class, SlObjectBar, advice);
    gtk_widget_class_bind_template_child(widget_class, SlObjectBar, hide);
    gtk_widget_class_bind_template_child(widget_class, SlObjectBar, show_all);
    gtk_widget_class_bind_template_child(widget_class, SlObjectBar, opacity);
    gtk_widget_class_bind_template_callback(widget_class, on_hide);
    gtk_widget_class_bind_template_callback(widget_class, on_show_all);
    gtk_widget_class_bind_template_callback(widget_class, on_opacity_edited);
}

static void sl_object_bar_init(SlObjectBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    sl_slider_set_label(self->opacity, _("Opacity"), NULL);
    sl_slider_set_digits(self->opacity, 5);
    for (int number = 0; number < SL_LISTED_CLASSES; number++) {
        g_autofree char *name = g_strdup_printf("shown-class-%d", number);
        g_autofree char *title = g_strdup_printf(_("Show Class %d"), number);
        GtkCheckButton *check = self->checks[number] = sl_swatch_check_button_new(name, title);
        g_signal_connect_swapped(check, "toggled", G_CALLBACK(on_class_toggled), self);
        gtk_box_append(GTK_BOX(self->classes), GTK_WIDGET(check));
    }
}
