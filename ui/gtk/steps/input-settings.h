/* What the user can say about the input: its pixel size, axes, kind, time step and colours. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_INPUT_SETTINGS (sl_input_settings_get_type())
G_DECLARE_FINAL_TYPE(SlInputSettings, sl_input_settings, SL, INPUT_SETTINGS, GtkBox)

void sl_input_settings_set_document(SlInputSettings *self, SlDocument *document);
