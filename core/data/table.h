/* Rows of numbers under named columns. */
#pragma once

#include "core/data/base.h"

typedef struct {
    char **names; /* NULL-terminated; empty strings where a file had no header */
    int columns;
    int64_t rows;
    GArray *cells; /* doubles, row after row */
} SlTable;

SlTable *sl_table_new(const char *const *names);
SlTable *sl_table_ref(SlTable *table);
void sl_table_unref(SlTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlTable, sl_table_unref)

void sl_table_add_row(SlTable *table, const double *cells);
/* Returns the new rows' cells, to be filled in before the table grows again. */
double *sl_table_add_rows(SlTable *table, int64_t rows);

/* The column of that name, whatever its letter case, or -1. */
int sl_table_find(const SlTable *table, const char *name);

static inline const double *sl_table_row(const SlTable *table, int64_t row)
{
    return &g_array_index(table->cells, double, row * table->columns);
}
