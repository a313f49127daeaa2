#include "core/ops/measure/object-table.h"

#include "core/ops/measure/object-accumulator.h"
#include "kernels/measure/kernels.h"

extern const SlOp sl_op_measure;

const SlNode *sl_find_object_list(const SlNode *labels)
{
    while (labels->op && !labels->op->lists_objects && labels->passes_image)
        labels = labels->input;
    return labels->op && labels->op->lists_objects && !labels->op->hooks.color_key ? labels : NULL;
}

bool sl_node_open_objects(SlNode *node, GError **error)
{
    const SlNode *list = sl_find_object_list(node->input);
    if (!list) {
        SlNode *measure = sl_node_new_helper(node, &sl_op_measure, NULL, node->input);
        static const SlObjectDetail centroids = SL_DETAIL_BASIC;
        if (node->op->gives == SL_KIND_LABELS) /* such a step lists no columns */
            measure->prepared = &centroids;
        if (!sl_node_prepare_helper(measure, error))
            return false;
        list = measure;
        node->input = measure->input;
        node->info = measure->info;
    }
    sl_node_use_upstream(node, "objects", list);
    return true;
}

bool sl_node_prepare_object_map(SlNode *node, GError **error)
{
    if (node->input->info.kind == SL_KIND_CLASSES)
        return sl_fail(error, SL_ERROR_DATA,
                       _("classes are no objects yet; put label first, as with label class=1"));
    node->reads_labels = true;
    node->is_zero_outside = true;
    if (!sl_node_open_objects(node, error))
        return false;
    node->info.kind = SL_KIND_LABELS;
    return true;
}

SlStatus sl_run_fetch_objects(SlRun *run, SlTable **table)
{
    return sl_run_fetch_fitted_table(run, sl_node_input(run->node, "objects"), table);
}

static int64_t count_rows_before(const SlTable *table, int column, int64_t t)
{
    int64_t low = 0, high = table->rows;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (sl_table_row(table, middle)[column] < (double)t)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

SlSpan sl_rows_of_time(const SlTable *table, int64_t t)
{
    int column = sl_table_find_role(table, SL_COLUMN_T);
    if (column < 0)
        return (SlSpan){0, table->rows};
    int64_t first = count_rows_before(table, column, t);
    return (SlSpan){first, count_rows_before(table, column, t + 1) - first};
}

SlStatus sl_run_find_column(SlRun *run, const SlTable *table, const char *key, const char *name,
                            int *column)
{
    *column = sl_table_find(table, name);
    if (*column >= 0)
        return SL_OK;
    g_autofree char *computed = g_strjoinv(" ", table->names);
    g_autoptr(GString) names = g_string_new(computed);
    if (table->deferred)
        g_string_append_printf(names, " %s", table->deferred);
    g_string_replace(names, " ", ", ", 0);
    return sl_run_fail(run, _("%s: there is no column '%s'; there are %s"), key, name, names->str);
}

SlStatus sl_run_map_objects(SlRun *run, const SlLabelPair *pairs, int64_t count)
{
    SL_SCRATCH on_device = {0};
    if (count > 0)
        SL_TRY(sl_buffer_upload(&on_device, run->device, pairs, count, sizeof *pairs));
    SlMapLabels job = {(const uint32_t *)run->input, run->output,
                       sl_box_samples(run->region.output, run->node->info.shape), on_device.data,
                       count};
    return SL_KERNEL(run, map_labels, &job);
}
