/* A list model with an empty object for each row of a table, made on demand. */
#pragma once

#include "core/data/table.h"

#include <gio/gio.h>

#define SL_TYPE_TABLE_ROWS (sl_table_rows_get_type())
G_DECLARE_FINAL_TYPE(SlTableRows, sl_table_rows, SL, TABLE_ROWS, GObject)

/* Adds or removes rows at the end. */
void sl_table_rows_set_count(SlTableRows *self, guint count);

/* The names of the columns, and then of those that are computed only when they are asked for. */
GStrv sl_table_list_names(const SlTable *table);

/* An item for each of the table's columns, costly ones included, whose target is its name. */
void sl_menu_add_columns(GMenu *menu, const SlTable *table, const char *action);
