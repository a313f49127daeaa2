#include "kernels/render/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

#define BAND_ROWS 16

SL_VECTORIZED static void render_band(const SlRender *job, const SlFootprint *columns, int top)
{
    SlFootprint previous = {-1, -1, 1};
    for (int y = top; y < sl_min(top + BAND_ROWS, job->result_height); y++) {
        uint32_t *result = job->result + (int64_t)y * job->result_width;
        SlFootprint rows = sl_render_rows(job, y);
        /* An enlarged picture repeats its rows and columns. */
        if (rows.first == previous.first && rows.end == previous.end) {
            memcpy(result, result - job->result_width, (size_t)job->result_width * sizeof *result);
            continue;
        }
        previous = rows;
        for (int x = 0; x < job->result_width; x++) {
            bool repeats = x > 0 && columns[x].first == columns[x - 1].first &&
                           columns[x].end == columns[x - 1].end;
            result[x] =
                repeats ? result[x - 1] : sl_render_pixel(job, job->palette, columns[x], rows);
        }
    }
    for (int y = top; job->valid && y < sl_min(top + BAND_ROWS, job->result_height); y++) {
        uint32_t *result = job->result + (int64_t)y * job->result_width;
        SlFootprint rows = sl_render_rows(job, y);
        for (int x = SL_HATCH_PERIOD - 1 - (y + SL_HATCH_PERIOD - 1) % SL_HATCH_PERIOD;
             x < job->result_width; x += SL_HATCH_PERIOD)
            result[x] = sl_render_hatch(job, result[x], columns[x], rows, x, y);
    }
}

SlStatus sl_cpu_render(SlDevice *device, const SlRender *job)
{
    SL_SCRATCH footprints = {0};
    SL_TRY(sl_buffer_allocate(&footprints, device, job->result_width, sizeof(SlFootprint)));
    SlFootprint *columns = footprints.data;
    for (int x = 0; x < job->result_width; x++)
        columns[x] = sl_render_columns(job, x);
    SL_PARALLEL_FOR(device, 1)
    for (int top = 0; top < job->result_height; top += BAND_ROWS)
        render_band(job, columns, top);
    return SL_OK;
}
