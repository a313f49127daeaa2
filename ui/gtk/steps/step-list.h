/* The side bar: the input, a card for each step, and the button that adds one. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_STEP_LIST (sl_step_list_get_type())
G_DECLARE_FINAL_TYPE(SlStepList, sl_step_list, SL, STEP_LIST, GtkBox)

void sl_step_list_set_document(SlStepList *self, SlDocument *document);
void sl_step_list_offer_operations(SlStepList *self);

void sl_step_list_fold_all_but(SlStepList *self, int step);
