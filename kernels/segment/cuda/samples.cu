#include "kernels/runtime/atomics.h"
#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/segment/kernels.h"

namespace
{

__global__ void gather(const __grid_constant__ SlGatherSamples job)
{
    int64_t index = (int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x;
    if (index < job.count)
        sl_gather_sample(&job, index);
}

__global__ void collect(const __grid_constant__ SlCollectRare job)
{
    SL_FOR_EACH (pixel, job.plane.width * job.plane.height) {
        if (!sl_is_rare_pixel(&job, (int)pixel) || SL_ATOMIC_LOAD(job.count) > job.capacity)
            continue;
        if (uint32_t place = atomicAdd(job.count, 1); place < job.capacity)
            sl_store_rare_pixel(&job, (int)pixel, place);
    }
}

__global__ void sift(const __grid_constant__ SlSiftSamples job)
{
    SL_FOR_EACH (index, job.count)
        sl_sift_sample(&job, index);
}

} // namespace

SlStatus sl_cuda_gather_samples(SlDevice *device, const SlGatherSamples *job)
{
    return sl_cuda_launch(device, gather, {sl_divide_up(job->count, SL_BLOCK_THREADS)}, *job);
}

SlStatus sl_cuda_collect_rare(SlDevice *device, const SlCollectRare *job)
{
    int pixels = job->plane.width * job->plane.height;
    return sl_cuda_launch(device, collect, sl_grid_for_each(pixels), *job);
}

SlStatus sl_cuda_sift_samples(SlDevice *device, const SlSiftSamples *job)
{
    return sl_cuda_launch(device, sift, sl_grid_for_each(job->count), *job);
}
