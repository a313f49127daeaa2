#include "core/data/table.h"

SlTable *sl_table_new(const char *const *names)
{
    SlTable *table = g_atomic_rc_box_new0(SlTable);
    table->names = g_strdupv((char **)names);
    table->columns = (int)g_strv_length(table->names);
    table->cells = g_array_new(FALSE, FALSE, sizeof(double));
    return table;
}

SlTable *sl_table_ref(SlTable *table)
{
    return g_atomic_rc_box_acquire(table);
}

static void clear_table(void *data)
{
    SlTable *table = data;
    g_strfreev(table->names);
    g_array_unref(table->cells);
}

void sl_table_unref(SlTable *table)
{
    g_atomic_rc_box_release_full(table, clear_table);
}

void sl_table_add_row(SlTable *table, const double *cells)
{
    g_array_append_vals(table->cells, cells, (guint)table->columns);
    table->rows++;
}

double *sl_table_add_rows(SlTable *table, int64_t rows)
{
    guint start = table->cells->len;
    table->rows += rows;
    g_assert(table->rows * table->columns <= G_MAXUINT); /* a GArray's own limit */
    g_array_set_size(table->cells, (guint)(table->rows * table->columns));
    return rows > 0 ? &g_array_index(table->cells, double, start) : NULL;
}

int sl_table_find(const SlTable *table, const char *name)
{
    for (int column = 0; column < table->columns; column++)
        if (g_ascii_strcasecmp(table->names[column], name) == 0)
            return column;
    return -1;
}
