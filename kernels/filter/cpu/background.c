#include "kernels/filter/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_block_means(SlDevice *device, const SlBlockMeans *job)
{
    SL_PARALLEL_FOR(device, 4)
    for (int row = 0; row < job->rows; row++)
        for (int column = 0; column < job->columns; column++)
            job->result[row * job->columns + column] = sl_block_mean(job, column, row);
    return SL_OK;
}

SlStatus sl_cpu_subtract_background(SlDevice *device, const SlSubtractBackground *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->height; y++) {
        const SlSubtractBackground own = *job; /* a copy that no store can alias */
        for (int x = 0; x < own.width; x++)
            own.result[y * own.width + x] = sl_less_background(&own, x, y);
    }
    return SL_OK;
}

SlStatus sl_cpu_local_contrast(SlDevice *device, const SlLocalContrast *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)
        for (int i = 0; i < sl_cpu_chunk_length(start, job->count); i++)
            job->result[start + i] = sl_local_contrast_at(job, start + i);
    return SL_OK;
}
