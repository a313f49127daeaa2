#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

/* Rows of the result that share the widened rows of the source. */
#define BAND_ROWS 64

SL_VECTORIZED static void shrink_row(const SlResize *shared, int64_t row, float *columns)
{
    const SlResize job = *shared; /* a copy that the stores cannot alias */
    SlResizeTap down = job.rows[row % job.result_height];
    const float *source =
        sl_resize_plane(&job, row / job.result_height) + (int64_t)down.first * job.width;
    const float *merged = source;
    for (int y = 1; y < down.count; y++, merged = columns) {
        source += job.width;
#pragma omp simd
        for (int x = 0; x < job.width; x++)
            columns[x] = sl_merge_samples(merged[x], source[x], job.takes_greatest);
    }
    for (int x = 0; x < job.result_width; x++) {
        SlResizeTap across = job.columns[x];
        job.result[row * job.result_width + x] = sl_finish_merge(
            sl_merge_run(merged + across.first, 1, across.count, job.takes_greatest),
            across.count * down.count, job.takes_greatest);
    }
}

SlStatus sl_cpu_shrink(SlDevice *device, const SlResize *job)
{
    SL_SCRATCH columns = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&columns, device, job->width, sizeof(float)));
    SL_PARALLEL_FOR(device, 8)
    for (int64_t row = 0; row < (int64_t)job->result_slices * job->channels * job->result_height;
         row++)
        shrink_row(job, row, sl_cpu_own_part(&columns));
    return SL_OK;
}

/* The last even and the last odd row of a plane of the source, at the result's width. */
typedef struct {
    const float *plane;
    float *samples;
    int rows[2];
} Widened;

SL_INLINE const float *widen(const SlResize *job, Widened *widened, int row)
{
    float *samples = widened->samples + (int64_t)(row % 2) * job->result_width;
    for (int x = 0; widened->rows[row % 2] != row && x < job->result_width; x++)
        samples[x] = sl_blend_along(widened->plane + (int64_t)row * job->width, job->columns[x]);
    widened->rows[row % 2] = row;
    return samples;
}

SL_VECTORIZED static void enlarge_band(const SlResize *shared, int64_t plane, int top, void *memory)
{
    const SlResize job = *shared;
    Widened widened = {sl_resize_plane(&job, plane), memory, {-1, -1}};
    for (int y = top; y < sl_min(top + BAND_ROWS, job.result_height); y++) {
        SlResizeTap down = job.rows[y];
        const float *above = widen(&job, &widened, down.first);
        const float *below = widen(&job, &widened, down.first + (down.share > 0));
        float *result = job.result + (plane * job.result_height + y) * job.result_width;
        /* Vectorised, the blend may add 0, which changes a label that is a signalling NaN. */
        if (down.share == 0) {
            memcpy(result, above, (size_t)job.result_width * sizeof *result);
            continue;
        }
#pragma omp simd
        for (int x = 0; x < job.result_width; x++)
            result[x] = sl_blend_pair(above[x], below[x], down.share);
    }
}

SlStatus sl_cpu_enlarge(SlDevice *device, const SlResize *job)
{
    SL_SCRATCH widened = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&widened, device, job->result_width, 2 * sizeof(float)));
    int64_t bands = sl_divide_up(job->result_height, BAND_ROWS);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t piece = 0; piece < bands * job->result_slices * job->channels; piece++)
        enlarge_band(job, piece / bands, (int)(piece % bands) * BAND_ROWS,
                     sl_cpu_own_part(&widened));
    return SL_OK;
}
