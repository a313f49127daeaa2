#include "ui/gtk/widgets/plot.h"

#include "ui/gtk/widgets/chart.h"
#include "ui/gtk/widgets/track.h"

#include <math.h>

#define PLOT_HEIGHT 124
#define MAX_DOTS 40
#define DOT_RADIUS 3

struct _SlPlot {
    GtkWidget parent_instance;
    SlTable *table; /* NULL while there is nothing to draw */
    int x_column, y_column, curves;
    bool is_logarithmic, is_composite;
    SlChart chart;    /* as last drawn */
    double pointer_x; /* NaN while it is elsewhere */
};

G_DEFINE_FINAL_TYPE(SlPlot, sl_plot, GTK_TYPE_WIDGET)

static SlAxis extent_of(const SlTable *table, int first, int count)
{
    SlAxis axis = {.min = INFINITY, .max = -INFINITY};
    for (int64_t row = 0; row < table->rows; row++) {
        for (int column = first; column < first + count; column++) {
            double value = sl_table_row(table, row)[column];
            if (isfinite(value))
                axis = (SlAxis){.min = fmin(axis.min, value), .max = fmax(axis.max, value)};
        }
    }
    return axis;
}

static SlPoint place_row(SlPlot *self, int64_t row, int curve)
{
    const double *cells = sl_table_row(self->table, row);
    return sl_chart_place(&self->chart, cells[self->x_column], cells[self->y_column + curve]);
}

/* Where x falls back, the rows of another slice begin, and with them another curve. */
static void draw_curve(SlPlot *self, cairo_t *cr, int curve)
{
    SlPoint last = {INFINITY, 0};
    for (int64_t row = 0; row < self->table->rows; row++) {
        SlPoint point = place_row(self, row, curve);
        if (!isfinite(point.x + point.y) || hypot(point.x - last.x, point.y - last.y) < 1)
            continue;
        if (point.x < last.x)
            cairo_move_to(cr, point.x, point.y);
        cairo_line_to(cr, point.x, point.y);
        last = point;
    }
    cairo_set_line_width(cr, 1.5);
    cairo_stroke(cr);
    for (int64_t row = 0; self->table->rows <= MAX_DOTS && row < self->table->rows; row++) {
        SlPoint point = place_row(self, row, curve);
        if (isfinite(point.x + point.y))
            cairo_arc(cr, point.x, point.y, DOT_RADIUS, 0, 2 * G_PI);
        cairo_fill(cr);
    }
}

/* The row whose x is nearest to the pointer, or -1 without a pointer. */
static int64_t row_under_pointer(SlPlot *self)
{
    double min_distance = INFINITY;
    int64_t nearest = -1;
    for (int64_t row = 0; !isnan(self->pointer_x) && row < self->table->rows; row++) {
        double distance = fabs(place_row(self, row, 0).x - self->pointer_x);
        if (distance < min_distance) {
            min_distance = distance;
            nearest = row;
        }
    }
    return nearest;
}

/* The columns' names, with their values in the row if there is one. */
static char *describe_columns(const SlTable *table, int first, int count, int64_t row)
{
    GString *text = g_string_new(NULL);
    for (int column = first; column < first + count; column++) {
        g_string_append_printf(text, "%s%s", column > first ? ",  " : "", table->names[column]);
        if (row >= 0)
            g_string_append_printf(text, " = %s",
                                   sl_number_format_readout(sl_table_row(table, row)[column]).text);
    }
    g_string_replace(text, "_um", " (µm)", 0);
    g_string_replace(text, "_px", " (px)", 0);
    return g_strdelimit(g_string_free(text, FALSE), "_", ' ');
}

static void sl_plot_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    SlPlot *self = SL_PLOT(widget);
    if (!self->table)
        return;
    int64_t row = row_under_pointer(self);
    g_autofree char *x_title = describe_columns(self->table, self->x_column, 1, row);
    g_autofree char *y_title = describe_columns(self->table, self->y_column, self->curves, row);
    SlChart *chart = &self->chart;
    chart->x = extent_of(self->table, self->x_column, 1);
    chart->y = extent_of(self->table, self->y_column, self->curves);
    chart->x.is_logarithmic = self->is_logarithmic && chart->x.min < chart->x.max;
    chart->x.title = x_title;
    chart->y.title = y_title;
    cairo_t *cr = sl_chart_snapshot(chart, widget, snapshot);
    chart->x.title = chart->y.title = NULL;
    if (row >= 0) {
        sl_set_source_text(cr, widget, 0.5);
        cairo_rectangle(cr, round(place_row(self, row, 0).x), chart->area.origin.y, 1,
                        chart->area.size.height);
        cairo_fill(cr);
    }
    for (int curve = 0; curve < self->curves; curve++) {
        if (self->curves > 1)
            sl_set_source_packed(cr, sl_series_color(curve, self->is_composite), 1);
        else
            sl_set_source_accent(cr, widget, 1);
        draw_curve(self, cr, curve);
    }
    cairo_destroy(cr);
}

void sl_plot_show_columns(SlPlot *self, SlTable *table, int x, int y, int count)
{
    if (table == self->table && x == self->x_column && y == self->y_column)
        return;
    g_clear_pointer(&self->table, sl_table_unref);
    self->table = table ? sl_table_ref(table) : NULL;
    self->x_column = x;
    self->y_column = y;
    self->curves = count;
    gtk_widget_set_visible(GTK_WIDGET(self), table != NULL);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void sl_plot_set_composite(SlPlot *self, bool is_composite)
{
    self->is_composite = is_composite;
}

void sl_plot_set_logarithmic(SlPlot *self, bool is_logarithmic)
{
    self->is_logarithmic = is_logarithmic;
}

void sl_plot_show(SlPlot *self, SlTable *table)
{
    bool has_curve = table && table->rows > 1;
    int x = has_curve ? sl_table_find_plot(table, SL_PLOT_X) : -1;
    int y = has_curve ? sl_table_find_plot(table, SL_PLOT_Y) : -1;
    sl_plot_show_columns(self, x >= 0 && y >= 0 ? table : NULL, x, y, 1);
}

static void on_motion(SlPlot *self, double x)
{
    self->pointer_x = x;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_leave(SlPlot *self)
{
    on_motion(self, NAN);
}

static void on_clicked(SlPlot *self, G_GNUC_UNUSED int presses, double x)
{
    self->pointer_x = x;
    int64_t row = self->table ? row_under_pointer(self) : -1;
    if (row >= 0)
        g_signal_emit_by_name(self, "row-chosen", (int)row);
}

static void sl_plot_finalize(GObject *object)
{
    g_clear_pointer(&SL_PLOT(object)->table, sl_table_unref);
    G_OBJECT_CLASS(sl_plot_parent_class)->finalize(object);
}

static void sl_plot_class_init(SlPlotClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_plot_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = sl_plot_snapshot;
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "plot");
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
    g_signal_new("row-chosen", SL_TYPE_PLOT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_INT);
}

static void sl_plot_init(SlPlot *self)
{
    self->pointer_x = NAN;
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
    GtkEventController *motion = gtk_event_controller_motion_new();
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);
    gtk_widget_add_controller(GTK_WIDGET(self), motion);
    GtkGesture *click = gtk_gesture_click_new();
    g_signal_connect_swapped(click, "released", G_CALLBACK(on_clicked), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(click));
    gtk_widget_set_size_request(GTK_WIDGET(self), -1, PLOT_HEIGHT);
    sl_widget_set_accessible_name(self, _("Plot"));
}
