#include "kernels/point/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void convert_labels(const uint32_t *__restrict__ labels, float *result, int64_t count)
{
    sl_map(count, result, [=](int64_t i) { return (float)labels[i]; });
}

/* The weights are on the device. */
__global__ void mix(SlMixPlanes job)
{
    sl_map(job.pixels, job.result, [&](int64_t i) {
        float sum = 0;
        for (int plane = 0; plane < job.planes; plane++)
            sum += job.weights[plane] * job.source[plane * job.pixels + i];
        return sum;
    });
}

constexpr int RANGE_BLOCKS = 1024;
constexpr int LOADS = 8, PIECE = LOADS * SL_BLOCK_THREADS;

/* A block takes pieces of rows in turn. */
__global__ void measure_range(SlFindRange job, int64_t pieces_per_row, SlRange *partial)
{
    float low = INFINITY, high = -INFINITY;
    long long not_finite = 0;
    for (int64_t piece = blockIdx.x; piece < job.rows * pieces_per_row; piece += gridDim.x) {
        int64_t row = job.rows > 1 ? piece / pieces_per_row : 0;
        int64_t start = (piece - row * pieces_per_row) * PIECE + threadIdx.x;
        const float *source = job.source + row * job.stride + start;
        int left = (int)min(job.width - start, (int64_t)PIECE), bad = 0;
        float values[LOADS];
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            values[i] = i * SL_BLOCK_THREADS < left ? source[i * SL_BLOCK_THREADS] : NAN;
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            if (sl_is_finite(values[i])) {
                low = fminf(low, values[i]);
                high = fmaxf(high, values[i]);
            } else {
                bad += i * SL_BLOCK_THREADS < left;
            }
        }
        not_finite += bad;
    }
    low = sl_block_reduce(low, [](float a, float b) { return fminf(a, b); });
    high = sl_block_reduce(high, [](float a, float b) { return fmaxf(a, b); });
    not_finite = sl_block_sum(not_finite);
    if (threadIdx.x == 0)
        partial[blockIdx.x] = {low, high, not_finite};
}

__global__ void convert_to_labels(SlFloatToLabels job)
{
    sl_map(job.count, job.result, [&](int64_t i) { return sl_label_of_float(job.values[i]); });
}

} // namespace

SlStatus sl_cuda_labels_to_float(SlDevice *device, const SlLabelsToFloat *job)
{
    return sl_cuda_launch(device, convert_labels, sl_grid_for_each(job->count), job->labels,
                          job->result, job->count);
}

SlStatus sl_cuda_float_to_labels(SlDevice *device, const SlFloatToLabels *job)
{
    return sl_cuda_launch(device, convert_to_labels, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_mix_planes(SlDevice *device, const SlMixPlanes *job)
{
    if (job->planes == 0)
        return sl_cuda_clear(device, job->result, job->pixels * sizeof(float));
    SL_SCRATCH weights = {};
    SL_TRY(sl_buffer_upload(&weights, device, job->weights, job->planes, sizeof(float)));
    SlMixPlanes on_device = *job;
    on_device.weights = (const float *)weights.data;
    return sl_cuda_launch(device, mix, sl_grid_for_each(job->pixels), on_device);
}

SlStatus sl_cuda_find_range(SlDevice *device, const SlFindRange *job)
{
    SlFindRange rows = *job;
    if (rows.stride == rows.width) {
        rows.width *= rows.rows;
        rows.rows = 1;
    }
    int64_t pieces_per_row = sl_divide_up(rows.width, PIECE);
    int64_t blocks = std::min<int64_t>(rows.rows * pieces_per_row, RANGE_BLOCKS);
    SL_SCRATCH partial = {};
    SL_TRY(sl_buffer_allocate(&partial, device, blocks, sizeof(SlRange)));
    SL_TRY(sl_cuda_launch(device, measure_range, {blocks}, rows, pieces_per_row,
                          (SlRange *)partial.data));
    SlRange parts[RANGE_BLOCKS], range = {INFINITY, -INFINITY, 0};
    SL_TRY(sl_device_copy(device, parts, partial.data, blocks * sizeof(SlRange)));
    for (int i = 0; i < blocks; i++)
        range = {sl_minf(parts[i].min, range.min), sl_maxf(parts[i].max, range.max),
                 range.not_finite + parts[i].not_finite};
    *job->range = range;
    return SL_OK;
}
