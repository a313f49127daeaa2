/* A step's table, which sorts and shows the chosen row. Only the rows near the ones in view get
 * widgets. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_TABLE_VIEW (sl_table_view_get_type())
G_DECLARE_FINAL_TYPE(SlTableView, sl_table_view, SL, TABLE_VIEW, GtkBox)

void sl_table_view_set_document(SlTableView *self, SlDocument *document);

/* Updates slowly enough to be read, however often it is called. `table` may be NULL. */
void sl_table_view_show(SlTableView *self, SlTable *table);
