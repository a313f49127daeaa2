/* Beside the picture, while the view explains: a filter's kernel, or a mixture's classes. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_EXPLAIN_PANEL (sl_explain_panel_get_type())
G_DECLARE_FINAL_TYPE(SlExplainPanel, sl_explain_panel, SL, EXPLAIN_PANEL, GtkBox)

void sl_explain_panel_set_document(SlExplainPanel *self, SlDocument *document);

/* True if there is anything to show for the step, here or in the bar under the picture. */
bool sl_step_can_be_explained(const SlStep *step);
