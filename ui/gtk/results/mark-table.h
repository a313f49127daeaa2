/* The marks on the picture in view, with their names to edit and what they measure. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_MARK_TABLE (sl_mark_table_get_type())
G_DECLARE_FINAL_TYPE(SlMarkTable, sl_mark_table, SL, MARK_TABLE, GtkBox)

void sl_mark_table_set_document(SlMarkTable *self, SlDocument *document);

/* Returns whether it has any rows. */
bool sl_mark_table_update(SlMarkTable *self);

/* Puts the cursor in the text of the chosen mark. */
void sl_mark_table_edit_chosen(SlMarkTable *self);
