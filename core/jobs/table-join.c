#include "core/jobs/table-join.h"

#define LINE_END "\r\n"

/* The rows of one slice. */
typedef struct {
    int64_t t, z;
    guint table; /* the first that has any: a shard's halo repeats its neighbour's rows */
    GString *rows;
} Slice;

static int compare_slices(const void *first, const void *second, G_GNUC_UNUSED void *data)
{
    const Slice *a = first, *b = second;
    return a->t != b->t ? (a->t > b->t) - (a->t < b->t) : (a->z > b->z) - (a->z < b->z);
}

static void free_slice(void *data)
{
    g_string_free(((Slice *)data)->rows, TRUE);
    g_free(data);
}

static int64_t cell(char **names, char **cells, const char *name)
{
    for (; *names && *cells; names++, cells++)
        if (g_str_equal(*names, name))
            return g_ascii_strtoll(*cells, NULL, 10);
    return 0;
}

static void add_rows(GTree *slices, const char *text, guint table)
{
    g_auto(GStrv) lines = g_strsplit(text, LINE_END, 0);
    if (!lines[0])
        return;
    g_auto(GStrv) names = g_strsplit(lines[0], ",", 0);
    for (char **line = lines + 1; *line && **line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", 0);
        Slice wanted = {cell(names, cells, "t"), cell(names, cells, "z"), table, NULL};
        Slice *slice = g_tree_lookup(slices, &wanted);
        if (!slice) {
            wanted.rows = g_string_new(NULL);
            slice = g_memdup2(&wanted, sizeof wanted);
            g_tree_insert(slices, slice, slice);
        }
        if (slice->table == table)
            g_string_append_printf(slice->rows, "%s" LINE_END, *line);
    }
}

char *sl_tables_join(const GPtrArray *tables)
{
    const char *first = tables->pdata[0];
    bool are_equal = true;
    for (guint i = 1; i < tables->len; i++)
        are_equal &= g_str_equal(first, tables->pdata[i]);
    if (are_equal) /* a fit's table is of the whole volume in every shard */
        return g_strdup(first);

    g_autoptr(GTree) slices = g_tree_new_full(compare_slices, NULL, free_slice, NULL);
    for (guint i = 0; i < tables->len; i++)
        add_rows(slices, tables->pdata[i], i);
    GString *csv = g_string_new_len(first, (gssize)strcspn(first, "\n") + 1);
    for (GTreeNode *node = g_tree_node_first(slices); node; node = g_tree_node_next(node))
        g_string_append(csv, ((const Slice *)g_tree_node_value(node))->rows->str);
    return g_string_free(csv, FALSE);
}
