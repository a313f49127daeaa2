/* One step in the list: its title, switch, parameters and findings. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_STEP_CARD (sl_step_card_get_type())
G_DECLARE_FINAL_TYPE(SlStepCard, sl_step_card, SL, STEP_CARD, GtkBox)

GtkWidget *sl_step_card_new(SlDocument *document, int index);

/* A card serves for as long as a step of this operation has its index. */
const SlOp *sl_step_card_get_op(SlStepCard *self);
void sl_step_card_update(SlStepCard *self);

/* A folded card still shows its values, its warnings and its error. */
void sl_step_card_set_folded(SlStepCard *self, bool is_folded);
