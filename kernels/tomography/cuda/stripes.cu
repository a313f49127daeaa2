#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

using Count = unsigned long long;

/* A block takes one row of one sinogram. The thread at the start of a gap fills all of it. */
__global__ void fill_gaps(SlFillGaps job, SlGapCounts *counts)
{
    SlSinogramShape shape = job.shape;
    int column = blockIdx.x % shape.sinograms * shape.bins;
    int64_t start = blockIdx.x / shape.sinograms * shape.stride + column;
    const float *__restrict__ row = job.source + start;
    const uint8_t *is_dead = job.is_dead ? job.is_dead + column : nullptr;
    for (int bin = threadIdx.x; bin < shape.bins; bin += SL_BLOCK_THREADS) {
        if (!sl_is_gap(row, is_dead, bin)) {
            job.result[start + bin] = row[bin];
        } else if (bin == 0 || !sl_is_gap(row, is_dead, bin - 1)) {
            int length = sl_fill_gap(row, is_dead, shape.bins, bin, job.result + start);
            if (counts && length < shape.bins)
                atomicAdd((Count *)&counts->filled, length);
            else if (counts)
                atomicAdd((Count *)&counts->empty_rows, 1);
        }
    }
}

/* A block takes a sector's width of columns, so that one sinogram is enough to fill the GPU. */
constexpr int ROUGH_COLUMNS = 8, ROUGH_THREADS = 512, ROUGH_ROWS = ROUGH_THREADS / ROUGH_COLUMNS;

__global__ void __launch_bounds__(ROUGH_THREADS) sum_roughness(SlColumnRoughness job)
{
    __shared__ double partial[ROUGH_THREADS];
    int column = blockIdx.x * ROUGH_COLUMNS + threadIdx.x % ROUGH_COLUMNS;
    int angles = column < sl_column_count(job.shape) ? job.shape.angles : 0;
    double sum = 0;
    for (int angle = threadIdx.x / ROUGH_COLUMNS; angle < angles; angle += ROUGH_ROWS) {
        int64_t offsets[SL_ROUGHNESS_ANGLES];
        sl_roughness_offsets(job.shape, angle, offsets);
        sum += sl_roughness_term(job.source + column, offsets);
    }
    partial[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= ROUGH_COLUMNS || angles == 0)
        return;
    for (int row = 1; row < ROUGH_ROWS; row++)
        sum += partial[row * ROUGH_COLUMNS + threadIdx.x];
    job.sums[column] = sum / SL_ROUGHNESS_ANGLES;
}

/* A block is one warp, with a rank for each lane. It slides over the tile's columns, after it has
 * filled its windows with those before them. */
__global__ void __launch_bounds__(SL_WARP) slide_medians(SlMedianOfColumns job, SlTiles tiles)
{
    extern __shared__ float windows[];
    SlTiles::Place place = tiles.place();
    int rank = place.left + threadIdx.x, bins = job.shape.bins;
    if (rank >= job.shape.angles)
        return;
    int64_t angles = job.shape.angles, start = place.plane * bins * angles + rank;
    auto load = [&](int bin) {
        return __ldg(job.sorted + start + sl_border_index(bin, bins, SL_BORDER_REFLECT) * angles);
    };
    float *window = windows + threadIdx.x;
    int length = job.window, first = place.top - length / 2;

    float next = load(first);
    for (int count = 0; count < length; count++) {
        float carried = next;
        next = load(first + count + 1);
#pragma unroll 4
        for (int i = 0; i < count; i++) {
            float own = window[i * SL_WARP];
            window[i * SL_WARP] = fminf(own, carried);
            carried = fmaxf(own, carried);
        }
        window[count * SL_WARP] = carried;
    }

    float next_leaving = load(first);
    for (int bin = place.top, end = min(bin + tiles.height, bins);; first++) {
        job.result[start + bin * angles] = window[length / 2 * SL_WARP];
        if (++bin == end)
            return;
        float carried = next, leaving = next_leaving, own = window[0];
        next = load(first + length + 1);
        next_leaving = load(first + 1);
#pragma unroll 4
        for (int i = 0; i < length - 1; i++) {
            float above = window[(i + 1) * SL_WARP], kept = own < leaving ? own : above;
            window[i * SL_WARP] = fminf(kept, carried);
            carried = fmaxf(kept, carried);
            own = above;
        }
        window[(length - 1) * SL_WARP] = carried;
    }
}

/* A block takes a column, here and below. */
__global__ void sum_trimmed(SlTrimmedSums job)
{
    const float *sorted = job.sorted + (int64_t)blockIdx.x * job.shape.angles;
    double sum = 0;
#pragma unroll 4
    for (int i = job.trimmed + threadIdx.x; i < job.shape.angles - job.trimmed;
         i += SL_BLOCK_THREADS)
        sum += sl_is_finite(sorted[i]) ? sorted[i] : 0;
    sum = sl_block_sum(sum);
    if (threadIdx.x == 0)
        job.sums[blockIdx.x] = sum;
}

__global__ void level_columns(SlLevelColumns job)
{
    int64_t start = (int64_t)blockIdx.x * job.shape.angles;
    float gain = job.gains[blockIdx.x];
    for (int64_t i = start + threadIdx.x; i < start + job.shape.angles; i += SL_BLOCK_THREADS)
        job.sorted[i] = gain == 0 ? job.substitutes[i] : gain * job.sorted[i];
}

/* A thread takes one segment of one column. */
__global__ void average_segments(SlSegmentMeans job)
{
    int64_t columns = sl_column_count(job.shape);
    int64_t i = (int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x;
    if (i < job.segments * columns)
        job.means[i] = sl_segment_mean(&job, (int)(i / columns), (int)(i % columns));
}

/* A block takes an angle. */
__global__ void limit_correction(SlLimitCorrection job)
{
    float *row = job.filtered + (int64_t)blockIdx.x * sl_column_count(job.shape);
    for (int column = threadIdx.x; column < sl_column_count(job.shape); column += SL_BLOCK_THREADS)
        row[column] = sl_limit_correction(&job, blockIdx.x, column);
}

/* Runs a kernel that leaves a sum for each column, and brings them to the host. */
template <typename Job>
SlStatus fetch_sums(SlDevice *device, void (*kernel)(Job), SlGrid grid, const Job &job)
{
    SL_SCRATCH sums = {};
    SL_TRY(sl_buffer_allocate(&sums, device, sl_column_count(job.shape), sizeof(double)));
    Job on_device = job;
    on_device.sums = (double *)sums.data;
    SL_TRY(sl_cuda_launch(device, kernel, grid, on_device));
    return sl_device_copy(device, job.sums, sums.data, sums.bytes);
}

} // namespace

SlStatus sl_cuda_fill_gaps(SlDevice *device, const SlFillGaps *job)
{
    SL_SCRATCH counts = {};
    if (job->counts)
        SL_TRY(sl_cuda_allocate_zeros(&counts, device, 1, sizeof(SlGapCounts)));
    SL_TRY(sl_cuda_launch(device, fill_gaps, {(int64_t)job->shape.angles * job->shape.sinograms},
                          *job, (SlGapCounts *)counts.data));
    return job->counts ? sl_device_copy(device, job->counts, counts.data, counts.bytes) : SL_OK;
}

SlStatus sl_cuda_column_roughness(SlDevice *device, const SlColumnRoughness *job)
{
    return fetch_sums(device, sum_roughness,
                      {sl_divide_up(sl_column_count(job->shape), ROUGH_COLUMNS), ROUGH_THREADS},
                      *job);
}

SlStatus sl_cuda_median_of_columns(SlDevice *device, const SlMedianOfColumns *job)
{
    constexpr int MIN_COLUMNS = 32;
    SlTiles tiles = SlTiles::cover(job->shape.angles, job->shape.bins, SL_WARP,
                                   sl_max(job->window / 2, MIN_COLUMNS));
    size_t bytes = (size_t)job->window * SL_WARP * sizeof(float);
    return sl_cuda_launch(device, slide_medians,
                          {tiles.count(job->shape.sinograms), SL_WARP, bytes}, *job, tiles);
}

SlStatus sl_cuda_trimmed_sums(SlDevice *device, const SlTrimmedSums *job)
{
    return fetch_sums(device, sum_trimmed, {sl_column_count(job->shape)}, *job);
}

SlStatus sl_cuda_level_columns(SlDevice *device, const SlLevelColumns *job)
{
    return sl_cuda_launch(device, level_columns, {sl_column_count(job->shape)}, *job);
}

SlStatus sl_cuda_segment_means(SlDevice *device, const SlSegmentMeans *job)
{
    int64_t count = (int64_t)job->segments * sl_column_count(job->shape);
    return sl_cuda_launch(device, average_segments, {sl_divide_up(count, SL_BLOCK_THREADS)}, *job);
}

SlStatus sl_cuda_limit_correction(SlDevice *device, const SlLimitCorrection *job)
{
    return sl_cuda_launch(device, limit_correction, {job->shape.angles}, *job);
}
