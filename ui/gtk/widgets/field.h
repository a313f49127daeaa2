/* An entry that emits `committed` (text) when an edit ends with Enter or by leaving it. */
#pragma once

#include <gtk/gtk.h>

#define SL_TYPE_FIELD (sl_field_get_type())
G_DECLARE_FINAL_TYPE(SlField, sl_field, SL, FIELD, GtkEntry)

/* Leaves what the user is typing alone, unless the value behind it has changed. */
void sl_field_show(SlField *self, const char *text);
