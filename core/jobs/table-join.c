#include "core/jobs/table-join.h"

#include "core/data/list.h"

/* Consecutive rows of one slice in one table. */
typedef struct {
    int64_t t, z;
    guint table;
    const char *start, *end;
} Rows;

typedef SL_LIST(Rows) RowsList;

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_rows(const void *first, const void *second)
{
    const Rows *a = first, *b = second;
    if (a->t != b->t || a->z != b->z)
        return a->t != b->t ? ORDER(a->t, b->t) : ORDER(a->z, b->z);
    return a->table != b->table ? ORDER(a->table, b->table) : ORDER(a->start, b->start);
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static int find_column(const char *header, char name)
{
    for (int column = 0;; column++) {
        size_t length = strcspn(header, ",\r\n");
        if (length == 1 && *header == name)
            return column;
        if (header[length] != ',')
            return -1;
        header += length + 1;
    }
}

static int64_t read_cell(const char *line, int column)
{
    for (int i = 0; i < column; i++) {
        line += strcspn(line, ",\n");
        line += *line == ',';
    }
    return column < 0 ? 0 : g_ascii_strtoll(line, NULL, 10);
}

static SlStatus add_rows(RowsList *list, const char *text, guint table)
{
    int t = find_column(text, 't'), z = find_column(text, 'z');
    for (const char *line = next_line(text); *line; line = next_line(line)) {
        Rows row = {read_cell(line, t), read_cell(line, z), table, line, next_line(line)};
        Rows *last = list->count > 0 ? &list->items[list->count - 1] : NULL;
        if (last && last->end == line && last->t == row.t && last->z == row.z)
            last->end = row.end;
        else
            SL_TRY(SL_LIST_ADD(list, row));
    }
    return SL_OK;
}

bool sl_tables_join(const GPtrArray *tables, SlOutput *output, GError **error)
{
    const char *first = tables->pdata[0];
    bool are_equal = true;
    for (guint i = 1; i < tables->len; i++)
        are_equal &= g_str_equal(first, tables->pdata[i]);
    if (are_equal) /* a fit's table is of the whole volume in every shard */
        return sl_output_write_text(output, first, error);

    SL_LOCAL RowsList list = {0};
    for (guint i = 0; i < tables->len; i++)
        if (add_rows(&list, tables->pdata[i], i) != SL_OK)
            return sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"),
                           sl_output_path(output));
    if (list.count > 0)
        qsort(list.items, (size_t)list.count, sizeof(Rows), compare_rows);
    bool is_written = sl_output_write(output, first, (size_t)(next_line(first) - first), error);
    /* A slice's rows come from the first table that has any: a halo repeats its neighbour's. */
    for (int64_t i = 0, lead = 0; is_written && i < list.count; i++) {
        Rows rows = list.items[i];
        lead = rows.t == list.items[lead].t && rows.z == list.items[lead].z ? lead : i;
        if (rows.table == list.items[lead].table)
            is_written =
                sl_output_write(output, rows.start, (size_t)(rows.end - rows.start), error);
    }
    return is_written;
}
