#include "kernels/runtime/cuda/cuda.cuh"

static __global__ void sum_rows(const double *partial, int64_t count, double *sums)
{
    double sum = 0;
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < count; i += SL_BLOCK_THREADS)
        sum += partial[blockIdx.x * count + i];
    sum = sl_block_sum(sum);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

SlStatus sl_cuda_sum_rows(SlDevice *device, const double *partial, int rows, int64_t count,
                          double *sums)
{
    SL_SCRATCH totals = {};
    SL_TRY(sl_buffer_allocate(&totals, device, rows, sizeof(double)));
    SL_TRY(sl_cuda_launch(device, sum_rows, {rows}, partial, count, (double *)totals.data));
    return sl_device_copy(device, sums, totals.data, rows * sizeof(double));
}
