#include "kernels/filter/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SL_VECTORIZED static void take_residuals(const float *measured, float *blurred, int count,
                                         float background)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        blurred[i] = sl_blur_residual(measured[i], blurred[i], background);
}

SlStatus sl_cpu_blur_residual(SlDevice *device, const SlBlurResidual *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)
        take_residuals(job->measured + start, job->blurred + start,
                       sl_cpu_chunk_length(start, job->count), job->background);
    return SL_OK;
}

SL_VECTORIZED static void update_row(const SlBlurUpdate *job, int64_t index)
{
    int width = job->x.length, y = (int)(index % job->y.length);
    int channel = (int)(index / job->y.length % job->channels);
    int z = (int)(index / job->y.length / job->channels), first = 0, end = 0;
    float *row = job->estimate + index * width;
    if (sl_is_unfolded(job->z, z) && sl_is_unfolded(job->y, y)) {
        int64_t plane = (int64_t)(z + job->z.before) * job->channels + channel;
        int64_t start =
            (plane * sl_reach_length(job->y) + y + job->y.before) * sl_reach_length(job->x) +
            job->x.before;
        const float *corrections = job->corrections + start, *coverage = job->coverage + start;
        first = sl_min(job->x.before, width);
        end = sl_max(width - (job->x.taps - 1 - job->x.before), first);
#pragma omp simd
        for (int x = first; x < end; x++)
            row[x] = sl_blur_step(row[x], corrections[x], coverage[x]);
    }
    for (int i = 0; i < first + width - end; i++) {
        int x = i < first ? i : i - first + end;
        row[x] = sl_updated_sample(job, z, channel, y, x, row[x]);
    }
}

SlStatus sl_cpu_blur_update(SlDevice *device, const SlBlurUpdate *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int64_t row = 0; row < (int64_t)job->z.length * job->channels * job->y.length; row++)
        update_row(job, row);
    return SL_OK;
}
