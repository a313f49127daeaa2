/* The histogram of the picture in view, with handles on the display range. It emits `range-edited`
 * (double, and a gboolean that is true for the upper end). */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_HISTOGRAM_VIEW (sl_histogram_view_get_type())
G_DECLARE_FINAL_TYPE(SlHistogramView, sl_histogram_view, SL, HISTOGRAM_VIEW, GtkWidget)

/* `view` has its range and colour map resolved. */
void sl_histogram_view_show(SlHistogramView *self, const SlHistogram *histogram,
                            const SlView *view);
