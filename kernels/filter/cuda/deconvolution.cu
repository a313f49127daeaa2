#include "kernels/filter/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void take_residuals(SlBlurResidual job)
{
    sl_map(job.count, job.blurred, [&](int64_t i) {
        return sl_blur_residual(job.measured[i], job.blurred[i], job.background);
    });
}

/* A block takes a few rows. Its loads come first, though those near the borders go unused. */
__global__ void update_estimate(const __grid_constant__ SlBlurUpdate job, SlTiles tiles)
{
    SlTiles::Place place = tiles.place();
    int x = place.left + threadIdx.x, width = job.x.length, rows = job.y.length - place.top;
    int z = (unsigned)place.plane / job.channels, channel = (unsigned)place.plane % job.channels;
    if (x >= width)
        return;
    int64_t pitch = sl_reach_length(job.x),
            plane = place.plane + (int64_t)job.z.before * job.channels;
    int64_t start =
        (plane * sl_reach_length(job.y) + place.top + job.y.before) * pitch + x + job.x.before;
    float *estimate = job.estimate + (place.plane * job.y.length + place.top) * width + x;
    float values[SL_ITEMS_PER_THREAD], updated[SL_ITEMS_PER_THREAD];
#pragma unroll
    for (int i = 0; i < SL_ITEMS_PER_THREAD; i++) {
        int y = min(i, rows - 1);
        values[i] = estimate[y * width];
        updated[i] = sl_blur_step(values[i], job.corrections[start + y * pitch],
                                  job.coverage[start + y * pitch]);
    }
    bool is_clear = sl_is_unfolded(job.x, x) && sl_is_unfolded(job.z, z);
#pragma unroll
    for (int i = 0; i < SL_ITEMS_PER_THREAD; i++)
        if (i < rows)
            estimate[i * width] =
                is_clear && sl_is_unfolded(job.y, place.top + i)
                    ? updated[i]
                    : sl_updated_sample(&job, z, channel, place.top + i, x, values[i]);
}

} // namespace

SlStatus sl_cuda_blur_residual(SlDevice *device, const SlBlurResidual *job)
{
    return sl_cuda_launch(device, take_residuals, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_blur_update(SlDevice *device, const SlBlurUpdate *job)
{
    SlTiles tiles =
        SlTiles::cover(job->x.length, job->y.length, SL_BLOCK_THREADS, SL_ITEMS_PER_THREAD);
    return sl_cuda_launch(device, update_estimate,
                          {tiles.count((int64_t)job->z.length * job->channels)}, *job, tiles);
}
