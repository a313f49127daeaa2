#include "kernels/filter/kernels.h"
#include "kernels/runtime/cuda/voxels.cuh"

namespace
{

__global__ void block_means(SlBlockMeans job)
{
    if (int64_t i = sl_thread_index(); i < (int64_t)job.columns * job.rows)
        job.result[i] = sl_block_mean(&job, (int)(i % job.columns), (int)(i / job.columns));
}

__global__ void subtract_background(SlSubtractBackground job, SlPatches patches)
{
    patches.fill(job.result, job.width,
                 [&](int x, int y) { return sl_less_background(&job, x, y); });
}

__global__ void local_contrast(SlLocalContrast job)
{
    sl_map(job.count, job.result, [&](int64_t i) { return sl_local_contrast_at(&job, i); });
}

} // namespace

SlStatus sl_cuda_block_means(SlDevice *device, const SlBlockMeans *job)
{
    return sl_cuda_launch(device, block_means,
                          sl_grid_of_threads((int64_t)job->columns * job->rows), *job);
}

SlStatus sl_cuda_subtract_background(SlDevice *device, const SlSubtractBackground *job)
{
    SlPatches patches(job->width, job->height);
    return sl_cuda_launch(device, subtract_background, patches.grid(), *job, patches);
}

SlStatus sl_cuda_local_contrast(SlDevice *device, const SlLocalContrast *job)
{
    return sl_cuda_launch(device, local_contrast, sl_grid_for_each(job->count), *job);
}
