#include "kernels/point/kernels.h"
#include "kernels/runtime/atomics.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void draw(SlPoisson job, uint64_t *negatives)
{
    int64_t i = (int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x;
    if (i >= job.count)
        return;
    if (job.source[i] < 0)
        sl_atomic_add(negatives, 1);
    job.result[i] = sl_poisson_at(&job, i);
}

} // namespace

SlStatus sl_cuda_poisson(SlDevice *device, const SlPoisson *job)
{
    SL_SCRATCH negatives = {};
    SL_TRY(sl_cuda_allocate_zeros(&negatives, device, 1, sizeof(uint64_t)));
    SL_TRY(sl_cuda_launch(device, draw, {sl_divide_up(job->count, SL_BLOCK_THREADS)}, *job,
                          (uint64_t *)negatives.data));
    return sl_device_copy(device, job->negatives, negatives.data, sizeof(uint64_t));
}
