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

struct _SlHistogramView {
    GtkWidget parent_instance;
    SlHistogram histogram;
    SlView view;
    bool drags_high;
    double grip; /* the handle's position when it was taken */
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
    cairo_stroke(cr);
    cairo_rectangle(cr, MARGIN + 0.5, height + 0.5, track_width(self) - 1, STRIP_HEIGHT);
    cairo_set_source(cr, strip);
    cairo_fill_preserve(cr);
    cairo_pattern_destroy(strip);
    sl_set_source_text(cr, GTK_WIDGET(self), 0.25);
    cairo_set_line_width(cr, 1);
    cairo_stroke(cr);
}

static void sl_histogram_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    SlHistogramView *self = SL_HISTOGRAM_VIEW(widget);
    if (self->histogram.planes == 0)
        return;
    graphene_rect_t bounds = GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget),
                                                (float)gtk_widget_get_height(widget));
    double height = bounds.size.height - STRIP_HEIGHT - 5;
    double ends[] = {round(x_of(self, self->view.style.low)),
                     round(x_of(self, self->view.style.high))};
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);
    sl_set_source_accent(cr, widget, 0.1);
    cairo_rectangle(cr, ends[0], 0, ends[1] - ends[0], height);
    cairo_fill(cr);
    for (int plane = 0; plane < self->histogram.planes; plane++)
        draw_counts(self, cr, plane, height);
    draw_mapping(self, cr, height);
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

static void on_drag_begin(SlHistogramView *self, double x)
{
    double low = x_of(self, self->view.style.low), high = x_of(self, self->view.style.high);
    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->drags_high = x > (low + high) / 2;
    self->grip = self->drags_high ? high : low;
    if (fabs(x - self->grip) > 2 * HANDLE_RADIUS) {
        self->grip = x;
        move_handle(self, self->drags_high, x);
    }
}

static void on_drag_update(SlHistogramView *self, double dx)
{
    move_handle(self, self->drags_high, self->grip + dx);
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
