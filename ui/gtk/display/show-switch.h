/* Chooses which image of the step in view is shown: projection, sinogram, picture or result. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_SHOW_SWITCH (sl_show_switch_get_type())
G_DECLARE_FINAL_TYPE(SlShowSwitch, sl_show_switch, SL, SHOW_SWITCH, GtkBox)

void sl_show_switch_set_document(SlShowSwitch *self, SlDocument *document);

/* Goes round the choices on offer. */
void sl_show_switch_choose_next(SlShowSwitch *self);
