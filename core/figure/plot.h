/* A table as curves, bars or points. The window and exported plots draw it alike. */
#pragma once

#include "core/data/table.h"
#include "core/figure/axis.h"

#include <cairo.h>

/* Of red, green or blue, or of a composite's channel, so that it shows on light and on dark. */
uint32_t sl_series_color(int index, bool is_composite);

/* From 0xAARRGGBB, whose own alpha is ignored. */
void sl_set_source_packed(cairo_t *cr, uint32_t color, double alpha);

typedef enum {
    SL_DRAW_CURVES,
    SL_DRAW_BARS,
    SL_DRAW_POINTS,
} SlPlotStyle;

/* It starts as {0}, which is nothing. Once made, it never changes but for its axes. */
typedef struct {
    SlTable *table;
    SlTable *chosen; /* some of its rows, or the bars of those, which stand out; or NULL */
    SlPlotStyle style;
    int x, x_end, y, curves; /* columns: so many curves from `y` on */
    bool is_composite;       /* several curves have the colours of channels */
    int color;               /* the column whose channel or label colours the curves, or -1 */
    int keys[4], key_count;  /* the columns whose values tell the curves apart */
    int64_t *order;          /* the rows, curve by curve; NULL if there is one */
    SlAxis x_axis, y_axis;   /* their titles are interned */
} SlTablePlot;

void sl_table_plot_clear(SlTablePlot *plot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlTablePlot, sl_table_plot_clear)

/* The columns to plot unless others are asked for. `y` is -1 for a histogram of `x`. False if the
 * table suggests none. */
bool sl_table_plot_suggest(const SlTable *table, int *x, int *y);

/* Each replaces the plot, and leaves nothing for lack of memory. The first gives a histogram for a
 * `y` of -1, bars where the table has them, curves along its own axis or over time, and else
 * points. Rows that were chosen from a larger table stand out from its others. */
void sl_table_plot_set(SlTablePlot *plot, SlTable *table, int x, int y);
void sl_table_plot_set_curves(SlTablePlot *plot, SlTable *table, int x, int y, int count);

/* Draws the data into the area between the axes. `unit` is the size of a thin line. */
void sl_table_plot_draw(const SlTablePlot *plot, cairo_t *cr, cairo_rectangle_t area,
                        uint32_t color, double unit);
