#include "ui/gtk/display/histogram-view.h"

#include "core/view/colormap.h"
#include "ui/gtk/widgets/chart.h"
#include "ui/gtk/widgets/track.h"

#include <math.h>

#define MARGIN 8
#define STRIP_HEIGHT 7
#define HANDLE_RADIUS 6.5
#define CURVE_POINTS 48
#define KEY_STEP 0.01
#define KEY_OPACITY_FACTOR 1.25
#define OPACITY_STEPS 200
#define LOOK_COLOR 0xf6a11f
/* For drawing the opacity. */
#define TALL_HEIGHT 84

struct _SlHistogramView {
    GtkWidget parent_instance;
    SlHistogram histogram;
    SlView view;
    bool drags_high;
    double grip; /* the handle's position when it was taken */
    bool drags_look;
    SlPoint pressed, drawn; /* the second is where the opacity was drawn last */
};

G_DEFINE_FINAL_TYPE(SlHistogramView, sl_histogram_view, GTK_TYPE_WIDGET)

static SlTrack track_of(SlHistogramView *self)
{
    return (SlTrack){.min = self->histogram.low, .max = self->histogram.high};
}

static double track_width(SlHistogramView *self)
{
    return MAX(gtk_widget_get_width(GTK_WIDGET(self)) - 2 * MARGIN, 1);
}

static double x_of(SlHistogramView *self, double value)
{
    return MARGIN + track_width(self) * sl_track_position(track_of(self), value);
}

static double plot_height(SlHistogramView *self)
{
    return MAX(gtk_widget_get_height(GTK_WIDGET(self)) - STRIP_HEIGHT - 5, 1);
}

static bool has_look(const SlHistogramView *self)
{
    return self->view.volume.mode == SL_MODE_SURFACE ||
           (self->view.volume.mode == SL_MODE_TRANSLUCENT &&
            self->view.volume.look.opacity_count > 0);
}

/* Of the display range. */
static double share_at(SlHistogramView *self, double x)
{
    const SlHistogram *histogram = &self->histogram;
    double value =
        histogram->low + (x - MARGIN) / track_width(self) * (histogram->high - histogram->low);
    return fmin(
        fmax((value - self->view.style.low) / (self->view.style.high - self->view.style.low), 0),
        1);
}

/* Heights go by the root of the count, and one towering bin, such as empty ground, is cut off. */
static void draw_counts(SlHistogramView *self, cairo_t *cr, int plane, double height)
{
    const int64_t *counts = self->histogram.counts[plane];
    int64_t highest = 1, second = 1;
    for (int i = 0; i < self->histogram.planes * SL_DISPLAY_BINS; i++) {
        int64_t count = self->histogram.counts[i / SL_DISPLAY_BINS][i % SL_DISPLAY_BINS];
        second = MAX(second, MIN(highest, count));
        highest = MAX(highest, count);
    }
    double top = (double)MIN(highest, 2 * second), width = track_width(self) / SL_DISPLAY_BINS;
    for (int bin = 0; bin < SL_DISPLAY_BINS; bin++) {
        double left = round(MARGIN + bin * width), right = round(MARGIN + (bin + 1) * width);
        double bar = ceil(height * sqrt(fmin((double)counts[bin] / top, 1)));
        if (bar > 0)
            cairo_rectangle(cr, left, height - bar, fmax(right - left, 1), bar);
    }
    if (self->histogram.planes > 1)
        sl_set_source_packed(cr, sl_series_color(plane, false), 0.5);
    else
        sl_set_source_text(cr, GTK_WIDGET(self), 0.4);
    cairo_fill(cr);
}

/* The curve from value to brightness, and under it the colours that the values get. */
static void draw_mapping(SlHistogramView *self, cairo_t *cr, double height)
{
    uint32_t colors[SL_COLORMAP_SIZE];
    if (self->view.content.is_composite)
        sl_colormap_fill_tint(self->histogram.color, colors);
    else
        sl_colormap_fill(self->histogram.planes > 1 ? 0 : self->view.style.colormap, colors);
    double start = fmax(self->view.style.low, self->histogram.low),
           end = fmin(self->view.style.high, self->histogram.high);
    cairo_pattern_t *strip = cairo_pattern_create_linear(MARGIN, 0, MARGIN + track_width(self), 0);
    for (int i = 0; i <= CURVE_POINTS; i++) {
        double value = start + (end - start) * pow((double)i / CURVE_POINTS, 2);
        double level = sl_style_level(&self->view.style, value);
        uint32_t color = colors[lround(level * (SL_COLORMAP_SIZE - 1))];
        cairo_pattern_add_color_stop_rgb(strip, sl_track_position(track_of(self), value),
                                         (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                                         (color & 0xff) / 255.0);
        cairo_line_to(cr, x_of(self, value), 1 + (height - 1) * (1 - level));
    }
    sl_set_source_accent(cr, GTK_WIDGET(self), 1);
    cairo_set_line_width(cr, 1.5);
    if (has_look(self))
        cairo_new_path(cr);
    cairo_stroke(cr);
    cairo_rectangle(cr, MARGIN + 0.5, height + 0.5, track_width(self) - 1, STRIP_HEIGHT);
    cairo_set_source(cr, strip);
    cairo_fill_preserve(cr);
    cairo_pattern_destroy(strip);
    sl_set_source_text(cr, GTK_WIDGET(self), 0.25);
    cairo_set_line_width(cr, 1);
    cairo_stroke(cr);
}

/* The surface's level, or the opacity. That is drawn as its root, since a faint one matters. */
static void draw_look(SlHistogramView *self, cairo_t *cr, double height)
{
    const SlVolumeLook *look = &self->view.volume.look;
    double right = MARGIN + track_width(self);
    if (self->view.volume.mode == SL_MODE_SURFACE) {
        double x = round(x_of(self, look->level));
        cairo_move_to(cr, x, height);
        cairo_line_to(cr, x, 1);
        cairo_line_to(cr, right, 1);
    }
    for (int i = 0; self->view.volume.mode != SL_MODE_SURFACE && i <= track_width(self); i++) {
        double opacity = sl_volume_look_opacity(look, share_at(self, MARGIN + i));
        cairo_line_to(cr, MARGIN + i, 1 + (height - 1) * (1 - sqrt(opacity)));
    }
    sl_set_source_packed(cr, LOOK_COLOR, 1);
    cairo_set_line_width(cr, 2);
    cairo_stroke_preserve(cr);
    cairo_line_to(cr, right, height);
    cairo_line_to(cr, MARGIN, height);
    sl_set_source_packed(cr, LOOK_COLOR, 0.2);
    cairo_fill(cr);
}

static void sl_histogram_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    SlHistogramView *self = SL_HISTOGRAM_VIEW(widget);
    if (self->histogram.planes == 0)
        return;
    graphene_rect_t bounds = GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget),
                                                (float)gtk_widget_get_height(widget));
    double height = plot_height(self);
    double ends[] = {round(x_of(self, self->view.style.low)),
                     round(x_of(self, self->view.style.high))};
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);
    sl_set_source_accent(cr, widget, 0.1);
    cairo_rectangle(cr, ends[0], 0, ends[1] - ends[0], height);
    cairo_fill(cr);
    for (int plane = 0; plane < self->histogram.planes; plane++)
        draw_counts(self, cr, plane, height);
    draw_mapping(self, cr, height);
    if (has_look(self))
        draw_look(self, cr, height);
    for (int end = 0; end < 2; end++) {
        sl_set_source_accent(cr, widget, 1);
        cairo_rectangle(cr, ends[end] - 1, 0, 2, height);
        cairo_fill(cr);
        cairo_arc(cr, ends[end], height + (STRIP_HEIGHT + 1) / 2.0, HANDLE_RADIUS, 0, 2 * G_PI);
        cairo_set_line_width(cr, 3);
        cairo_stroke_preserve(cr);
        cairo_set_source_rgb(cr, 1, 1, 1);
        cairo_fill(cr);
    }
    cairo_destroy(cr);
}

static void move_handle(SlHistogramView *self, bool is_high, double x)
{
    g_signal_emit_by_name(self, "range-edited",
                          sl_track_value(track_of(self), (x - MARGIN) / track_width(self)),
                          (gboolean)is_high);
}

/* The points between the last position and this one take the pointer's height. */
static void draw_opacity(SlHistogramView *self, SlVolumeLook *look, SlPoint to)
{
    const int last = SL_OPACITY_POINTS - 1;
    int first = (int)lround(last * share_at(self, self->drawn.x));
    int end = (int)lround(last * share_at(self, to.x));
    look->opacity_count = SL_OPACITY_POINTS;
    for (int i = 0; i <= last; i++) {
        double along = end == first ? 1 : (double)(i - first) / (end - first);
        double y = self->drawn.y + along * (to.y - self->drawn.y);
        double root = round(OPACITY_STEPS * CLAMP(1 - y / plot_height(self), 0, 1)) / OPACITY_STEPS;
        double opacity = i >= MIN(first, end) && i <= MAX(first, end)
                             ? root * root
                             : sl_volume_look_opacity(&self->view.volume.look, (double)i / last);
        look->opacity[i] = round(opacity * 1e4) / 1e4;
    }
    self->drawn = to;
}

static void drag_look(SlHistogramView *self, SlPoint to)
{
    SlVolumeLook look = self->view.volume.look;
    if (!has_look(self) || self->histogram.planes == 0)
        return;
    if (self->view.volume.mode == SL_MODE_SURFACE)
        look.level =
            sl_track_value(track_of(self), CLAMP((to.x - MARGIN) / track_width(self), 0, 1));
    else
        draw_opacity(self, &look, to);
    g_signal_emit_by_name(self, "look-edited", &look);
}

/* Above the strip, a volume's level or opacity is dragged in place of the range. */
static void on_drag_begin(SlHistogramView *self, double x, double y)
{
    double low = x_of(self, self->view.style.low), high = x_of(self, self->view.style.high);
    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->drags_look = has_look(self) && y < plot_height(self) - 2;
    self->pressed = self->drawn = (SlPoint){x, y};
    if (self->drags_look) {
        drag_look(self, self->pressed);
        return;
    }
    self->drags_high = x > (low + high) / 2;
    self->grip = self->drags_high ? high : low;
    if (fabs(x - self->grip) > 2 * HANDLE_RADIUS) {
        self->grip = x;
        move_handle(self, self->drags_high, x);
    }
}

static void on_drag_update(SlHistogramView *self, double dx, double dy)
{
    if (self->drags_look)
        drag_look(self, (SlPoint){self->pressed.x + dx, self->pressed.y + dy});
    else
        move_handle(self, self->drags_high, self->grip + dx);
}

static gboolean on_opacity_key(GtkWidget *widget, GVariant *factor, G_GNUC_UNUSED void *data)
{
    SlHistogramView *self = SL_HISTOGRAM_VIEW(widget);
    SlVolumeLook look = self->view.volume.look;
    if (self->view.volume.mode != SL_MODE_TRANSLUCENT)
        return FALSE;
    for (int i = 0; i < look.opacity_count; i++)
        look.opacity[i] = fmin(look.opacity[i] * g_variant_get_double(factor), 1);
    g_signal_emit_by_name(self, "look-edited", &look);
    return TRUE;
}

static gboolean on_key(GtkWidget *widget, GVariant *arguments, G_GNUC_UNUSED void *data)
{
    SlHistogramView *self = SL_HISTOGRAM_VIEW(widget);
    gboolean is_high;
    int direction;
    g_variant_get(arguments, "(bi)", &is_high, &direction);
    double x = x_of(self, is_high ? self->view.style.high : self->view.style.low);
    move_handle(self, is_high, x + direction * KEY_STEP * track_width(self));
    return TRUE;
}

void sl_histogram_view_show(SlHistogramView *self, const SlHistogram *histogram, const SlView *view)
{
    self->histogram = *histogram;
    self->view = *view;
    int width;
    gtk_widget_get_size_request(GTK_WIDGET(self), &width, NULL);
    gtk_widget_set_size_request(GTK_WIDGET(self), width,
                                view->volume.mode == SL_MODE_TRANSLUCENT ? TALL_HEIGHT : -1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void sl_histogram_view_class_init(SlHistogramViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->snapshot = sl_histogram_view_snapshot;
    gtk_widget_class_set_css_name(widget_class, "histogram");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
    for (gboolean is_high = FALSE; is_high <= TRUE; is_high++) {
        GdkModifierType shift = is_high ? GDK_SHIFT_MASK : 0;
        gtk_widget_class_add_binding(widget_class, GDK_KEY_Left, shift, on_key, "(bi)", is_high,
                                     -1);
        gtk_widget_class_add_binding(widget_class, GDK_KEY_Right, shift, on_key, "(bi)", is_high,
                                     1);
    }
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Up, 0, on_opacity_key, "d",
                                 KEY_OPACITY_FACTOR);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Down, 0, on_opacity_key, "d",
                                 1 / KEY_OPACITY_FACTOR);
    g_signal_new("look-edited", SL_TYPE_HISTOGRAM_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 1, G_TYPE_POINTER);
    g_signal_new("range-edited", SL_TYPE_HISTOGRAM_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 2, G_TYPE_DOUBLE, G_TYPE_BOOLEAN);
}

static void sl_histogram_view_init(SlHistogramView *self)
{
    GtkGesture *drag = gtk_gesture_drag_new();
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
    gtk_widget_set_focusable(GTK_WIDGET(self), TRUE);
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "col-resize");
}
