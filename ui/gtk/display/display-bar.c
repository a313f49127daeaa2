#include "ui/gtk/display/display-bar.h"

#include "core/view/colormap.h"
#include "ui/gtk/display/histogram-view.h"
#include "ui/gtk/display/object-bar.h"
#include "ui/gtk/widgets/field.h"
#include "ui/gtk/widgets/slider.h"

#include <math.h>

static const SlTrack gamma_track = {.min = 0.2, .max = 5, .is_logarithmic = true};

struct _SlDisplayBar {
    GtkBox parent_instance;
    GtkWidget *values, *objects, *label_styles, *numbers, *limits, *opacity;
    SlObjectBar *object_bar;
    SlHistogramView *histogram;
    SlField *low, *high;
    GtkToggleButton *full_range, *auto_contrast, *auto_opacity;
    SlSlider *gamma, *level;
    GtkDropDown *colormap;

    SlDocument *document;
    bool is_updating;
};

G_DEFINE_FINAL_TYPE(SlDisplayBar, sl_display_bar, GTK_TYPE_BOX)

/* The document's view, with the range that is on screen in place of an automatic one. */
static SlView view_with_range(SlDisplayBar *self)
{
    SlView view = sl_model_get_view(self->document->model);
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    if (!view.style.has_range && frame) {
        view.style.low = frame->view.style.low;
        view.style.high = frame->view.style.high;
    }
    return view;
}

static void on_range_edited(SlDisplayBar *self, double value, gboolean is_high)
{
    SlView view = view_with_range(self);
    *(is_high ? &view.style.high : &view.style.low) = value;
    /* One end pushes the other along, so that the range never turns over. */
    double gap = fmax(fabs(value) * 1e-3, 1e-12);
    if (view.style.low >= view.style.high && is_high)
        view.style.low = sl_round_to_resolution(view.style.high - gap, gap);
    else if (view.style.low >= view.style.high)
        view.style.high = sl_round_to_resolution(view.style.low + gap, gap);
    view.style.has_range = true;
    sl_model_set_view(self->document->model, view);
}

static void on_limit_typed(SlDisplayBar *self, const char *text, SlField *field)
{
    double value;
    if (sl_read_number(self->document, text, &value))
        on_range_edited(self, value, field == self->high);
}

static void on_automatic_clicked(SlDisplayBar *self, GtkToggleButton *button)
{
    SlView view = sl_model_get_view(self->document->model);
    sl_style_forget_ranges(&view.style);
    view.style.trims = button == self->auto_contrast;
    sl_model_set_view(self->document->model, view);
}

static void on_gamma_edited(SlDisplayBar *self, const char *text)
{
    SlView view = sl_model_get_view(self->document->model);
    if (!sl_read_number(self->document, text, &view.style.gamma))
        return;
    view.style.gamma = CLAMP(view.style.gamma, 1.0 / SL_MAX_GAMMA, SL_MAX_GAMMA);
    sl_model_set_view(self->document->model, view);
}

static void on_look_edited(SlDisplayBar *self, const SlVolumeLook *look)
{
    SlView view = sl_model_get_view(self->document->model);
    if (view.volume.mode == SL_MODE_SURFACE) {
        view.volume.look.has_level = true;
        view.volume.look.level = look->level;
    } else {
        view.volume.look.opacity_count = look->opacity_count;
        memcpy(view.volume.look.opacity, look->opacity, sizeof look->opacity);
    }
    sl_model_set_view(self->document->model, view);
}

static void on_level_edited(SlDisplayBar *self, const char *text)
{
    SlView view = sl_model_get_view(self->document->model);
    SlVolumeLook *look = &view.volume.look;
    look->has_level = !g_str_equal(text, "auto");
    if (!look->has_level || sl_read_number(self->document, text, &look->level))
        sl_model_set_view(self->document->model, view);
}

static void on_auto_opacity(SlDisplayBar *self)
{
    SlView view = sl_model_get_view(self->document->model);
    view.volume.look.opacity_count = 0;
    sl_model_set_view(self->document->model, view);
}

/* The level or the opacity takes the place of gamma. The view gets those that are on screen. */
static void update_look(SlDisplayBar *self, const SlFrame *frame, SlView *view)
{
    SlViewMode mode = view->volume.mode = frame->view.volume.mode;
    SlVolumeLook *look = &view->volume.look;
    const SlVolumeLook *shown = &frame->view.volume.look;
    const SlHistogram *histogram =
        &sl_scheduler_get_panel_data(self->document->scheduler)->histogram;
    gtk_widget_set_visible(GTK_WIDGET(self->gamma),
                           mode != SL_MODE_SURFACE && mode != SL_MODE_TRANSLUCENT);
    gtk_widget_set_visible(GTK_WIDGET(self->level), mode == SL_MODE_SURFACE);
    gtk_widget_set_visible(self->opacity, mode == SL_MODE_TRANSLUCENT);
    gtk_toggle_button_set_active(self->auto_opacity, look->opacity_count == 0);
    if (!look->has_level)
        look->level = sl_round_to_resolution(shown->level,
                                             fmax(histogram->high - histogram->low, DBL_MIN) / 1e3);
    if (look->opacity_count == 0) {
        look->opacity_count = shown->opacity_count;
        memcpy(look->opacity, shown->opacity, sizeof look->opacity);
    }
    if (mode == SL_MODE_SURFACE && histogram->planes > 0)
        sl_slider_show(self->level, (SlTrack){.min = histogram->low, .max = histogram->high},
                       look->level, !look->has_level);
}

static void on_colormap_chosen(SlDisplayBar *self)
{
    if (self->is_updating || !self->document)
        return;
    SlView view = sl_model_get_view(self->document->model);
    view.style.colormap = (int)gtk_drop_down_get_selected(self->colormap);
    sl_model_set_view(self->document->model, view);
}

static void update(SlDisplayBar *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    gtk_widget_set_sensitive(GTK_WIDGET(self), frame && frame->surface);
    if (!frame || !frame->surface)
        return;
    bool has_objects = sl_kind_is_segmentation(frame->info.kind);
    SlView view = view_with_range(self);
    SlViewMode mode = frame->view.volume.mode;
    gtk_widget_set_visible(self->objects, has_objects && !sl_mode_casts_rays(mode));
    gtk_widget_set_visible(GTK_WIDGET(self->object_bar), has_objects && sl_mode_casts_rays(mode));
    gtk_widget_set_sensitive(self->label_styles, frame->has_backdrop);
    gtk_widget_set_sensitive(self->numbers, frame->info.kind == SL_KIND_LABELS &&
                                                frame->view.volume.mode == SL_MODE_SLICE);
    gtk_widget_set_visible(self->values, !has_objects);
    if (has_objects)
        return;

    self->is_updating = true;
    sl_field_show(self->low, sl_number_format_short(view.style.low).text);
    sl_field_show(self->high, sl_number_format_short(view.style.high).text);
    sl_widget_set_css_class(self->limits, "automatic", !view.style.has_range);
    gtk_toggle_button_set_active(self->full_range, !view.style.has_range && !view.style.trims);
    gtk_toggle_button_set_active(self->auto_contrast, !view.style.has_range && view.style.trims);
    sl_slider_show(self->gamma, gamma_track, view.style.gamma > 0 ? view.style.gamma : 1, false);
    view.style.colormap =
        view.style.colormap == 0 ? frame->view.style.colormap : view.style.colormap;
    view.content.is_composite = frame->view.content.is_composite;
    gtk_drop_down_set_selected(self->colormap, (guint)view.style.colormap);
    gtk_widget_set_sensitive(GTK_WIDGET(self->colormap),
                             !frame->info.is_color && !view.content.is_composite);
    update_look(self, frame, &view);
    sl_histogram_view_show(
        self->histogram, &sl_scheduler_get_panel_data(self->document->scheduler)->histogram, &view);
    self->is_updating = false;
}

void sl_display_bar_set_document(SlDisplayBar *self, SlDocument *document)
{
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(update), "frame-changed", "view-changed", NULL);
    sl_object_bar_set_document(self->object_bar, document);
    update(self);
}

static void sl_display_bar_class_init(SlDisplayBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_FIELD);
    g_type_ensure(SL_TYPE_HISTOGRAM_VIEW);
    g_type_ensure(SL_TYPE_OBJECT_BAR);
    g_type_ensure(SL_TYPE_SLIDER);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/display-bar.ui");
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, values);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, objects);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, label_styles);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, numbers);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, limits);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, histogram);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, low);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, high);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, full_range);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, auto_contrast);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, gamma);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, colormap);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, level);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, opacity);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, auto_opacity);
    gtk_widget_class_bind_template_child(widget_class, SlDisplayBar, object_bar);
    gtk_widget_class_bind_template_callback(widget_class, on_look_edited);
    gtk_widget_class_bind_template_callback(widget_class, on_level_edited);
    gtk_widget_class_bind_template_callback(widget_class, on_auto_opacity);
    gtk_widget_class_bind_template_callback(widget_class, on_range_edited);
    gtk_widget_class_bind_template_callback(widget_class, on_limit_typed);
    gtk_widget_class_bind_template_callback(widget_class, on_automatic_clicked);
    gtk_widget_class_bind_template_callback(widget_class, on_gamma_edited);
    gtk_widget_class_bind_template_callback(widget_class, on_colormap_chosen);
}

static void sl_display_bar_init(SlDisplayBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    sl_slider_set_label(self->gamma, _("Gamma"), NULL);
    sl_slider_set_digits(self->gamma, 4);
    sl_slider_set_label(self->level, _("Level"), NULL);
    sl_slider_set_digits(self->level, 6);
    sl_slider_offer_auto(self->level);
    g_autoptr(GtkStringList) titles = gtk_string_list_new(NULL);
    for (int i = 0; i < sl_colormap_count(); i++)
        gtk_string_list_append(titles, _(sl_colormap_title(i)));
    gtk_drop_down_set_model(self->colormap, G_LIST_MODEL(titles));
}
