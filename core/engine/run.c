/* Conveniences for operations. The calls that evaluate are in the engine. */
#include "core/engine/run.h"
#include "kernels/point/kernels.h"

SlRegion sl_region_pointwise(G_GNUC_UNUSED const SlNode *node, SlBox wanted)
{
    return (SlRegion){wanted, wanted, wanted};
}

SlRegion sl_region_planes(const SlNode *node, SlBox wanted)
{
    SlBox input = {wanted.t, wanted.z, {0, node->input->info.shape.y}};
    SlBox output = {wanted.t, wanted.z, {0, node->info.shape.y}};
    return (SlRegion){input, output, output};
}

SlRegion sl_region_halo(const SlNode *node, SlBox wanted, int64_t reach_z, int64_t reach_y)
{
    SlBox grown = {wanted.t, sl_span_grow(wanted.z, reach_z, reach_z, node->info.shape.z),
                   sl_span_grow(wanted.y, reach_y, reach_y, node->info.shape.y)};
    return (SlRegion){grown, grown, wanted};
}

SlBox sl_input_aligned(G_GNUC_UNUSED const SlNode *node, SlShape shape, SlRegion region)
{
    SlBox box = region.input;
    return (SlBox){box.t % shape.t, shape.z == 1 ? (SlSpan){0, 1} : box.z, box.y};
}

SlBox sl_input_whole(G_GNUC_UNUSED const SlNode *node, SlShape shape, G_GNUC_UNUSED SlRegion region)
{
    return sl_box_whole(shape, 0);
}

static SlTable *begin_table(SlRun *run, const SlColumn *columns, int count, bool is_by_slices)
{
    SlShape shape = run->node->info.shape;
    g_autofree SlColumn *all = g_new(SlColumn, count + 2);
    memcpy(all, columns, (size_t)count * sizeof *all);
    if (is_by_slices && shape.z > 1)
        all[count++] = (SlColumn){"z", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_Z};
    if (!run->is_fitting && shape.t > 1)
        all[count++] = (SlColumn){"t", SL_CELL_INTEGER, .role = SL_COLUMN_T};
    SlTableScope scope = run->is_fitting ? SL_SCOPE_DATA_SET : SL_SCOPE_SLICE;
    SlTable *table = run->findings->results.table = sl_table_new_typed(scope, all, count);
    table->value_unit = g_intern_string(run->node->input->info.unit);
    return table;
}

SlTable *sl_run_begin_table(SlRun *run, const SlColumn *columns, int count)
{
    return begin_table(run, columns, count, !run->is_fitting);
}

SlTable *sl_run_begin_volume_table(SlRun *run, const SlColumn *columns, int count)
{
    return begin_table(run, columns, count, false);
}

SlStatus sl_run_add_rows(SlRun *run, int64_t z, int64_t rows, int count, double **cells)
{
    SlTable *table = run->findings->results.table;
    SL_TRY(sl_table_add_rows(table, rows, cells));
    for (int column = count; column < table->columns; column++) {
        int64_t place = table->schema[column].role == SL_COLUMN_Z ? z : run->region.output.t;
        for (int64_t row = 0; row < rows; row++)
            (*cells)[row * table->columns + column] = (double)place;
    }
    return SL_OK;
}

SlStatus sl_run_add_row(SlRun *run, int64_t z, const double *cells, int count)
{
    double *row;
    SL_TRY(sl_run_add_rows(run, z, 1, count, &row));
    memcpy(row, cells, (size_t)count * sizeof *cells);
    return SL_OK;
}

void sl_run_hint(SlRun *run, const char *key, double value, double slider_min, double slider_max)
{
    sl_findings_add_hint(run->findings, (SlHint){key, {value, 0}, slider_min, slider_max});
}

SlStatus sl_run_find_range(SlRun *run, const float *values, int64_t count, SlRange *range)
{
    return SL_KERNEL(run, find_range, &(SlFindRange){values, count, 1, count, range});
}

SlStatus sl_run_bring_to_host(SlRun *run, const void **words, int64_t count, SlBuffer *copy)
{
    if (!run->device->is_cuda || !*words)
        return SL_OK;
    SL_TRY(sl_buffer_allocate(copy, sl_run_host(run), count, sizeof(uint32_t)));
    SL_TRY(sl_device_copy(run->device, copy->data, *words, copy->bytes));
    *words = copy->data;
    return SL_OK;
}
