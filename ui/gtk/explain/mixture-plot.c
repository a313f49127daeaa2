#include "ui/gtk/explain/mixture-plot.h"

#include "core/view/colormap.h"
#include "ui/gtk/document/seeding.h"
#include "ui/gtk/widgets/chart.h"

#include <math.h>

#define CURVE_POINTS 200
#define ELLIPSE_SIGMAS 2
#define ELLIPSE_SIDES 48
#define HANDLE_RADIUS 3
#define HANDLE_REACH 30

struct _SlMixturePlot {
    GtkWidget parent_instance;
    SlDocument *document;
    int channels[2];
    SlChart chart; /* as last drawn; its titles are gone */

    /* While a class is dragged. */
    double *mean; /* as it was at first; else NULL */
    int seed, dragged_channels;
    SlChart dragged_chart; /* likewise, since the axes follow the classes */
};

G_DEFINE_FINAL_TYPE(SlMixturePlot, sl_mixture_plot, GTK_TYPE_WIDGET)

char *sl_channel_title(const SlMixtureData *data, int channel)
{
    static const char *const colors[] = {N_("Red"), N_("Green"), N_("Blue")};
    return data->is_color && channel < 3 ? g_strdup(_(colors[channel]))
                                         : g_strdup_printf(_("Channel %d"), channel);
}

static const SlGaussians *gaussians_of(SlMixturePlot *self)
{
    return sl_scheduler_get_panel_data(self->document->scheduler)->mixture.gaussians;
}

static void line_to(cairo_t *cr, const SlChart *chart, double x, double y)
{
    SlPoint point = sl_chart_place(chart, x, y);
    cairo_line_to(cr, point.x, fmax(point.y, -1000));
}

/* As the picture shows it: by its mean colour, or else as a label. */
static uint32_t color_of_class(SlMixturePlot *self, int index)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    if (!frame->info.is_color || gaussians_of(self)->channels < 3)
        return sl_label_color((uint32_t)index);
    uint32_t color = 0;
    for (int channel = 0; channel < 3; channel++)
        color = color << 8 |
                (uint32_t)lround(
                    255 * sl_style_level(&frame->view.style,
                                         gaussians_of(self)->components[index].mean[channel]));
    return color;
}

/* Edged so that it shows on any ground. */
static void stroke_class(SlMixturePlot *self, cairo_t *cr, int index)
{
    sl_set_source_text(cr, GTK_WIDGET(self), 0.7);
    cairo_set_line_width(cr, 3.5);
    cairo_stroke_preserve(cr);
    sl_set_source_packed(cr, color_of_class(self, index), 1);
    cairo_set_line_width(cr, 2);
    cairo_stroke(cr);
}

static void draw_curves(SlMixturePlot *self, cairo_t *cr, const SlChart *chart, double area)
{
    double total[CURVE_POINTS + 1] = {0}, step = (chart->x.max - chart->x.min) / CURVE_POINTS;
    for (int index = 0; index < gaussians_of(self)->count; index++) {
        const SlGaussian *component = &gaussians_of(self)->components[index];
        double mean = component->mean[0], variance = component->covariance[0];
        double peak = area * component->weight / sqrt(2 * G_PI * variance);
        for (int i = 0; i <= CURVE_POINTS; i++) {
            double x = chart->x.min + i * step,
                   height = peak * exp(-(x - mean) * (x - mean) / (2 * variance));
            total[i] += height;
            if (fabs(x - mean) < 3.5 * sqrt(variance) + step)
                line_to(cr, chart, x, height);
        }
        stroke_class(self, cr, index);
    }
    for (int i = 0; i <= CURVE_POINTS; i++)
        line_to(cr, chart, chart->x.min + i * step, total[i]);
    sl_set_source_text(cr, GTK_WIDGET(self), 0.9);
    cairo_set_dash(cr, (const double[]){3}, 1, 0);
    cairo_set_line_width(cr, 1);
    cairo_stroke(cr);
}

static void snapshot_histogram(SlMixturePlot *self, GtkSnapshot *snapshot,
                               const SlHistogram *histogram)
{
    double total = 0, highest = 1, second = 1,
           width = (histogram->high - histogram->low) / SL_DISPLAY_BINS;
    for (int bin = 0; bin < SL_DISPLAY_BINS; bin++) {
        double count = (double)histogram->counts[0][bin];
        total += count;
        second = fmax(second, fmin(highest, count));
        highest = fmax(highest, count);
    }
    SlChart chart = {.x = {histogram->low, histogram->high, _("Value"), false, false},
                     .y = {0, 1.1 * fmin(highest, 2 * second), _("Pixels"), true, false}};
    cairo_t *cr = sl_chart_snapshot(&chart, GTK_WIDGET(self), snapshot);
    line_to(cr, &chart, histogram->low, 0);
    for (int bin = 0; bin < SL_DISPLAY_BINS; bin++)
        line_to(cr, &chart, histogram->low + (bin + 0.5) * width,
                (double)histogram->counts[0][bin]);
    line_to(cr, &chart, histogram->high, 0);
    sl_set_source_text(cr, GTK_WIDGET(self), 0.25);
    cairo_fill(cr);
    draw_curves(self, cr, &chart, total * width);
    self->chart = chart;
    cairo_destroy(cr);
}

static const float *samples_of(const SlMixtureData *data, int channel)
{
    return data->samples + (ptrdiff_t)channel * data->count;
}

static SlAxis axis_of(const SlMixtureData *data, int channel, const char *title)
{
    SlAxis axis = {INFINITY, -INFINITY, title, false, false};
    for (int i = 0; i < data->count; i++) {
        double value = samples_of(data, channel)[i];
        axis.min = isfinite(value) ? fmin(axis.min, value) : axis.min;
        axis.max = isfinite(value) ? fmax(axis.max, value) : axis.max;
    }
    return axis;
}

static uint32_t color_of_sample(const SlMixtureData *data, int index)
{
    SlStyle range = {.low = data->histogram.low, .high = data->histogram.high};
    uint32_t color = 0xff;
    for (int channel = 0; channel < 3; channel++)
        color =
            color << 8 |
            (data->is_color
                 ? (uint32_t)lround(255 * sl_style_level(&range, samples_of(data, channel)[index]))
                 : 0x88);
    return color;
}

/* Set pixel by pixel: cairo would take milliseconds over as many fills. */
static void draw_samples(SlMixturePlot *self, cairo_t *cr, const SlChart *chart,
                         const SlMixtureData *data, int x, int y)
{
    int width = gtk_widget_get_width(GTK_WIDGET(self)),
        height = gtk_widget_get_height(GTK_WIDGET(self));
    cairo_surface_t *dots = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(dots);
    for (int i = 0; pixels && i < data->count; i++) {
        SlPoint point = sl_chart_place(chart, samples_of(data, x)[i], samples_of(data, y)[i]);
        if (!(point.x >= 0 && point.x < width - 1 && point.y >= 0 && point.y < height - 1))
            continue;
        uint32_t *dot = pixels + (ptrdiff_t)point.y * width + (ptrdiff_t)point.x;
        dot[0] = dot[1] = dot[width] = dot[width + 1] = color_of_sample(data, i);
    }
    cairo_surface_mark_dirty(dots);
    cairo_set_source_surface(cr, dots, 0, 0);
    cairo_paint(cr);
    cairo_surface_destroy(dots);
}

/* The unit circle through the Cholesky factor of the covariance. */
static void draw_ellipse(SlMixturePlot *self, cairo_t *cr, const SlChart *chart, int index, int x,
                         int y)
{
    const SlGaussian *component = &gaussians_of(self)->components[index];
    const double *covariance = component->covariance;
    int channels = gaussians_of(self)->channels;
    double across = sqrt(covariance[x * channels + x]);
    double slant = covariance[x * channels + y] / across;
    double up = sqrt(fmax(covariance[y * channels + y] - slant * slant, 0));
    SlPoint mean = {component->mean[x], component->mean[y]};
    for (int side = 0; side < ELLIPSE_SIDES; side++) {
        double u = ELLIPSE_SIGMAS * cos(2 * G_PI * side / ELLIPSE_SIDES),
               v = ELLIPSE_SIGMAS * sin(2 * G_PI * side / ELLIPSE_SIDES);
        line_to(cr, chart, mean.x + across * u, mean.y + slant * u + up * v);
    }
    cairo_close_path(cr);
    SlPoint middle = sl_chart_place(chart, mean.x, mean.y);
    cairo_new_sub_path(cr);
    cairo_arc(cr, middle.x, middle.y, HANDLE_RADIUS, 0, 2 * G_PI);
    stroke_class(self, cr, index);
}

static void snapshot_scatter(SlMixturePlot *self, GtkSnapshot *snapshot, const SlMixtureData *data)
{
    int x = MIN(self->channels[0], data->channels - 1),
        y = MIN(self->channels[1], data->channels - 1);
    g_autofree char *x_title = sl_channel_title(data, x), *y_title = sl_channel_title(data, y);
    SlChart chart = {.x = axis_of(data, x, x_title), .y = axis_of(data, y, y_title)};
    cairo_t *cr = sl_chart_snapshot(&chart, GTK_WIDGET(self), snapshot);
    draw_samples(self, cr, &chart, data, x, y);
    for (int index = 0; index < gaussians_of(self)->count; index++)
        draw_ellipse(self, cr, &chart, index, x, y);
    self->chart = chart;
    cairo_destroy(cr);
}

static void sl_mixture_plot_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    SlMixturePlot *self = SL_MIXTURE_PLOT(widget);
    const SlMixtureData *data = &sl_scheduler_get_panel_data(self->document->scheduler)->mixture;
    if (data->gaussians && data->channels == 1)
        snapshot_histogram(self, snapshot, &data->histogram);
    else if (data->gaussians && data->channels > 1)
        snapshot_scatter(self, snapshot, data);
}

static int channel_along(SlMixturePlot *self, int axis)
{
    return MIN(self->channels[axis], gaussians_of(self)->channels - 1);
}

/* -1 unless the step in view takes seeds, and its classes are on show. */
static int seeded_step(SlMixturePlot *self)
{
    int index = sl_model_get_view(self->document->model).content.step;
    const SlStep *step = sl_model_get_step(self->document->model, index);
    return step && step->op->hooks.seeds_key && gaussians_of(self) ? index : -1;
}

/* The class whose mean is nearest, or NULL if none is near. */
static const SlGaussian *find_class(SlMixturePlot *self, double x, double y)
{
    const SlGaussian *nearest = NULL;
    double reach = HANDLE_REACH;
    for (int i = 0; seeded_step(self) >= 0 && i < gaussians_of(self)->count; i++) {
        const SlGaussian *component = &gaussians_of(self)->components[i];
        SlPoint at = sl_chart_place(&self->chart, component->mean[channel_along(self, 0)],
                                    component->mean[channel_along(self, 1)]);
        double distance = hypot(at.x - x, gaussians_of(self)->channels > 1 ? at.y - y : 0);
        nearest = distance < reach ? component : nearest;
        reach = fmin(distance, reach);
    }
    return nearest;
}

static void on_motion(SlMixturePlot *self, double x, double y)
{
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), find_class(self, x, y) ? "move" : NULL);
}

static void on_drag_end(SlMixturePlot *self)
{
    g_clear_pointer(&self->mean, g_free);
}

static void on_drag_begin(SlMixturePlot *self, double x, double y)
{
    const SlGaussian *component = find_class(self, x, y);
    on_drag_end(self);
    if (!component)
        return;
    self->dragged_chart = self->chart;
    self->dragged_channels = gaussians_of(self)->channels;
    self->mean = g_memdup2(component->mean, self->dragged_channels * sizeof(double));
    self->seed = sl_document_find_seed(self->document, seeded_step(self), self->mean,
                                       self->dragged_channels);
}

static void on_drag_update(SlMixturePlot *self, double dx, double dy)
{
    if (!self->mean || seeded_step(self) < 0 ||
        gaussians_of(self)->channels != self->dragged_channels || (dx == 0 && dy == 0))
        return;
    const SlChart *chart = &self->dragged_chart;
    g_autofree double *mean = g_memdup2(self->mean, self->dragged_channels * sizeof(double));
    double *across = &mean[channel_along(self, 0)], *up = &mean[channel_along(self, 1)];
    *across = CLAMP(*across + dx / chart->area.size.width * (chart->x.max - chart->x.min),
                    chart->x.min, chart->x.max);
    if (up != across)
        *up = CLAMP(*up - dy / chart->area.size.height * (chart->y.max - chart->y.min),
                    chart->y.min, chart->y.max);
    sl_document_set_seed(self->document, seeded_step(self), self->seed, mean,
                         self->dragged_channels);
}

void sl_mixture_plot_set_document(SlMixturePlot *self, SlDocument *document)
{
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(gtk_widget_queue_draw), "frame-changed", NULL);
}

void sl_mixture_plot_set_channels(SlMixturePlot *self, int x, int y)
{
    self->channels[0] = x;
    self->channels[1] = y;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void sl_mixture_plot_finalize(GObject *object)
{
    on_drag_end(SL_MIXTURE_PLOT(object));
    G_OBJECT_CLASS(sl_mixture_plot_parent_class)->finalize(object);
}

static void sl_mixture_plot_class_init(SlMixturePlotClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_mixture_plot_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = sl_mixture_plot_snapshot;
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "plot");
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void sl_mixture_plot_init(SlMixturePlot *self)
{
    self->channels[1] = 1;
    GtkEventController *motion = gtk_event_controller_motion_new();
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    gtk_widget_add_controller(GTK_WIDGET(self), motion);
    GtkGesture *drag = gtk_gesture_drag_new();
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
}
