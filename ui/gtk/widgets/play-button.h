/* While it is down it emits `tick`, whenever its interval has passed and the picture has caught up.
 */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_PLAY_BUTTON (sl_play_button_get_type())
G_DECLARE_FINAL_TYPE(SlPlayButton, sl_play_button, SL, PLAY_BUTTON, GtkToggleButton)

void sl_play_button_set_document(SlPlayButton *self, SlDocument *document, int interval_ms);
