/* A list model with an empty object for each row of a table, made on demand. */
#pragma once

#include <gio/gio.h>

#define SL_TYPE_TABLE_ROWS (sl_table_rows_get_type())
G_DECLARE_FINAL_TYPE(SlTableRows, sl_table_rows, SL, TABLE_ROWS, GObject)

/* Adds or removes rows at the end. */
void sl_table_rows_set_count(SlTableRows *self, guint count);
