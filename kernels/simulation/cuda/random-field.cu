#include "kernels/runtime/cuda/fft.cuh"
#include "kernels/simulation/kernels.h"

namespace
{

/* A block takes a row, in this kernel and the next three. */
__global__ void design_gains(SlFieldGains job)
{
    for (int u = threadIdx.x; u <= job.side / 2; u += SL_BLOCK_THREADS)
        sl_field_gains_at(&job, u, blockIdx.x);
}

__global__ void load_square(SlFilterField job, float *square)
{
    float *row = square + (int64_t)blockIdx.x * job.side;
#pragma unroll 4
    for (int x = threadIdx.x; x < job.side; x += SL_BLOCK_THREADS)
        row[x] = sl_field_sample(&job, x, blockIdx.x);
}

__global__ void store_slice(SlFilterField job, const float *square, double *products)
{
    const float *row = square + (int64_t)blockIdx.x * job.side;
    double product = 0;
#pragma unroll 4
    for (int x = threadIdx.x; x < job.size; x += SL_BLOCK_THREADS)
        product += sl_field_store(&job, x, blockIdx.x, row[x]);
    product = sl_block_sum(product);
    if (threadIdx.x == 0)
        products[blockIdx.x] = product;
}

__global__ void perturb_data(SlPerturbData job)
{
    float *row = job.result + (int64_t)blockIdx.x * job.bins;
    for (int bin = threadIdx.x; bin < job.bins; bin += SL_BLOCK_THREADS)
        row[bin] = sl_perturb_datum(&job, blockIdx.x, bin);
}

__global__ void apply_gains(float2 *half, const float *gains, int64_t count)
{
    sl_map(count, half,
           [&](int64_t i) { return make_float2(half[i].x * gains[i], half[i].y * gains[i]); });
}

__global__ void add_scaled(SlAddScaled job)
{
    sl_map(job.count, job.result,
           [&](int64_t i) { return (job.first ? job.first[i] : 0) + job.factor * job.second[i]; });
}

__global__ void add_squares(SlAddSquares job)
{
    SL_FOR_EACH (i, job.count) {
        float sum = job.squares[i] += job.values[i] * job.values[i];
        job.root[i] = job.scale * sqrtf(sum);
    }
}

} // namespace

SlStatus sl_cuda_field_gains(SlDevice *device, const SlFieldGains *job)
{
    return sl_cuda_launch(device, design_gains, {job->side}, *job);
}

SlStatus sl_cuda_filter_field(SlDevice *device, const SlFilterField *job)
{
    int64_t frequencies = sl_field_frequencies(job->side);
    SlFftShape shape = {job->side, job->side, 1};
    SL_SCRATCH square = {};
    SL_SCRATCH half = {};
    SL_SCRATCH products = {};
    SL_TRY(sl_buffer_allocate(&square, device, (int64_t)job->side * job->side, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&half, device, frequencies, sizeof(float2)));
    SL_TRY(sl_buffer_allocate(&products, device, job->size, sizeof(double)));
    auto *samples = (float *)square.data;
    auto *spectrum = (float2 *)half.data;
    SL_TRY(sl_cuda_launch(device, load_square, {job->side}, *job, samples));
    SL_TRY(sl_cuda_real_fft(device, shape, samples, spectrum));
    SL_TRY(sl_cuda_launch(device, apply_gains, sl_grid_for_each(frequencies), spectrum, job->gains,
                          frequencies));
    SL_TRY(sl_cuda_inverse_real_fft(device, shape, spectrum, samples));
    SL_TRY(
        sl_cuda_launch(device, store_slice, {job->size}, *job, samples, (double *)products.data));
    if (!job->product)
        return SL_OK;
    double product;
    SL_TRY(sl_cuda_sum_rows(device, (const double *)products.data, 1, job->size, &product));
    *job->product += product;
    return SL_OK;
}

SlStatus sl_cuda_perturb_data(SlDevice *device, const SlPerturbData *job)
{
    return sl_cuda_launch(device, perturb_data, {job->rows}, *job);
}

SlStatus sl_cuda_add_scaled(SlDevice *device, const SlAddScaled *job)
{
    return sl_cuda_launch(device, add_scaled, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_add_squares(SlDevice *device, const SlAddSquares *job)
{
    return sl_cuda_launch(device, add_squares, sl_grid_for_each(job->count), *job);
}
