#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

/* A block takes a row. */
__global__ void resample_line(SlResampleViews job)
{
    int64_t line = blockIdx.x;
    for (int x = threadIdx.x; x < job.width; x += SL_BLOCK_THREADS)
        job.result[line * job.width + x] = sl_resample_view(&job, line, x);
}

} // namespace

SlStatus sl_cuda_resample_views(SlDevice *device, const SlResampleViews *job)
{
    return sl_cuda_launch(device, resample_line, {job->views * job->channels * job->result_rows},
                          *job);
}
