#include "ui/gtk/display/volume-bar.h"

#include "ui/gtk/document/volume-edits.h"
#include "ui/gtk/widgets/slider.h"

struct _SlVolumeBar {
    GtkBox parent_instance;
    GtkWidget *clipping, *slicing, *face;
    SlSlider *clip;

    SlDocument *document;
};

G_DEFINE_FINAL_TYPE(SlVolumeBar, sl_volume_bar, GTK_TYPE_BOX)

static void on_clip_edited(SlVolumeBar *self, const char *text)
{
    double percent;
    if (sl_read_number(self->document, text, &percent))
        sl_document_clip(self->document, percent / 100);
}

static void on_face(SlVolumeBar *self)
{
    SlView view = sl_model_get_view(self->document->model);
    view.volume.plane = view.volume.camera.orientation;
    sl_model_set_view(self->document->model, view);
}

static void on_reslice(SlVolumeBar *self)
{
    sl_document_reslice(self->document);
}

static void update(SlVolumeBar *self)
{
    SlVolumeView view = sl_model_get_view(self->document->model).volume;
    gtk_widget_set_visible(self->clipping, view.mode != SL_MODE_ORTHO);
    gtk_widget_set_visible(self->slicing, view.mode == SL_MODE_ORTHO);
    gtk_widget_set_sensitive(self->face, view.clip > 0);
    sl_slider_show(self->clip, (SlTrack){.max = 100}, sl_round_to_resolution(100 * view.clip, 0.1),
                   false);
}

void sl_volume_bar_set_document(SlVolumeBar *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(update), "view-changed", NULL);
    update(self);
}

static void sl_volume_bar_class_init(SlVolumeBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_SLIDER);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/volume-bar.ui");
    gtk_widget_class_bind_template_child(widget_class, SlVolumeBar, clipping);
    gtk_widget_class_bind_template_child(widget_class, SlVolumeBar, slicing);
    gtk_widget_class_bind_template_child(widget_class, SlVolumeBar, face);
    gtk_widget_class_bind_template_child(widget_class, SlVolumeBar, clip);
    gtk_widget_class_bind_template_callback(widget_class, on_clip_edited);
    gtk_widget_class_bind_template_callback(widget_class, on_face);
    gtk_widget_class_bind_template_callback(widget_class, on_reslice);
}

static void sl_volume_bar_init(SlVolumeBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    sl_slider_set_label(self->clip, _("Clip"), "%");
    sl_slider_set_digits(self->clip, 4);
}
