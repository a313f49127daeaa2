/* A table as curves, bars or points that the pointer reads. A click emits `row-chosen` (int). With
 * a brush, a drag emits `brushing` (boolean) at its start and end, and `brushed` (SlBrush *)
 * between. */
#pragma once

#include "core/figure/plot.h"
#include "core/recipe/condition.h"
#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_PLOT (sl_plot_get_type())
G_DECLARE_FINAL_TYPE(SlPlot, sl_plot, SL, PLOT, GtkWidget)

/* Plots the columns that the table marks, and hides the widget unless it has some. */
void sl_plot_show(SlPlot *self, SlTable *table);

/* Plots `count` columns from `y` on, as curves. */
void sl_plot_show_columns(SlPlot *self, SlTable *table, int x, int y, int count);

/* As sl_table_plot_set(). */
void sl_plot_show_choice(SlPlot *self, SlTable *table, int x, int y);

const SlTablePlot *sl_plot_get(SlPlot *self);

/* Several curves take the colours of a composite's channels, or else red, green and blue. */
void sl_plot_set_composite(SlPlot *self, bool is_composite);

/* For the x axis, whose values must then be above 0. */
void sl_plot_set_logarithmic(SlPlot *self, bool is_logarithmic);

/* A range of the plot. One that is dragged past the end of an axis is open there. */
typedef struct {
    bool bounds_x, bounds_y; /* with neither, there is no brush */
    SlInterval x, y;
} SlBrush;

void sl_plot_set_brush(SlPlot *self, SlBrush brush);
