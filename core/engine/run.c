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

void sl_run_begin_table(SlRun *run, const char *const *names)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)names);
    if (run->node->info.shape.z > 1)
        g_strv_builder_add(builder, "z");
    if (run->node->info.shape.t > 1)
        g_strv_builder_add(builder, "t");
    g_auto(GStrv) all = g_strv_builder_end(builder);
    run->findings->table = sl_table_new((const char *const *)all);
}

double *sl_run_add_rows(SlRun *run, int64_t z, int64_t rows, int count)
{
    int columns = run->findings->table->columns;
    double *cells = sl_table_add_rows(run->findings->table, rows);
    for (int column = count; column < columns; column++) {
        bool is_z = column == count && run->node->info.shape.z > 1;
        for (int64_t row = 0; row < rows; row++)
            cells[row * columns + column] = (double)(is_z ? z : run->region.output.t);
    }
    return cells;
}

void sl_run_add_row(SlRun *run, int64_t z, const double *cells, int count)
{
    memcpy(sl_run_add_rows(run, z, 1, count), cells, (size_t)count * sizeof *cells);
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
