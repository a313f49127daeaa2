#include "core/data/table.h"

void sl_table_add_columns(SlTable *table, const SlColumn *columns, int count)
{
    table->schema = g_renew(SlColumn, table->schema, table->columns + count);
    table->names = g_renew(char *, table->names, table->columns + count + 1);
    for (int i = 0; i < count; i++) {
        if (!columns[i].name)
            continue;
        SlColumn *column = &table->schema[table->columns];
        *column = columns[i];
        column->name = table->names[table->columns++] = g_strdup(columns[i].name);
    }
    table->names[table->columns] = NULL;
}

void sl_table_end_row(SlTable *table, const double *cells, int count)
{
    sl_list_copy(table->cells.items, table->cells.count - count, cells, count, sizeof *cells);
}

SlTable *sl_table_new_typed(SlTableScope scope, const SlColumn *columns, int count)
{
    SlTable *table = g_atomic_rc_box_new0(SlTable);
    table->scope = scope;
    sl_table_add_columns(table, columns, count);
    return table;
}

SlTable *sl_table_new(const char *const *names)
{
    int count = (int)g_strv_length((char **)names);
    g_autofree SlColumn *columns = g_new0(SlColumn, count);
    for (int i = 0; i < count; i++)
        columns[i].name = names[i];
    return sl_table_new_typed(SL_SCOPE_DATA_SET, columns, count);
}

SlTable *sl_table_copy(const SlTable *table, int64_t first, int64_t rows)
{
    g_autoptr(SlTable) copy = sl_table_new_typed(table->scope, table->schema, table->columns);
    copy->value_unit = table->value_unit;
    copy->deferred = table->deferred;
    copy->subject = table->subject;
    copy->weight_title = table->weight_title;
    copy->has_traces = table->has_traces;
    return sl_table_append(copy, table, first, rows) == SL_OK ? g_steal_pointer(&copy) : NULL;
}

SlTable *sl_table_ref(SlTable *table)
{
    return g_atomic_rc_box_acquire(table);
}

static void clear_table(void *data)
{
    SlTable *table = data;
    g_clear_pointer(&table->whole, sl_table_unref);
    g_free(table->schema);
    g_strfreev(table->names);
    sl_list_free(&table->cells);
}

void sl_table_unref(SlTable *table)
{
    g_atomic_rc_box_release_full(table, clear_table);
}

SlStatus sl_table_add_row(SlTable *table, const double *cells)
{
    SL_TRY(SL_LIST_APPEND(&table->cells, cells, table->columns));
    table->rows++;
    return SL_OK;
}

SlStatus sl_table_reserve(SlTable *table, int64_t rows)
{
    return SL_LIST_RESERVE(&table->cells, rows * table->columns);
}

SlStatus sl_table_add_rows(SlTable *table, int64_t rows, double **cells)
{
    SL_TRY(SL_LIST_RESIZE(&table->cells, (table->rows + rows) * table->columns));
    *cells = rows > 0 ? &table->cells.items[table->rows * table->columns] : NULL;
    table->rows += rows;
    return SL_OK;
}

SlStatus sl_table_append(SlTable *table, const SlTable *other, int64_t first, int64_t rows)
{
    g_assert(table->columns == other->columns && first + rows <= other->rows);
    if (rows > 0)
        SL_TRY(SL_LIST_APPEND(&table->cells, sl_table_row(other, first), rows * table->columns));
    table->rows += rows;
    return SL_OK;
}

int sl_table_find(const SlTable *table, const char *name)
{
    for (int column = 0; column < table->columns; column++)
        if (g_ascii_strcasecmp(table->names[column], name) == 0)
            return column;
    return -1;
}

int sl_table_find_role(const SlTable *table, SlColumnRole role)
{
    for (int column = 0; column < table->columns; column++)
        if (table->schema[column].role == role)
            return column;
    return -1;
}

int sl_table_find_plot(const SlTable *table, SlPlotAxis axis)
{
    for (int column = 0; column < table->columns; column++)
        if (table->schema[column].plot == axis)
            return column;
    return -1;
}

const char *sl_table_column_unit(const SlTable *table, int column)
{
    static const char *const symbols[SL_UNIT_COUNT] = {
        [SL_UNIT_PIXELS] = "px", [SL_UNIT_UM] = "µm",      [SL_UNIT_UM2] = "µm²",
        [SL_UNIT_UM3] = "µm³",   [SL_UNIT_DEGREES] = "°",  [SL_UNIT_DIRECTION] = "°",
        [SL_UNIT_SECONDS] = "s", [SL_UNIT_ANGSTROM] = "Å", [SL_UNIT_PER_ANGSTROM] = "1/Å",
    };
    SlColumnUnit unit = table->schema[column].unit;
    if (unit != SL_UNIT_VALUE2 || !table->value_unit)
        return g_intern_string(unit == SL_UNIT_VALUE ? table->value_unit : symbols[unit]);
    g_autofree char *square = g_strdup_printf("(%s)²", table->value_unit);
    return g_intern_string(square);
}

char *sl_table_column_title(const SlTable *table, int column)
{
    const char *name = table->names[column], *symbol = sl_table_column_unit(table, column);
    return symbol ? g_strdup_printf("%s (%s)", name, symbol) : g_strdup(name);
}
