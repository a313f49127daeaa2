/* The values along the profile's line, with its length, angle and width. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_PROFILE_PANE (sl_profile_pane_get_type())
G_DECLARE_FINAL_TYPE(SlProfilePane, sl_profile_pane, SL, PROFILE_PANE, GtkBox)

void sl_profile_pane_set_document(SlProfilePane *self, SlDocument *document);

/* It hides itself while there is no profile. */
void sl_profile_pane_update(SlProfilePane *self);
