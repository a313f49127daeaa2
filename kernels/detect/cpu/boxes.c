#include "kernels/detect/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_normalize_matches(SlDevice *device, const SlNormalizeMatches *job)
{
    int rows = job->height - job->box_height + 1;
    SL_SCRATCH columns = {0};
    SL_TRY(sl_buffer_allocate(&columns, device, (int64_t)rows * job->width, sizeof(SlWindowSums)));
    SL_PARALLEL_FOR(device, 1)
    for (int top = 0; top < rows; top += SL_SLIDE_ROWS) {
        const SlNormalizeMatches own = *job; /* a copy that the stores cannot alias */
        for (int x = 0; x < own.width; x++)
            sl_slide_down(&own, x, top, columns.data);
        for (int y = top; y < sl_min(top + SL_SLIDE_ROWS, rows); y++)
            for (int left = 0; left <= own.width - own.box_width; left += SL_SLIDE_COLUMNS)
                sl_slide_across(&own, columns.data, left, y);
    }
    return SL_OK;
}

SlStatus sl_cpu_pool_rois(SlDevice *device, const SlPoolRois *job)
{
    SL_PARALLEL_FOR(device, 64)
    for (int64_t i = 0; i < sl_cell_count(job); i++) {
        double sum = 0, count = 0;
        sl_add_cell(job, i, 0, 1, &sum, &count);
        job->means[i] = count > 0 ? (float)(sum / count) : NAN;
    }
    return SL_OK;
}
