/* Columns of a table against another, as curves that the pointer reads. A click emits `row-chosen`
 * (int). */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_PLOT (sl_plot_get_type())
G_DECLARE_FINAL_TYPE(SlPlot, sl_plot, SL, PLOT, GtkWidget)

/* Plots the columns that the table marks, and hides the widget unless they make a curve. */
void sl_plot_show(SlPlot *self, SlTable *table);

/* Plots `count` columns from `y` on. */
void sl_plot_show_columns(SlPlot *self, SlTable *table, int x, int y, int count);

/* Several curves take the colours of a composite's channels, or else red, green and blue. */
void sl_plot_set_composite(SlPlot *self, bool is_composite);

/* For the x axis, whose values must then be above 0. */
void sl_plot_set_logarithmic(SlPlot *self, bool is_logarithmic);
