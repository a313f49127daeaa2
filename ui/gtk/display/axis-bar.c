#include "ui/gtk/display/axis-bar.h"

#include "core/view/camera.h"
#include "core/view/colormap.h"
#include "ui/gtk/display/volume-bar.h"
#include "ui/gtk/widgets/play-button.h"
#include "ui/gtk/widgets/slider.h"

#include <math.h>

#define PLAY_INTERVAL_MS 66

struct _SlAxisBar {
    GtkBox parent_instance;
    GtkWidget *stack_row, *slice_box, *time_box, *channel_row, *planes, *shown_channels;
    SlVolumeBar *volume_bar;
    SlSlider *slice, *time, *channel;
    SlPlayButton *play_slices, *play_time;
    GtkCheckButton *channel_checks[SL_COMPOSITE_CHANNELS];

    SlDocument *document;
    bool is_updating;
};

G_DEFINE_FINAL_TYPE(SlAxisBar, sl_axis_bar, GTK_TYPE_BOX)

static SlShape shape_in_view(SlAxisBar *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    return frame && frame->surface ? frame->info.shape : (SlShape){1, 1, 1, 1, 1};
}

static void on_edited(SlAxisBar *self, const char *text, SlSlider *slider)
{
    double value;
    if (!sl_read_number(self->document, text, &value))
        return;
    SlView view = sl_model_get_view(self->document->model);
    SlShape shape = shape_in_view(self);
    value = fmax(round(value), 0);
    if (slider == self->slice)
        sl_content_choose_slice(&view.content, (int64_t)fmin(value, (double)shape.z - 1), shape.z);
    else if (slider == self->time)
        view.content.t = (int64_t)fmin(value, (double)shape.t - 1);
    else
        sl_view_choose_channel(&view, (int64_t)fmin(value, (double)shape.c - 1));
    sl_model_set_view(self->document->model, view);
}

static void advance_crosshair(SlVolumeView *view, SlShape shape, int steps)
{
    SlVolumeSpace space = sl_volume_space(&(SlImageInfo){.shape = shape});
    SlVector at = sl_space_crosshair(&space, view);
    at.z = (double)(((int64_t)at.z + steps + shape.z) % shape.z);
    view->crosshair = (SlVolumePoint){true, at};
}

/* Rays show all slices at once. */
static bool moves_in_time(SlAxisBar *self)
{
    return shape_in_view(self).z == 1 ||
           sl_mode_casts_rays(sl_scheduler_get_frame(self->document->scheduler)->view.volume.mode);
}

/* The ends join up. */
static void advance(SlAxisBar *self, bool in_time, int steps)
{
    SlView view = sl_model_get_view(self->document->model);
    SlShape shape = shape_in_view(self);
    if (in_time)
        view.content.t = (MIN(view.content.t, shape.t - 1) + steps + shape.t) % shape.t;
    else if (view.volume.mode == SL_MODE_ORTHO)
        advance_crosshair(&view.volume, shape, steps);
    else
        sl_content_choose_slice(
            &view.content, (sl_content_slice(&view.content, shape.z) + steps + shape.z) % shape.z,
            shape.z);
    sl_model_set_view(self->document->model, view);
}

static void on_tick(SlAxisBar *self, SlPlayButton *button)
{
    advance(self, button == self->play_time, 1);
}

void sl_axis_bar_advance(SlAxisBar *self, int steps)
{
    advance(self, moves_in_time(self), steps);
}

void sl_axis_bar_toggle_playing(SlAxisBar *self)
{
    sl_toggle_if_shown(moves_in_time(self) ? self->play_time : self->play_slices);
}

static void on_channel_toggled(SlAxisBar *self)
{
    if (self->is_updating)
        return;
    SlView view = sl_model_get_view(self->document->model);
    view.style.hidden_channels = 0;
    for (int channel = 0; channel < SL_COMPOSITE_CHANNELS; channel++)
        view.style.hidden_channels |=
            (unsigned)!gtk_check_button_get_active(self->channel_checks[channel]) << channel;
    sl_model_set_view(self->document->model, view);
}

static bool update_axis(GtkWidget *box, SlSlider *slider, const char *label, int64_t index,
                        int64_t length)
{
    gtk_widget_set_visible(box, length > 1);
    if (length <= 1)
        return false;
    g_autofree char *span = g_strdup_printf("0–%lld", (long long)length - 1);
    sl_slider_set_label(slider, label, span);
    sl_slider_show(slider, (SlTrack){.max = (double)length - 1, .is_integer = true},
                   (double)MIN(index, length - 1), false);
    return true;
}

static const char *slice_label(const SlFrame *frame)
{
    if (frame->view.content.plane != SL_PLANE_XY)
        return frame->view.content.plane == SL_PLANE_XZ ? _("Row") : _("Column");
    if (frame->view.content.show == SL_SHOW_SINOGRAM)
        return _("Detector row");
    bool is_projection =
        frame->view.content.show == SL_SHOW_PROJECTION || frame->info.kind == SL_KIND_PROJECTIONS;
    return is_projection ? _("Projection") : _("Slice");
}

static void update(SlAxisBar *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    /* An iteration on the way is a slice, whatever plane is to come. */
    SlView view = sl_model_get_view(self->document->model);
    if (!frame || !frame->surface ||
        (frame->is_partial && frame->view.volume.mode == SL_MODE_SLICE &&
         view.content.plane != frame->view.content.plane))
        return;
    SlShape shape = frame->info.shape;
    bool is_volume = frame->view.volume.mode != SL_MODE_SLICE;
    bool has_stack = update_axis(self->slice_box, self->slice, slice_label(frame),
                                 sl_content_slice(&view.content, shape.z), is_volume ? 1 : shape.z);
    has_stack |= update_axis(self->time_box, self->time, _("Time"), view.content.t, shape.t);
    g_autofree char *channel_label = frame->channel_name
                                         ? g_strdup_printf(_("Channel: %s"), frame->channel_name)
                                         : g_strdup(_("Channel"));
    bool has_channels = update_axis(self->channel_row, self->channel, channel_label,
                                    view.content.channel, frame->info.is_color ? 1 : shape.c);
    gtk_widget_set_visible(self->stack_row, has_stack);
    gtk_widget_set_visible(GTK_WIDGET(self), has_stack || has_channels || is_volume);
    gtk_widget_set_visible(GTK_WIDGET(self->volume_bar), is_volume);
    gtk_widget_set_visible(self->planes, frame->view.content.show == SL_SHOW_RESULT &&
                                             frame->info.kind != SL_KIND_PROJECTIONS);
    gtk_widget_set_visible(self->shown_channels, frame->view.content.is_composite);
    self->is_updating = true;
    for (int channel = 0; channel < SL_COMPOSITE_CHANNELS; channel++) {
        gtk_widget_set_visible(GTK_WIDGET(self->channel_checks[channel]), channel < shape.c);
        sl_check_button_show_swatch(self->channel_checks[channel], channel,
                                    frame->channels[channel]);
        gtk_check_button_set_active(self->channel_checks[channel],
                                    !(view.style.hidden_channels >> channel & 1));
    }
    self->is_updating = false;
}

void sl_axis_bar_set_document(SlAxisBar *self, SlDocument *document)
{
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(update), "frame-changed", "view-changed", NULL);
    sl_volume_bar_set_document(self->volume_bar, document);
    sl_play_button_set_document(self->play_slices, document, PLAY_INTERVAL_MS);
    sl_play_button_set_document(self->play_time, document, PLAY_INTERVAL_MS);
}

static void sl_axis_bar_class_init(SlAxisBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_PLAY_BUTTON);
    g_type_ensure(SL_TYPE_SLIDER);
    g_type_ensure(SL_TYPE_VOLUME_BAR);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/axis-bar.ui");
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, stack_row);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, volume_bar);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, slice_box);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, time_box);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, channel_row);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, planes);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, shown_channels);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, slice);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, time);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, channel);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, play_slices);
    gtk_widget_class_bind_template_child(widget_class, SlAxisBar, play_time);
    gtk_widget_class_bind_template_callback(widget_class, on_edited);
    gtk_widget_class_bind_template_callback(widget_class, on_tick);
}

static GtkCheckButton *new_channel_check(int channel)
{
    g_autofree char *name = g_strdup_printf("channel-%d", channel);
    g_autofree char *title = g_strdup_printf(_("Show Channel %d"), channel);
    return sl_swatch_check_button_new(name, title);
}

static void sl_axis_bar_init(SlAxisBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    sl_slider_set_digits(self->slice, 5);
    sl_slider_set_digits(self->time, 5);
    sl_slider_set_digits(self->channel, 5);
    for (int channel = 0; channel < SL_COMPOSITE_CHANNELS; channel++) {
        GtkCheckButton *check = self->channel_checks[channel] = new_channel_check(channel);
        g_signal_connect_swapped(check, "toggled", G_CALLBACK(on_channel_toggled), self);
        gtk_box_append(GTK_BOX(self->shown_channels), GTK_WIDGET(check));
    }
}
