/* Under the canvas: how values, labels and masks become colours. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_DISPLAY_BAR (sl_display_bar_get_type())
G_DECLARE_FINAL_TYPE(SlDisplayBar, sl_display_bar, SL, DISPLAY_BAR, GtkBox)

void sl_display_bar_set_document(SlDisplayBar *self, SlDocument *document);
