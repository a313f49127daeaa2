/* A step's table of rows, such as its media or its traps, as a grid of fields. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_ROW_EDITOR (sl_row_editor_get_type())
G_DECLARE_FINAL_TYPE(SlRowEditor, sl_row_editor, SL, ROW_EDITOR, GtkBox)

/* Its fields are named as "absorption-2", with rows counted from 1. */
GtkWidget *sl_row_editor_new(SlDocument *document, int step);
void sl_row_editor_update(SlRowEditor *self);
