#include "kernels/filter/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void split(SlSplitFinite job)
{
    SL_FOR_EACH (i, job.count)
        sl_split_sample(&job, i);
}

__global__ void divide(SlDivideByWeights job)
{
    sl_map(job.count, job.result, [&](int64_t i) { return sl_weighted_mean_at(&job, i); });
}

} // namespace

SlStatus sl_cuda_split_finite(SlDevice *device, const SlSplitFinite *job)
{
    return sl_cuda_launch(device, split, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_divide_by_weights(SlDevice *device, const SlDivideByWeights *job)
{
    return sl_cuda_launch(device, divide, sl_grid_for_each(job->count), *job);
}
