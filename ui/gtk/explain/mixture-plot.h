/* The classes of the mixture in view: as curves on a histogram, or as ellipses on a scatter. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_MIXTURE_PLOT (sl_mixture_plot_get_type())
G_DECLARE_FINAL_TYPE(SlMixturePlot, sl_mixture_plot, SL, MIXTURE_PLOT, GtkWidget)

void sl_mixture_plot_set_document(SlMixturePlot *self, SlDocument *document);

/* The channels along the axes of a scatter. */
void sl_mixture_plot_set_channels(SlMixturePlot *self, int x, int y);

/* "Red", "Green", "Blue" or "Channel N". */
char *sl_channel_title(const SlMixtureData *data, int channel);
