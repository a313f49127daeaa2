/* Which labels or classes the rays of a volume show, and how opaque they are. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_OBJECT_BAR (sl_object_bar_get_type())
G_DECLARE_FINAL_TYPE(SlObjectBar, sl_object_bar, SL, OBJECT_BAR, GtkBox)

void sl_object_bar_set_document(SlObjectBar *self, SlDocument *document);
