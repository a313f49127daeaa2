/* Overlap-save, a batch of tiles at a time. The weights are real, so two tiles of one plane go
 * through each complex transform, as its real and imaginary parts. */
#include "kernels/filter/cuda/filter.cuh"
#include "kernels/filter/kernels.h"
#include "kernels/point/kernels.h"
#include "kernels/runtime/cuda/fft.cuh"

namespace
{

constexpr int MIN_TILE = 128;
/* A block moves a patch of a pair of tiles. */
constexpr int PATCH_WIDTH = 128, PATCH_HEIGHT = 16;
constexpr int PATCH_STEP = SL_BLOCK_THREADS / PATCH_WIDTH;

struct Tiling {
    SlFilter job;
    int width, height; /* of a transform */
    SlTiles tiles;     /* the results that each transform yields */
    SlTiles patches;
    unsigned pairs_per_plane;
};

struct Pair {
    int64_t plane;
    int count;
    SlTiles::Place tiles[2];
};

__device__ Pair find_pair(const Tiling &tiling, int64_t index)
{
    unsigned first = (unsigned)index % tiling.pairs_per_plane * 2;
    return {(unsigned)index / tiling.pairs_per_plane,
            first + 1 < tiling.tiles.count() ? 2 : 1,
            {tiling.tiles.place(first), tiling.tiles.place(first + 1)}};
}

__global__ void gather_tiles(Tiling tiling, int64_t first_pair, float2 *__restrict__ batch)
{
    const SlFilter &job = tiling.job;
    SlTiles::Place patch = tiling.patches.place();
    Pair pair = find_pair(tiling, first_pair + patch.plane);
    int x = patch.left + threadIdx.x % PATCH_WIDTH, top = patch.top + threadIdx.x / PATCH_WIDTH;
    float values[PATCH_HEIGHT / PATCH_STEP][2] = {};
#pragma unroll
    for (int half = 0; half < 2; half++) {
        SlTiles::Place tile = pair.tiles[half];
        int column = sl_border_index(tile.left + x - job.x.before, job.x.length, job.border);
        if (half >= pair.count || pair.plane >= job.planes || column < 0)
            continue;
        const float *source = job.source + pair.plane * job.x.length * job.y.length + column;
#pragma unroll
        for (int i = 0; i < PATCH_HEIGHT / PATCH_STEP; i++) {
            int row = sl_border_index(tile.top + top + i * PATCH_STEP - job.y.before, job.y.length,
                                      job.border);
            values[i][half] = row < 0 ? 0 : source[row * job.x.length];
        }
    }
    float2 *to = batch + (patch.plane * tiling.height + top) * tiling.width + x;
#pragma unroll
    for (int i = 0; i < PATCH_HEIGHT / PATCH_STEP; i++)
        to[i * PATCH_STEP * tiling.width] = {values[i][0], values[i][1]};
}

__global__ void scatter_tiles(Tiling tiling, int64_t first_pair, const float2 *__restrict__ batch)
{
    const SlFilter &job = tiling.job;
    SlTiles::Place patch = tiling.patches.place();
    Pair pair = find_pair(tiling, first_pair + patch.plane);
    int x = patch.left + threadIdx.x % PATCH_WIDTH, top = patch.top + threadIdx.x / PATCH_WIDTH;
    if (pair.plane >= job.planes || x >= tiling.tiles.width || top >= tiling.tiles.height)
        return;
    const float2 *from = batch + (patch.plane * tiling.height + top) * tiling.width + x;
    float2 values[PATCH_HEIGHT / PATCH_STEP];
#pragma unroll
    for (int i = 0; i < PATCH_HEIGHT / PATCH_STEP; i++)
        values[i] = from[i * PATCH_STEP * tiling.width];
    float *result = job.result + pair.plane * job.x.result_length * job.y.result_length;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        SlTiles::Place tile = pair.tiles[half];
        if (half >= pair.count || tile.left + x >= job.x.result_length)
            continue;
        int rows = min(tiling.tiles.height, job.y.result_length - tile.top);
#pragma unroll
        for (int i = 0; i < PATCH_HEIGHT / PATCH_STEP; i++)
            if (int y = top + i * PATCH_STEP; y < rows)
                result[(tile.top + y) * job.x.result_length + tile.left + x] =
                    half == 0 ? values[i].x : values[i].y;
    }
}

__global__ void place_weights(Tiling tiling, const float *weights, float2 *response)
{
    int64_t area = (int64_t)tiling.width * tiling.height;
    SL_FOR_EACH (i, area) {
        int64_t x = i % tiling.width, y = i / tiling.width;
        bool is_tap = x < tiling.job.x.taps && y < tiling.job.y.taps;
        response[i] = {is_tap ? weights[y * tiling.job.x.taps + x] / (float)area : 0, 0};
    }
}

/* A correlation multiplies by the conjugate of the weights' spectrum. The area is a power of two,
 * and each item is two frequencies. */
__global__ void multiply_spectra(float4 *batch, int64_t count, const float4 *__restrict__ response,
                                 int64_t area)
{
    int64_t i = (int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x;
    if (i >= count)
        return;
    float4 value = batch[i], gain = response[i & (area - 1)];
    float2 first = sl_multiply({value.x, value.y}, {gain.x, -gain.y});
    float2 second = sl_multiply({value.z, value.w}, {gain.z, -gain.w});
    batch[i] = {first.x, first.y, second.x, second.y};
}

SlStatus transform_weights(SlDevice *device, const Tiling &tiling, SlBuffer *response)
{
    const SlFilter &job = tiling.job;
    int64_t area = (int64_t)tiling.width * tiling.height;
    SL_SCRATCH weights = {};
    SL_TRY(sl_buffer_upload(&weights, device, job.weights, (int64_t)job.x.taps * job.y.taps,
                            sizeof(float)));
    SL_TRY(sl_buffer_allocate(response, device, area, sizeof(float2)));
    SL_TRY(sl_cuda_launch(device, place_weights, sl_grid_for_each(area), tiling,
                          (const float *)weights.data, (float2 *)response->data));
    return sl_cuda_fft(device, {tiling.width, tiling.height, 1}, (float2 *)response->data);
}

} // namespace

SlStatus sl_cuda_filter_fft(SlDevice *device, const SlFilter *job)
{
    if (sl_cuda_fits_tiles(device, *job))
        return sl_cuda_filter_tiles(device, *job);
    /* A transform would spread a value that is not finite over its whole tile. */
    SlRange range;
    int64_t count = job->planes * job->x.length * job->y.length;
    SlFindRange survey = {job->source, count, 1, count, &range};
    SL_TRY(sl_cuda_find_range(device, &survey));
    if (range.not_finite > 0)
        return sl_cuda_filter_dense(device, job);

    constexpr int BATCHES_PER_POLL = 32;
    Tiling tiling = {*job, sl_filter_tile_length(job->x, MIN_TILE, INT32_MAX),
                     sl_filter_tile_length(job->y, MIN_TILE, INT32_MAX)};
    tiling.tiles = SlTiles::cover(job->x.result_length, job->y.result_length,
                                  tiling.width - job->x.taps + 1, tiling.height - job->y.taps + 1);
    tiling.patches = SlTiles::cover(tiling.width, tiling.height, PATCH_WIDTH, PATCH_HEIGHT);
    tiling.pairs_per_plane = (unsigned)sl_divide_up(tiling.tiles.count(), 2);
    int64_t area = (int64_t)tiling.width * tiling.height;
    int64_t pairs = job->planes * tiling.pairs_per_plane;
    SlFftShape shape = {tiling.width, tiling.height, sl_fft_batch(pairs, area * sizeof(float2))};

    SL_SCRATCH response = {};
    SL_SCRATCH storage = {};
    SL_TRY(transform_weights(device, tiling, &response));
    SL_TRY(sl_buffer_allocate(&storage, device, shape.count * area, sizeof(float2)));
    auto *batch = (float2 *)storage.data;
    SlGrid patches = {tiling.patches.count(shape.count)};
    int64_t items = shape.count * area / 2;
    for (int64_t first = 0, turn = 1; first < pairs; first += shape.count, turn++) {
        if (turn % BATCHES_PER_POLL == 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(sl_cuda_launch(device, gather_tiles, patches, tiling, first, batch));
        SL_TRY(sl_cuda_fft(device, shape, batch));
        SL_TRY(sl_cuda_launch(device, multiply_spectra, {sl_divide_up(items, SL_BLOCK_THREADS)},
                              (float4 *)batch, items, (const float4 *)response.data, area / 2));
        SL_TRY(sl_cuda_inverse_fft(device, shape, batch));
        SL_TRY(sl_cuda_launch(device, scatter_tiles, patches, tiling, first, batch));
    }
    return SL_OK;
}
