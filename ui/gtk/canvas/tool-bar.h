/* The column of tools beside the picture. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_TOOL_BAR (sl_tool_bar_get_type())
G_DECLARE_FINAL_TYPE(SlToolBar, sl_tool_bar, SL, TOOL_BAR, GtkBox)

void sl_tool_bar_set_document(SlToolBar *self, SlDocument *document);

/* Acts on a key that no widget has used: a tool's letter, a class's digit, [ or ]. */
bool sl_tool_bar_take_key(SlToolBar *self, guint key);

/* How to use the tool, translated; NULL for the one that moves. */
const char *sl_hand_hint(SlHand hand);
