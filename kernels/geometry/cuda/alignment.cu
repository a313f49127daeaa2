#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    sum_points(const __grid_constant__ SlAlignmentSums job, double *partial)
{
    double sums[SL_ALIGNMENT_SUMS] = {};
    SL_FOR_EACH (point, job.points)
        sl_add_alignment_point(&job, point, sums);
#pragma unroll
    for (int i = 0; i < SL_ALIGNMENT_SUMS; i++) {
        double sum = sl_block_sum(sums[i]);
        if (threadIdx.x == 0)
            partial[(int64_t)i * gridDim.x + blockIdx.x] = sum;
    }
}

} // namespace

SlStatus sl_cuda_alignment_sums(SlDevice *device, const SlAlignmentSums *job)
{
    SlGrid grid = sl_grid_for_each(job->points);
    SL_SCRATCH partial = {};
    SL_TRY(sl_buffer_allocate(&partial, device, SL_ALIGNMENT_SUMS * grid.blocks, sizeof(double)));
    SL_TRY(sl_cuda_launch(device, sum_points, grid, *job, (double *)partial.data));
    return sl_cuda_sum_rows(device, (double *)partial.data, SL_ALIGNMENT_SUMS, grid.blocks,
                            job->sums);
}
