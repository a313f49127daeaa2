/* In place of the slice's slider while a whole volume is shown: its mode, and the cut. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_VOLUME_BAR (sl_volume_bar_get_type())
G_DECLARE_FINAL_TYPE(SlVolumeBar, sl_volume_bar, SL, VOLUME_BAR, GtkBox)

void sl_volume_bar_set_document(SlVolumeBar *self, SlDocument *document);
