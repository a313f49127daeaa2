/* Under the canvas: which slice, plane, time and channels to show. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_AXIS_BAR (sl_axis_bar_get_type())
G_DECLARE_FINAL_TYPE(SlAxisBar, sl_axis_bar, SL, AXIS_BAR, GtkBox)

void sl_axis_bar_set_document(SlAxisBar *self, SlDocument *document);

/* Both act on the slices, or where there is only one on time. */
void sl_axis_bar_advance(SlAxisBar *self, int steps);
void sl_axis_bar_toggle_playing(SlAxisBar *self);
