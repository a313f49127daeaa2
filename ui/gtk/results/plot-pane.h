/* The plot beside a step's table, with the choice of its columns. A drag over it selects objects.
 */
#pragma once

#include "core/figure/plot.h"
#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_PLOT_PANE (sl_plot_pane_get_type())
G_DECLARE_FINAL_TYPE(SlPlotPane, sl_plot_pane, SL, PLOT_PANE, GtkBox)

void sl_plot_pane_set_document(SlPlotPane *self, SlDocument *document);

/* It hides itself if the table has nothing to plot. */
void sl_plot_pane_show(SlPlotPane *self, SlTable *table);
