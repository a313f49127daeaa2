/* Under the picture, while the view explains: what a mapped point means, and the iterations. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_EXPLAIN_BAR (sl_explain_bar_get_type())
G_DECLARE_FINAL_TYPE(SlExplainBar, sl_explain_bar, SL, EXPLAIN_BAR, GtkBox)

void sl_explain_bar_set_document(SlExplainBar *self, SlDocument *document);
