#include "core/figure/plot.h"
#include "core/view/colormap.h"

#include <math.h>

#define MAX_DOTS 40
#define FAINT 0.3
#define GREY 0x909090
/* More points are drawn smaller, and once in each place. */
#define MANY_POINTS 2000
#define PLACES 256

void sl_set_source_packed(cairo_t *cr, uint32_t color, double alpha)
{
    cairo_set_source_rgba(cr, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                          (color & 0xff) / 255.0, alpha);
}

uint32_t sl_series_color(int index, bool is_composite)
{
    static const uint32_t colors[] = {0xe0303a, 0x2aa85a, 0x3584e4};
    uint32_t pure = sl_channel_color(NULL, index);
    return is_composite ? pure - (pure >> 2 & 0x3f3f3f) : colors[index % 3];
}

typedef struct {
    const SlTablePlot *plot;
    cairo_t *cr;
    cairo_rectangle_t area;
    double unit;
} Pen;

typedef struct {
    double x, y;
} Position;

static Position place(const Pen *pen, double x, double y)
{
    return (Position){pen->area.x + pen->area.width * sl_axis_share(&pen->plot->x_axis, x),
                      pen->area.y + pen->area.height * (1 - sl_axis_share(&pen->plot->y_axis, y))};
}

static void add_dot(const Pen *pen, Position at, double radius)
{
    cairo_new_sub_path(pen->cr);
    cairo_arc(pen->cr, at.x, at.y, radius * pen->unit, 0, 2 * G_PI);
}

static const double *row_at(const SlTablePlot *plot, int64_t index)
{
    return sl_table_row(plot->table, plot->order ? plot->order[index] : index);
}

/* Where x falls back, another curve begins. */
static void draw_curve(const Pen *pen, int64_t first, int64_t end, int column)
{
    Position last = {INFINITY, 0};
    for (int64_t i = first; i < end; i++) {
        Position at = place(pen, row_at(pen->plot, i)[pen->plot->x], row_at(pen->plot, i)[column]);
        if (!isfinite(at.x + at.y) || hypot(at.x - last.x, at.y - last.y) < pen->unit / 2)
            continue;
        if (at.x < last.x)
            cairo_move_to(pen->cr, at.x, at.y);
        cairo_line_to(pen->cr, at.x, at.y);
        last = at;
    }
    cairo_set_line_width(pen->cr, 1.5 * pen->unit);
    cairo_stroke(pen->cr);
    for (int64_t i = first; (pen->plot->table->rows <= MAX_DOTS || end == first + 1) && i < end;
         i++) {
        Position at = place(pen, row_at(pen->plot, i)[pen->plot->x], row_at(pen->plot, i)[column]);
        if (isfinite(at.x + at.y))
            add_dot(pen, at, 3);
    }
    cairo_fill(pen->cr);
}

static bool is_same_curve(const SlTablePlot *plot, int64_t first, int64_t second)
{
    for (int i = 0; i < plot->key_count; i++)
        if (row_at(plot, first)[plot->keys[i]] != row_at(plot, second)[plot->keys[i]])
            return false;
    return true;
}

static void draw_curves(const Pen *pen, uint32_t color)
{
    const SlTablePlot *plot = pen->plot;
    for (int64_t first = 0, end = 0; first < plot->table->rows; first = end) {
        while (end < plot->table->rows && is_same_curve(plot, first, end))
            end++;
        if (plot->color >= 0) {
            double key = row_at(plot, first)[plot->color];
            color = plot->table->schema[plot->color].role == SL_COLUMN_LABEL
                        ? sl_label_color((uint32_t)key)
                        : sl_series_color((int)key, true);
        }
        for (int curve = 0; curve < plot->curves; curve++) {
            sl_set_source_packed(
                pen->cr, plot->curves > 1 ? sl_series_color(curve, plot->is_composite) : color, 1);
            draw_curve(pen, first, end, plot->y + curve);
        }
    }
}

static void draw_bars(const Pen *pen, const SlTable *table)
{
    for (int64_t row = 0; row < table->rows; row++) {
        const double *cells = sl_table_row(table, row);
        Position from = place(pen, cells[pen->plot->x], 0),
                 to = place(pen, cells[pen->plot->x_end], cells[pen->plot->y]);
        double gap = to.x - from.x > 4 * pen->unit ? pen->unit : 0;
        if (isfinite(to.y) && to.y != from.y)
            cairo_rectangle(pen->cr, from.x + gap / 2, from.y, to.x - from.x - gap, to.y - from.y);
    }
    cairo_fill(pen->cr);
}

static void draw_points(const Pen *pen, const SlTable *table)
{
    bool is_crowded = pen->plot->table->rows > MANY_POINTS;
    g_autofree bool *is_taken = g_new0(bool, (gsize)PLACES *PLACES);
    for (int64_t row = 0; row < table->rows; row++) {
        Position at = place(pen, sl_table_row(table, row)[pen->plot->x],
                            sl_table_row(table, row)[pen->plot->y]);
        if (!isfinite(at.x + at.y))
            continue;
        int x = (int)CLAMP((at.x - pen->area.x) / pen->area.width * PLACES, 0, PLACES - 1);
        int y = (int)CLAMP((at.y - pen->area.y) / pen->area.height * PLACES, 0, PLACES - 1);
        if (is_crowded && is_taken[y * PLACES + x])
            continue;
        is_taken[y * PLACES + x] = true;
        if (is_crowded)
            cairo_rectangle(pen->cr, at.x - pen->unit, at.y - pen->unit, 2 * pen->unit,
                            2 * pen->unit);
        else
            add_dot(pen, at, 2.75);
        cairo_fill(pen->cr);
    }
}

void sl_table_plot_draw(const SlTablePlot *plot, cairo_t *cr, cairo_rectangle_t area,
                        uint32_t color, double unit)
{
    Pen pen = {plot, cr, area, unit};
    if (plot->style == SL_DRAW_CURVES) {
        draw_curves(&pen, color);
        return;
    }
    void (*draw)(const Pen *, const SlTable *) =
        plot->style == SL_DRAW_BARS ? draw_bars : draw_points;
    if (plot->chosen) {
        sl_set_source_packed(cr, GREY, 2 * FAINT);
        draw(&pen, plot->table);
    }
    sl_set_source_packed(cr, color, plot->style == SL_DRAW_BARS || plot->chosen ? 1 : 1 - FAINT);
    draw(&pen, plot->chosen ? plot->chosen : plot->table);
}
