/* The values under the pointer, the progress of long work, and the back end. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_STATUS_BAR (sl_status_bar_get_type())
G_DECLARE_FINAL_TYPE(SlStatusBar, sl_status_bar, SL, STATUS_BAR, GtkBox)

void sl_status_bar_set_document(SlStatusBar *self, SlDocument *document);
