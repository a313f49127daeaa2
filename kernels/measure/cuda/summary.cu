#include "kernels/measure/kernels.h"
#include "kernels/runtime/cuda/voxels.cuh"

#include <memory>
#include <new>

namespace
{

/* A block keeps a piece of a slice in registers, for a second look once its mean is known. */
constexpr int LOADS = 16, PIECE = LOADS * SL_BLOCK_THREADS;
/* The four counts of a piece travel in one word. */
constexpr int COUNT_BITS = 16;
static_assert(PIECE < 1 << COUNT_BITS);

__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    summarize(SlSummarize job, unsigned per_slice, SlSummary *parts)
{
    __shared__ double mean;
    int64_t z = blockIdx.x / per_slice;
    int start = blockIdx.x % per_slice * PIECE + threadIdx.x;
    int pixels = sl_extent_pixels(job.voxels.extent);
    double values[LOADS], sum = 0, low = INFINITY, high = -INFINITY;
#pragma unroll
    for (int i = 0; i < LOADS; i++)
        values[i] = sl_voxel_value(&job.voxels, z, min(start + i * SL_BLOCK_THREADS, pixels - 1));
    unsigned counted = 0;
    unsigned long long of_class = 0, fractional = 0, not_finite = 0;
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
        int pixel = start + i * SL_BLOCK_THREADS;
        if (pixel >= pixels || !sl_voxel_is_inside(&job.voxels, z, pixel))
            continue;
        if (!isfinite(values[i])) {
            not_finite++;
            continue;
        }
        counted |= 1U << i;
        sum += values[i];
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
        of_class += sl_is_of_class(values[i], job.counted_class);
        fractional += values[i] != floor(values[i]);
    }
    unsigned long long counts =
        sl_block_sum(__popc(counted) | of_class << COUNT_BITS | fractional << 2 * COUNT_BITS |
                     not_finite << 3 * COUNT_BITS);
    auto count = [=](int i) { return (int64_t)(counts >> i * COUNT_BITS) & 0xffff; };
    sum = sl_block_sum(sum);
    low = sl_block_reduce(low, [](double a, double b) { return fmin(a, b); });
    high = sl_block_reduce(high, [](double a, double b) { return fmax(a, b); });
    if (threadIdx.x == 0)
        mean = sum / (double)count(0);
    __syncthreads();
    double squares = 0;
#pragma unroll
    for (int i = 0; i < LOADS; i++)
        if (counted >> i & 1)
            squares += (values[i] - mean) * (values[i] - mean);
    squares = sl_block_sum(squares);
    if (threadIdx.x == 0)
        parts[blockIdx.x] = {count(0), count(1), count(2), count(3), sum, squares, low, high};
}

constexpr int HISTOGRAM_PIECE = 64 * SL_BLOCK_THREADS;
static_assert(SL_HISTOGRAM_BINS == SL_BLOCK_THREADS);

__global__ void count_bins(SlVoxels voxels, unsigned per_slice, const float *all_edges,
                           float density, uint64_t *totals)
{
    __shared__ float edges[SL_HISTOGRAM_BINS + 1];
    __shared__ unsigned counts[SL_HISTOGRAM_BINS];
    for (int i = threadIdx.x; i <= SL_HISTOGRAM_BINS; i += SL_BLOCK_THREADS)
        edges[i] = all_edges[i];
    counts[threadIdx.x] = 0;
    __syncthreads();
    int start = blockIdx.x % per_slice * HISTOGRAM_PIECE;
    int end = min(start + HISTOGRAM_PIECE, sl_extent_pixels(voxels.extent));
    for (int pixel = start + threadIdx.x; pixel < end; pixel += SL_BLOCK_THREADS)
        if (int bin = sl_voxel_bin(&voxels, blockIdx.x / per_slice, pixel, edges, density);
            bin >= 0)
            atomicAdd(&counts[bin], 1);
    __syncthreads();
    if (counts[threadIdx.x] > 0)
        sl_atomic_add(&totals[threadIdx.x], counts[threadIdx.x]);
}

__global__ void apply_threshold(SlApplyThreshold job, SlRowPieces pieces)
{
    pieces.fill(job.result, [&](int64_t z, int pixel) { return sl_threshold_at(&job, z, pixel); });
}

} // namespace

SlStatus sl_cuda_summarize_slices(SlDevice *device, const SlSummarize *job)
{
    int64_t per_slice = sl_divide_up(sl_extent_pixels(job->voxels.extent), PIECE);
    int64_t pieces = per_slice * job->voxels.extent.depth;
    SL_SCRATCH parts = {};
    SL_TRY(sl_buffer_allocate(&parts, device, pieces, sizeof(SlSummary)));
    SL_TRY(sl_cuda_launch(device, summarize, {pieces}, *job, (unsigned)per_slice,
                          (SlSummary *)parts.data));
    std::unique_ptr<SlSummary[]> on_host(new (std::nothrow) SlSummary[pieces]);
    if (!on_host)
        return SL_OUT_OF_MEMORY;
    SL_TRY(sl_device_copy(device, on_host.get(), parts.data, parts.bytes));
    sl_summary_gather(job, on_host.get(), per_slice);
    return SL_OK;
}

SlStatus sl_cuda_count_bins(SlDevice *device, const SlCountBins *job)
{
    int64_t per_slice = sl_divide_up(sl_extent_pixels(job->voxels.extent), HISTOGRAM_PIECE);
    SL_SCRATCH edges = {};
    SL_SCRATCH totals = {};
    SL_TRY(sl_buffer_upload(&edges, device, job->edges, SL_HISTOGRAM_BINS + 1, sizeof(float)));
    SL_TRY(sl_buffer_upload(&totals, device, job->counts, SL_HISTOGRAM_BINS, sizeof(int64_t)));
    SL_TRY(sl_cuda_launch(device, count_bins, {per_slice * job->voxels.extent.depth}, job->voxels,
                          (unsigned)per_slice, (const float *)edges.data,
                          sl_bin_density(job->edges), (uint64_t *)totals.data));
    return sl_device_copy(device, job->counts, totals.data, totals.bytes);
}

SlStatus sl_cuda_apply_threshold(SlDevice *device, const SlApplyThreshold *job)
{
    SlRowPieces pieces(job->voxels.extent);
    return sl_cuda_launch(device, apply_threshold, pieces.grid(), *job, pieces);
}
