#include "ui/gtk/widgets/plot.h"

#include "ui/gtk/widgets/chart.h"
#include "ui/gtk/widgets/track.h"

#include <math.h>

#define PLOT_HEIGHT 124
/* A press that moves less is a click. */
#define DRAG_PIXELS 8
#define RING_RADIUS 6

struct _SlPlot {
    GtkWidget parent_instance;
    SlTablePlot plot; /* its table is NULL while there is nothing to draw */
    SlTable *source;  /* what that was made from, with these columns */
    int x_column, y_column;
    bool is_logarithmic, is_composite;
    SlChart chart;   /* as last drawn */
    SlPoint pointer; /* NaN while it is elsewhere */
    SlBrush brush;
    SlPoint anchor; /* the values at which a drag began */
    bool is_brushing;
};

G_DEFINE_FINAL_TYPE(SlPlot, sl_plot, GTK_TYPE_WIDGET)

static SlPoint place_row(SlPlot *self, int64_t row)
{
    const SlTablePlot *plot = &self->plot;
    const double *cells = sl_table_row(plot->table, row);
    double x =
        plot->style == SL_DRAW_BARS ? (cells[plot->x] + cells[plot->x_end]) / 2 : cells[plot->x];
    return sl_chart_place(&self->chart, x, cells[plot->y]);
}

/* Whether several rows may have the same x. */
static bool is_scattered(const SlTablePlot *plot)
{
    return plot->style == SL_DRAW_POINTS || plot->key_count > 0;
}

/* The row that is nearest to the pointer, or -1 without a pointer. */
static int64_t row_under_pointer(SlPlot *self)
{
    double min_distance = INFINITY;
    int64_t nearest = -1;
    for (int64_t row = 0; !isnan(self->pointer.x) && row < self->plot.table->rows; row++) {
        SlPoint at = place_row(self, row);
        double distance = fabs(at.x - self->pointer.x) +
                          (is_scattered(&self->plot) ? fabs(at.y - self->pointer.y) : 0);
        if (distance < min_distance) {
            min_distance = distance;
            nearest = row;
        }
    }
    return nearest;
}

/* An axis's title, with the row's values in so many columns if there is a row. */
static char *describe(const SlTable *table, const char *title, int first, int count, int64_t row,
                      const char *between)
{
    GString *text = g_string_new(title);
    for (int i = 0; row >= 0 && i < count; i++)
        g_string_append_printf(text, "%s%s", i == 0 ? " = " : between,
                               sl_number_format_readout(sl_table_row(table, row)[first + i]).text);
    return g_string_free(text, FALSE);
}

static void draw_brush(SlPlot *self, cairo_t *cr)
{
    const SlBrush *brush = &self->brush;
    const SlChart *chart = &self->chart;
    bool has_x = brush->bounds_x && isfinite(fmin(fabs(brush->x.low), fabs(brush->x.high)));
    bool has_y = brush->bounds_y && isfinite(fmin(fabs(brush->y.low), fabs(brush->y.high)));
    if (!has_x && !has_y)
        return;
    SlPoint from =
        sl_chart_place(chart, CLAMP(brush->x.low, chart->x.min, chart->x.max),
                       has_y ? CLAMP(brush->y.low, chart->y.min, chart->y.max) : chart->y.min);
    SlPoint to =
        sl_chart_place(chart, CLAMP(brush->x.high, chart->x.min, chart->x.max),
                       has_y ? CLAMP(brush->y.high, chart->y.min, chart->y.max) : chart->y.max);
    cairo_rectangle(cr, round(from.x) + 0.5, round(from.y) + 0.5, round(to.x - from.x),
                    round(to.y - from.y));
    sl_set_source_accent(cr, GTK_WIDGET(self), 0.12);
    cairo_fill_preserve(cr);
    sl_set_source_accent(cr, GTK_WIDGET(self), 0.8);
    cairo_set_line_width(cr, 1);
    cairo_stroke(cr);
}

static void draw_pointed_row(SlPlot *self, cairo_t *cr, int64_t row)
{
    SlPoint at = place_row(self, row);
    sl_set_source_text(cr, GTK_WIDGET(self), 0.5);
    cairo_set_line_width(cr, 1);
    if (is_scattered(&self->plot)) {
        cairo_arc(cr, at.x, at.y, RING_RADIUS, 0, 2 * G_PI);
    } else {
        cairo_move_to(cr, round(at.x) + 0.5, self->chart.area.origin.y);
        cairo_rel_line_to(cr, 0, self->chart.area.size.height);
    }
    cairo_stroke(cr);
}

static void sl_plot_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    SlPlot *self = SL_PLOT(widget);
    SlTablePlot plot = self->plot;
    if (!plot.table)
        return;
    int64_t row = self->is_brushing ? -1 : row_under_pointer(self);
    g_autofree char *x_title = describe(plot.table, plot.x_axis.title, plot.x,
                                        plot.style == SL_DRAW_BARS ? 2 : 1, row, " … ");
    g_autofree char *y_title =
        describe(plot.table, plot.y_axis.title, plot.y, plot.curves, row, ",  ");
    SlChart *chart = &self->chart;
    chart->x = plot.x_axis;
    chart->y = plot.y_axis;
    chart->x.is_logarithmic = self->is_logarithmic && chart->x.min < chart->x.max;
    chart->x.title = x_title;
    chart->y.title = y_title;
    cairo_t *cr = sl_chart_snapshot(chart, widget, snapshot);
    chart->x.title = chart->y.title = NULL;
    plot.x_axis = chart->x;
    plot.y_axis = chart->y;
    plot.is_composite = self->is_composite;
    draw_brush(self, cr);
    graphene_rect_t area = chart->area;
    sl_table_plot_draw(
        &plot, cr,
        (cairo_rectangle_t){area.origin.x, area.origin.y, area.size.width, area.size.height},
        sl_accent_color(widget), 1);
    if (row >= 0)
        draw_pointed_row(self, cr, row);
    cairo_destroy(cr);
}

/* Returns false if that is shown already. Otherwise the plot is left to be made, if there is a
 * table. */
static bool take_source(SlPlot *self, SlTable *table, int x, int y)
{
    if (table == self->source && x == self->x_column && y == self->y_column)
        return false;
    g_autoptr(SlTable) earlier = self->source;
    self->source = table ? sl_table_ref(table) : NULL;
    self->x_column = x;
    self->y_column = y;
    sl_table_plot_clear(&self->plot);
    gtk_widget_set_visible(GTK_WIDGET(self), table != NULL);
    gtk_widget_queue_draw(GTK_WIDGET(self));
    return table != NULL;
}

void sl_plot_show_columns(SlPlot *self, SlTable *table, int x, int y, int count)
{
    if (take_source(self, table, x, y))
        sl_table_plot_set_curves(&self->plot, table, x, y, count);
}

void sl_plot_show_choice(SlPlot *self, SlTable *table, int x, int y)
{
    if (take_source(self, table, x, y))
        sl_table_plot_set(&self->plot, table, x, y);
}

void sl_plot_show(SlPlot *self, SlTable *table)
{
    bool has_curve = table && table->rows > 1;
    int x = has_curve ? sl_table_find_plot(table, SL_PLOT_X) : -1;
    int y = has_curve ? sl_table_find_plot(table, SL_PLOT_Y) : -1;
    sl_plot_show_choice(self, x >= 0 && y >= 0 ? table : NULL, x, y);
}

const SlTablePlot *sl_plot_get(SlPlot *self)
{
    return &self->plot;
}

void sl_plot_set_composite(SlPlot *self, bool is_composite)
{
    self->is_composite = is_composite;
}

void sl_plot_set_logarithmic(SlPlot *self, bool is_logarithmic)
{
    self->is_logarithmic = is_logarithmic;
}

void sl_plot_set_brush(SlPlot *self, SlBrush brush)
{
    self->brush = brush;
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), brush.bounds_x ? "crosshair" : NULL);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_motion(SlPlot *self, double x, double y)
{
    self->pointer = (SlPoint){x, y};
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_leave(SlPlot *self)
{
    on_motion(self, NAN, NAN);
}

/* To the power of ten that a pixel or a few stand for. Beyond the axis it is infinite. */
static double value_at(const SlAxis *axis, double share, double pixels)
{
    if (share <= 0 || share >= 1)
        return share <= 0 ? -INFINITY : INFINITY;
    double step = pow(10, floor(log10(4 * (axis->max - axis->min) / pixels)));
    return round((axis->min + share * (axis->max - axis->min)) / step) * step;
}

static SlPoint values_at(SlPlot *self, double x, double y)
{
    graphene_rect_t area = self->chart.area;
    return (SlPoint){
        value_at(&self->chart.x, (x - area.origin.x) / area.size.width, area.size.width),
        value_at(&self->chart.y, 1 - (y - area.origin.y) / area.size.height, area.size.height)};
}

static void on_drag_begin(SlPlot *self, double x, double y)
{
    self->pointer = (SlPoint){x, y};
    self->anchor = values_at(self, x, y);
}

static void on_drag_update(SlPlot *self, double right, double down, GtkGestureDrag *gesture)
{
    if (!self->plot.table || !self->brush.bounds_x ||
        (!self->is_brushing && hypot(right, down) < DRAG_PIXELS))
        return;
    if (!self->is_brushing)
        g_signal_emit_by_name(self, "brushing", TRUE);
    self->is_brushing = true;
    double x = self->pointer.x, y = self->pointer.y;
    gtk_gesture_drag_get_start_point(gesture, &x, &y);
    SlPoint from = self->anchor, to = values_at(self, x + right, y + down);
    SlBrush brush = {true,
                     self->brush.bounds_y,
                     {fmin(from.x, to.x), fmax(from.x, to.x)},
                     {fmin(from.y, to.y), fmax(from.y, to.y)}};
    g_signal_emit_by_name(self, "brushed", &brush);
}

static void on_drag_end(SlPlot *self)
{
    if (self->is_brushing)
        g_signal_emit_by_name(self, "brushing", FALSE);
    self->is_brushing = false;
}

static void on_clicked(SlPlot *self, G_GNUC_UNUSED int presses, double x, double y)
{
    self->pointer = (SlPoint){x, y};
    int64_t row = self->plot.table && !self->is_brushing ? row_under_pointer(self) : -1;
    if (row >= 0)
        g_signal_emit_by_name(self, "row-chosen", (int)row);
}

static void sl_plot_finalize(GObject *object)
{
    sl_table_plot_clear(&SL_PLOT(object)->plot);
    g_clear_pointer(&SL_PLOT(object)->source, sl_table_unref);
    G_OBJECT_CLASS(sl_plot_parent_class)->finalize(object);
}

static void add_signal(const char *name, GType argument)
{
    g_signal_new(name, SL_TYPE_PLOT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 argument);
}

static void sl_plot_class_init(SlPlotClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_plot_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = sl_plot_snapshot;
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "plot");
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
    add_signal("row-chosen", G_TYPE_INT);
    add_signal("brushing", G_TYPE_BOOLEAN);
    add_signal("brushed", G_TYPE_POINTER);
}

static void sl_plot_init(SlPlot *self)
{
    self->pointer = (SlPoint){NAN, NAN};
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
    GtkEventController *motion = gtk_event_controller_motion_new();
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);
    gtk_widget_add_controller(GTK_WIDGET(self), motion);
    GtkGesture *drag = gtk_gesture_drag_new();
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
    GtkGesture *click = gtk_gesture_click_new();
    g_signal_connect_swapped(click, "released", G_CALLBACK(on_clicked), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(click));
    gtk_widget_set_size_request(GTK_WIDGET(self), -1, PLOT_HEIGHT);
    sl_widget_set_accessible_name(self, _("Plot"));
}
