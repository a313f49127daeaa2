/* A plot as a figure of its own: black on white, with its axes. */
#pragma once

#include "core/figure/plot.h"
#include "core/io/common/output.h"

/* For a check before the work: the name must end in .png, .pdf or .svg. */
bool sl_plot_check_path(const char *path, GError **error);

bool sl_plot_write(const SlTablePlot *plot, SlOutput *output, GError **error);

/* `columns` are the names "X", for its histogram, or "X,Y"; NULL takes those that the table
 * suggests. */
bool sl_plot_choose(SlTablePlot *plot, SlTable *table, const char *columns, GError **error);
