#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void tabulate(SlPolar job, double *distances, SlDirection *directions)
{
    int i = blockIdx.x * SL_BLOCK_THREADS + threadIdx.x;
    if (i < job.radii)
        distances[i] = sl_polar_distance(&job, i);
    if (i < job.angles)
        directions[i] = sl_polar_direction(&job, i);
}

__global__ void warp(SlPolar job, SlPatches patches, const double *distances,
                     const SlDirection *directions)
{
    const float *source = job.source + patches.tiles.place().plane * job.width * job.height;
    patches.fill(job.result, job.radii, [&](int x, int y) {
        return sl_polar_sample(&job, source, distances[x], directions[y]);
    });
}

__global__ void unwarp(SlPolar job, SlPatches patches, float column_scale, float row_scale)
{
    const float *source = job.source + patches.tiles.place().plane * job.radii * job.angles;
    patches.fill(job.result, job.width, [&](int x, int y) {
        float from_x = (float)(x - job.center_x), from_y = (float)(y - job.center_y);
        float distance = sqrtf(from_x * from_x + from_y * from_y);
        if (distance > (float)job.radius)
            return 0.0F;
        float column = column_scale * (job.is_logarithmic ? logf(sl_maxf(distance, 1)) : distance);
        return sl_unwarp_at(&job, source, column, atan2f(from_y, from_x) * row_scale);
    });
}

} // namespace

SlStatus sl_cuda_warp_polar(SlDevice *device, const SlPolar *job)
{
    SL_SCRATCH tables = {};
    SL_TRY(sl_buffer_allocate(&tables, device, 2 * job->angles + job->radii, sizeof(double)));
    auto *directions = (SlDirection *)tables.data;
    auto *distances = (double *)(directions + job->angles);
    SL_TRY(sl_cuda_launch(device, tabulate,
                          {sl_divide_up(sl_max(job->radii, job->angles), SL_BLOCK_THREADS)}, *job,
                          distances, directions));
    SlPatches patches(job->radii, job->angles);
    return sl_cuda_launch(device, warp, patches.grid(job->planes), *job, patches, distances,
                          directions);
}

SlStatus sl_cuda_unwarp_polar(SlDevice *device, const SlPolar *job)
{
    SlPatches patches(job->width, job->height);
    return sl_cuda_launch(device, unwarp, patches.grid(job->planes), *job, patches,
                          sl_polar_column_scale(job), (float)(job->angles / (2 * SL_PI)));
}
