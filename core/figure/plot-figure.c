#include "core/figure/plot-figure.h"

#include "core/data/number.h"
#include "core/figure/page.h"
#include "core/io/formats/formats.h"

#include <math.h>

/* In points. A PNG has so many pixels for each. */
#define WIDTH 420
#define HEIGHT 290
#define PIXELS_PER_POINT 4
#define EM 12.0
#define TICK 4.0
#define TICK_DIGITS 7
#define INK 0x1a1a1a
#define DATA_COLOR 0x2a6fc0
#define MAX_LEGEND 8

typedef struct {
    SlTablePlot plot;
    double scale;
} Figure;

static double text_width(cairo_t *cr, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(cr, text, &extents);
    return extents.x_advance;
}

/* `align` is the share of the text that lies left of x. */
static void show_text(cairo_t *cr, const char *text, double x, double baseline, double align)
{
    cairo_move_to(cr, x - align * text_width(cr, text), baseline);
    cairo_show_text(cr, text);
    cairo_new_path(cr);
}

static void draw_line(cairo_t *cr, double x, double y, double right, double down)
{
    cairo_move_to(cr, x, y);
    cairo_rel_line_to(cr, right, down);
    cairo_stroke(cr);
}

/* Returns the area between them. */
static cairo_rectangle_t draw_axes(cairo_t *cr, const SlTablePlot *plot)
{
    double ticks[SL_MAX_TICKS], widest = 0;
    int count = sl_axis_find_ticks(&plot->y_axis, 7, ticks);
    for (int i = 0; i < count; i++)
        widest = fmax(widest, text_width(cr, sl_number_format_digits(ticks[i], TICK_DIGITS).text));
    cairo_rectangle_t area = {ceil(2.4 * EM + widest + TICK), EM, 0, HEIGHT - 4.6 * EM};
    area.width = WIDTH - 1.5 * EM - area.x;
    double bottom = area.y + area.height;
    for (int i = 0; i < count; i++) {
        double y = bottom - area.height * sl_axis_share(&plot->y_axis, ticks[i]);
        draw_line(cr, area.x, y, -TICK, 0);
        show_text(cr, sl_number_format_digits(ticks[i], TICK_DIGITS).text, area.x - TICK - EM / 4,
                  y + 0.36 * EM, 1);
    }
    count = sl_axis_find_ticks(&plot->x_axis, 8, ticks);
    for (int i = 0; i < count; i++) {
        double x = area.x + area.width * sl_axis_share(&plot->x_axis, ticks[i]);
        draw_line(cr, x, bottom, 0, TICK);
        show_text(cr, sl_number_format_digits(ticks[i], TICK_DIGITS).text, x,
                  bottom + TICK + 1.05 * EM, 0.5);
    }
    show_text(cr, plot->x_axis.title, area.x + area.width / 2, HEIGHT - 0.75 * EM, 0.5);
    cairo_save(cr);
    cairo_rotate(cr, -G_PI / 2);
    show_text(cr, plot->y_axis.title, -(area.y + area.height / 2), 1.4 * EM, 0.5);
    cairo_restore(cr);
    return area;
}

static void draw_legend(cairo_t *cr, const SlTablePlot *plot, cairo_rectangle_t area)
{
    if (plot->color < 0 || plot->table->schema[plot->color].role != SL_COLUMN_CHANNEL)
        return;
    int last = (int)sl_table_row(plot->table, plot->order[plot->table->rows - 1])[plot->color];
    for (int channel = 0; channel <= last && last < MAX_LEGEND; channel++) {
        g_autofree char *name = g_strdup_printf("%s %d", plot->table->names[plot->color], channel);
        sl_set_source_packed(cr, sl_series_color(channel, true), 1);
        show_text(cr, name, area.x + area.width, area.y + (1 + 1.25 * channel) * EM, 1);
    }
}

static void draw_figure(cairo_t *cr, const void *data)
{
    const Figure *figure = data;
    cairo_scale(cr, figure->scale, figure->scale);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(cr, options);
    cairo_font_options_destroy(options);
    cairo_select_font_face(cr, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cr, EM);
    cairo_set_line_width(cr, 0.75);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    sl_set_source_packed(cr, INK, 1);
    cairo_rectangle_t area = draw_axes(cr, &figure->plot);
    cairo_save(cr);
    sl_table_plot_draw(&figure->plot, cr, area, DATA_COLOR, 0.85);
    draw_legend(cr, &figure->plot, area);
    cairo_restore(cr);
    draw_line(cr, area.x, area.y, 0, area.height);
    draw_line(cr, area.x, area.y + area.height, area.width, 0);
}

bool sl_plot_check_path(const char *path, GError **error)
{
    const SlFormat *type = NULL;
    sl_format_for_output(path, &type, NULL);
    return type == &sl_png_format || type == &sl_pdf_format || type == &sl_svg_format ||
           sl_fail(error, SL_ERROR_USAGE, _("%s: a plot is written as .png, .pdf or .svg"), path);
}

bool sl_plot_write(const SlTablePlot *plot, SlOutput *output, GError **error)
{
    const SlFormat *type = NULL;
    if (!sl_plot_check_path(sl_output_path(output), error))
        return false;
    sl_format_for_output(sl_output_path(output), &type, NULL);
    int scale = type == &sl_png_format ? PIXELS_PER_POINT : 1;
    g_autoptr(SlPage) page = sl_page_new(output, WIDTH * scale, HEIGHT * scale, error);
    if (!page)
        return false;
    Figure figure = {*plot, scale};
    sl_axis_give_length(&figure.plot.x_axis);
    sl_axis_give_length(&figure.plot.y_axis);
    sl_page_draw(page, draw_figure, &figure);
    return sl_page_finish(page, (SlPixelSize){0}, NULL, NULL, error);
}

bool sl_plot_choose(SlTablePlot *plot, SlTable *table, const char *columns, GError **error)
{
    int found[2] = {-1, -1};
    g_auto(GStrv) names = g_strsplit(columns ? columns : "", ",", 2);
    g_autofree char *known = g_strjoinv(", ", table->names);
    for (int i = 0; i < 2 && names[i]; i++) {
        found[i] = sl_table_find(table, g_strstrip(names[i]));
        if (found[i] < 0)
            return sl_fail(error, SL_ERROR_DATA, _("%s: there is no column '%s'; there are %s"),
                           "--plot-columns", names[i], known);
    }
    if (found[0] < 0 && !sl_table_plot_suggest(table, &found[0], &found[1]))
        return sl_fail(error, SL_ERROR_DATA,
                       _("--plot: say which columns with --plot-columns; there are %s"), known);
    sl_table_plot_set(plot, table, found[0], found[1]);
    return plot->table || sl_fail_for_memory(error);
}
