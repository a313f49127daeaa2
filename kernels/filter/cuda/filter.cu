/* Every direct filter stages a tile in shared memory, then slides a window of registers along it.
 * Weights are kernel parameters; a filter with too many for one launch is added up in parts. They
 * are never padded with zeros, which would spread a NaN beyond the filter's reach. */
#include "kernels/filter/cuda/filter.cuh"
#include "kernels/filter/kernels.h"

#include <cuda_pipeline_primitives.h>

namespace
{

/* Results that a thread computes together, so that each load feeds as many multiplications. */
constexpr int RUN = 16;
constexpr int WARPS = SL_BLOCK_THREADS / SL_WARP;
/* The side of the tile of the two-dimensional kernels: one run for each thread. */
constexpr int SIDE = 64;
/* The tile of a single pass is SL_WARP lines of this length. */
constexpr int LINE = WARPS * RUN;

/* These keep shared memory within 64 KiB and parameters within 4 KiB. */
constexpr int MAX_FUSED_TAPS = 33;
constexpr int MAX_PASS_TAPS = 352;
constexpr int MAX_DENSE_TAPS = 31;

/* One launch's part of a filter. */
template <int CAPACITY> struct Part {
    const float *source;
    float *result;
    int64_t source_stride, result_stride; /* between rows */
    SlFilterAxis x, y;
    SlBorder border;
    bool adds; /* to what an earlier part left in the result */
    SlTiles tiles;
    float weights[CAPACITY];
};

using FusedPart = Part<2 * MAX_FUSED_TAPS>;
using PassPart = Part<MAX_PASS_TAPS>;
using DensePart = Part<MAX_DENSE_TAPS * MAX_DENSE_TAPS>;

/* Loads what the tile's results need. The rest of `tile` reaches only results that are not stored.
 */
template <int CAPACITY>
__device__ void load_tile(const Part<CAPACITY> &part, SlTiles::Place place, float *tile, int pitch)
{
    int columns = min(part.tiles.width, part.x.result_length - place.left) + part.x.taps - 1;
    int rows = min(part.tiles.height, part.y.result_length - place.top) + part.y.taps - 1;
    int left = place.left - part.x.before, top = place.top - part.y.before;
    int warp = threadIdx.x / SL_WARP;
    const float *plane = part.source + place.plane * part.y.length * part.source_stride;
    bool has_all_rows = top >= 0 && top + rows <= part.y.length;
    for (int x = threadIdx.x % SL_WARP; x < columns; x += SL_WARP) {
        int column = sl_border_index(left + x, part.x.length, part.border);
        float *to = tile + warp * pitch + x;
        if (has_all_rows && column >= 0) {
            const float *from = plane + (top + warp) * part.source_stride + column;
#pragma unroll 4
            for (int y = warp; y < rows; y += WARPS) {
                __pipeline_memcpy_async(to, from, sizeof(float));
                to += WARPS * pitch;
                from += WARPS * part.source_stride;
            }
            continue;
        }
        for (int y = warp; y < rows; y += WARPS, to += WARPS * pitch) {
            int row = sl_border_index(top + y, part.y.length, part.border);
            if (row < 0 || column < 0)
                *to = 0;
            else
                __pipeline_memcpy_async(to, plane + row * part.source_stride + column,
                                        sizeof(float));
        }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
}

/* sums[i] += the sum over k of weights[k] samples[(i + k) STRIDE]. The window is a ring, which is
 * back where it began after RUN taps, so every index into it is a constant. */
template <int STRIDE>
__device__ __forceinline__ void slide(float (&sums)[RUN], const float *samples,
                                      const float *weights, int taps)
{
    float window[RUN];
#pragma unroll
    for (int i = 0; i < RUN - 1; i++)
        window[i] = samples[i * STRIDE];
    auto add_tap = [&](int k) {
        window[(k + RUN - 1) % RUN] = samples[(k + RUN - 1) * STRIDE];
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] += weights[k] * window[(k + i) % RUN];
    };
#pragma unroll 1
    for (; taps >= RUN; taps -= RUN, weights += RUN, samples += RUN * STRIDE) {
#pragma unroll
        for (int k = 0; k < RUN; k++)
            add_tap(k);
    }
#pragma unroll
    for (int k = 0; k < RUN - 1; k++) {
        if (k == taps)
            break;
        add_tap(k);
    }
}

/* Stores a run down column x of the tile, from its row y. */
template <int CAPACITY>
__device__ __forceinline__ void store_run(const Part<CAPACITY> &part, SlTiles::Place place, int x,
                                          int y, const float (&sums)[RUN])
{
    int rows = part.y.result_length - place.top - y;
    if (place.left + x >= part.x.result_length)
        return;
    float *to = part.result + place.left + x +
                (place.plane * part.y.result_length + place.top + y) * part.result_stride;
    if (rows >= RUN && !part.adds) {
#pragma unroll
        for (int i = 0; i < RUN; i++, to += part.result_stride)
            *to = sums[i];
        return;
    }
#pragma unroll
    for (int i = 0; i < RUN; i++, to += part.result_stride)
        if (i < rows)
            *to = part.adds ? *to + sums[i] : sums[i];
}

/* Lanes that slide along rows take a row each. An odd pitch puts them in different banks. */
__host__ __device__ constexpr int odd_pitch(int results, int taps)
{
    return (results + taps - 1) | 1;
}

__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    filter_both_axes(const __grid_constant__ FusedPart part)
{
    extern __shared__ float tile[];
    constexpr int HALFWAY_PITCH = SIDE + 1;
    int pitch = odd_pitch(SIDE, part.x.taps), rows = SIDE + part.y.taps - 1;
    float *halfway = tile + rows * pitch;
    SlTiles::Place place = part.tiles.place();
    load_tile(part, place, tile, pitch);

    /* A warp takes 16 rows and 2 runs, which lie 16 banks apart. */
    for (int item = threadIdx.x; item < (rows + 15) / 16 * SIDE; item += SL_BLOCK_THREADS) {
        int y = item / SIDE * 16 + item % 16, x = item % SIDE / 16 * RUN;
        if (y >= rows)
            break;
        float sums[RUN] = {};
        slide<1>(sums, tile + y * pitch + x, part.weights, part.x.taps);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            halfway[y * HALFWAY_PITCH + x + i] = sums[i];
    }
    __syncthreads();

    int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE * RUN;
    float sums[RUN] = {};
    slide<HALFWAY_PITCH>(sums, halfway + y * HALFWAY_PITCH + x, part.weights + MAX_FUSED_TAPS,
                         part.y.taps);
    store_run(part, place, x, y, sums);
}

__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    filter_along_y(const __grid_constant__ PassPart part)
{
    extern __shared__ float tile[];
    SlTiles::Place place = part.tiles.place();
    load_tile(part, place, tile, SL_WARP);
    int x = threadIdx.x % SL_WARP, y = threadIdx.x / SL_WARP * RUN;
    if (place.top + y >= part.y.result_length)
        return;
    float sums[RUN] = {};
    slide<SL_WARP>(sums, tile + y * SL_WARP + x, part.weights, part.y.taps);
    store_run(part, place, x, y, sums);
}

__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    filter_along_x(const __grid_constant__ PassPart part)
{
    extern __shared__ float tile[];
    int pitch = odd_pitch(LINE, part.x.taps);
    SlTiles::Place place = part.tiles.place();
    load_tile(part, place, tile, pitch);
    float sums[RUN] = {};
    float *run = tile + threadIdx.x % SL_WARP * pitch + threadIdx.x / SL_WARP * RUN;
    slide<1>(sums, run, part.weights, part.x.taps);

    /* Through the tile once more, so that a warp stores along a row. */
    __syncthreads();
#pragma unroll
    for (int i = 0; i < RUN; i++)
        run[i] = sums[i];
    __syncthreads();
    int x = threadIdx.x % LINE, y = threadIdx.x / LINE * RUN;
#pragma unroll
    for (int i = 0; i < RUN; i++)
        sums[i] = tile[(y + i) * pitch + x];
    store_run(part, place, x, y, sums);
}

constexpr int DENSE_PITCH = SIDE + MAX_DENSE_TAPS - 1;

/* The weights are column after column. */
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    filter_dense(const __grid_constant__ DensePart part)
{
    extern __shared__ float tile[];
    SlTiles::Place place = part.tiles.place();
    load_tile(part, place, tile, DENSE_PITCH);
    int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE * RUN;
    float sums[RUN] = {};
    for (int column = 0; column < part.x.taps; column++)
        slide<DENSE_PITCH>(sums, tile + y * DENSE_PITCH + x + column,
                           part.weights + column * part.y.taps, part.y.taps);
    store_run(part, place, x, y, sums);
}

template <typename AnyPart> AnyPart whole_filter(const SlFilter &job, int width, int height)
{
    return {.source = job.source,
            .result = job.result,
            .source_stride = job.x.length,
            .result_stride = job.x.result_length,
            .x = job.x,
            .y = job.y,
            .border = job.border,
            .tiles = SlTiles::cover(job.x.result_length, job.y.result_length, width, height)};
}

/* The taps from `first` on of an axis that is cut into equal parts of at most `most`. */
SlFilterAxis some_taps(SlFilterAxis axis, int first, int most)
{
    int each = (int)sl_divide_up(axis.taps, sl_divide_up(axis.taps, most));
    return {axis.length, axis.result_length, sl_min(each, axis.taps - first), axis.before - first};
}

SlFilterAxis unfiltered(int length)
{
    return {length, length, 1, 0};
}

/* Filters along `axis`, which is the part's x or y. */
SlStatus run_pass(SlDevice *device, PassPart *part, SlFilterAxis *axis, int64_t planes,
                  const float *weights)
{
    const SlFilterAxis whole = *axis;
    for (int first = 0; first < whole.taps; first += axis->taps) {
        *axis = some_taps(whole, first, MAX_PASS_TAPS);
        part->adds = first > 0;
        if (part->adds)
            SL_TRY(sl_cuda_pace(device));
        std::copy_n(weights + first, axis->taps, part->weights);
        size_t bytes = odd_pitch(LINE, axis->taps) * SL_WARP * sizeof(float);
        SL_TRY(sl_cuda_launch(device, axis == &part->x ? filter_along_x : filter_along_y,
                              {part->tiles.count(planes), SL_BLOCK_THREADS, bytes}, *part));
    }
    return SL_OK;
}

SlStatus filter_in_two_passes(SlDevice *device, const SlFilter *job)
{
    SL_SCRATCH halfway = {};
    SL_TRY(sl_buffer_allocate(&halfway, device, job->planes * job->y.result_length * job->x.length,
                              sizeof(float)));
    SlFilter columns = *job, rows = *job;
    rows.source = columns.result = (float *)halfway.data;
    columns.x = unfiltered(job->x.length);
    rows.y = unfiltered(job->y.result_length);
    auto part = whole_filter<PassPart>(columns, SL_WARP, LINE);
    SL_TRY(run_pass(device, &part, &part.y, job->planes, job->weights + job->x.taps));
    part = whole_filter<PassPart>(rows, LINE, SL_WARP);
    return run_pass(device, &part, &part.x, job->planes, job->weights);
}

} // namespace

SlStatus sl_cuda_filter_columns(SlDevice *device, const SlColumnFilter *job)
{
    constexpr int64_t STRIP = 1 << 24; /* the kernels count columns in 32 bits */
    for (int64_t left = 0; left < job->width; left += STRIP) {
        SlFilter strip = {.source = job->source + left,
                          .result = job->result + left,
                          .x = unfiltered((int)std::min(STRIP, job->width - left)),
                          .y = job->y,
                          .border = job->border};
        auto part = whole_filter<PassPart>(strip, SL_WARP, LINE);
        part.source_stride = part.result_stride = job->width;
        SL_TRY(run_pass(device, &part, &part.y, 1, job->weights));
    }
    return SL_OK;
}

SlStatus sl_cuda_filter_separable(SlDevice *device, const SlFilter *job)
{
    if (sl_max(job->x.taps, job->y.taps) > MAX_FUSED_TAPS)
        return filter_in_two_passes(device, job);
    auto part = whole_filter<FusedPart>(*job, SIDE, SIDE);
    std::copy_n(job->weights, job->x.taps, part.weights);
    std::copy_n(job->weights + job->x.taps, job->y.taps, part.weights + MAX_FUSED_TAPS);
    size_t floats = (SIDE + job->y.taps - 1) * (odd_pitch(SIDE, job->x.taps) + SIDE + 1);
    return sl_cuda_launch(device, filter_both_axes,
                          {part.tiles.count(job->planes), SL_BLOCK_THREADS, floats * sizeof(float)},
                          part);
}

SlStatus sl_cuda_filter_dense(SlDevice *device, const SlFilter *job)
{
    if (sl_cuda_is_small_filter(*job))
        return sl_cuda_filter_small(device, *job);
    auto part = whole_filter<DensePart>(*job, SIDE, SIDE);
    for (int top = 0; top < job->y.taps; top += part.y.taps) {
        for (int left = 0; left < job->x.taps; left += part.x.taps) {
            part.x = some_taps(job->x, left, MAX_DENSE_TAPS);
            part.y = some_taps(job->y, top, MAX_DENSE_TAPS);
            part.adds = top > 0 || left > 0;
            if (part.adds)
                SL_TRY(sl_cuda_pace(device));
            for (int x = 0; x < part.x.taps; x++)
                for (int y = 0; y < part.y.taps; y++)
                    part.weights[x * part.y.taps + y] =
                        job->weights[(int64_t)(top + y) * job->x.taps + left + x];
            size_t bytes = (SIDE + part.y.taps - 1) * DENSE_PITCH * sizeof(float);
            SL_TRY(sl_cuda_launch(device, filter_dense,
                                  {part.tiles.count(job->planes), SL_BLOCK_THREADS, bytes}, part));
        }
    }
    return SL_OK;
}
