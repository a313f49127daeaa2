#include "kernels/point/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

constexpr int BAND_ROWS = 64;

/* A block takes a row. With no gains, they are all 1. */
__global__ void balance_rows(SlBalance job, const double *column_gains, double *row_gains)
{
    const float *row = job.source + (int64_t)blockIdx.x * job.width;
    double sum = 0;
#pragma unroll 8
    for (int x = threadIdx.x; x < job.width; x += SL_BLOCK_THREADS)
        sum += sl_balance_term(row[x], column_gains ? column_gains[x] : 1);
    sum = sl_block_sum(sum);
    if (threadIdx.x == 0)
        row_gains[blockIdx.x] = sl_balance_gain(sum);
}

__global__ void sum_bands(SlBalance job, SlTiles tiles, const double *row_gains, double *sums)
{
    SlTiles::Place place = tiles.place();
    int x = place.left + threadIdx.x, bottom = min(place.top + BAND_ROWS, job.height);
    if (x >= job.width)
        return;
    double sum = 0;
#pragma unroll 8
    for (int y = place.top; y < bottom; y++)
        sum += sl_balance_term(job.source[y * job.width + x], row_gains[y]);
    sums[place.top / BAND_ROWS * job.width + x] = sum;
}

__global__ void balance_columns(int width, int bands, const double *sums, double *column_gains)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= width)
        return;
    double sum = 0;
#pragma unroll 16
    for (int band = 0; band < bands; band++)
        sum += sums[band * width + x];
    column_gains[x] = sl_balance_gain(sum);
}

__global__ void apply_gains(SlBalance job, SlPatches patches, const double *row_gains,
                            const double *column_gains)
{
    patches.fill(job.result, job.width, [&](int x, int y) {
        double gain = (job.passes > 0 ? row_gains[y] : 1) * (column_gains ? column_gains[x] : 1);
        return (float)(job.source[y * job.width + x] * gain);
    });
}

} // namespace

SlStatus sl_cuda_balance(SlDevice *device, const SlBalance *job)
{
    SlTiles tiles = SlTiles::cover(job->width, job->height, SL_BLOCK_THREADS, BAND_ROWS);
    SL_SCRATCH numbers = {};
    SL_TRY(sl_buffer_allocate(
        &numbers, device, job->height + (tiles.down + int64_t{1}) * job->width, sizeof(double)));
    double *row_gains = (double *)numbers.data, *gains = row_gains + job->height;
    double *sums = gains + job->width;
    const double *column_gains = nullptr;
    for (int pass = 0; pass < job->passes; pass += 2) {
        SL_TRY(sl_cuda_launch(device, balance_rows, {job->height}, *job, column_gains, row_gains));
        if (pass + 1 == job->passes)
            break;
        SL_TRY(sl_cuda_launch(device, sum_bands, {tiles.count()}, *job, tiles, row_gains, sums));
        SL_TRY(sl_cuda_launch(device, balance_columns, {sl_divide_up(job->width, SL_WARP), SL_WARP},
                              job->width, (int)tiles.down, sums, gains));
        column_gains = gains;
    }
    SlPatches patches(job->width, job->height);
    SL_TRY(sl_cuda_launch(device, apply_gains, patches.grid(), *job, patches, row_gains,
                          column_gains));
    return sl_cuda_pace(device);
}
