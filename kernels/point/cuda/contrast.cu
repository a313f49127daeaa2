#include "kernels/point/kernels.h"
#include "kernels/runtime/atomics.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

constexpr int MAX_SHARED_BINS = 16384;
constexpr int PIECE_WIDTH = 256, PIECE_HEIGHT = 64;

/* A block takes a piece of a tile. */
__global__ void count_pieces(SlCountTiles job, SlTiles pieces, int shared_bins)
{
    extern __shared__ unsigned shared[];
    for (int i = threadIdx.x; i < shared_bins; i += SL_BLOCK_THREADS)
        shared[i] = 0;
    __syncthreads();
    SlTiles::Place place = pieces.place();
    int across = (job.width - 1) / job.tile_width + 1;
    int left = place.plane % across * job.tile_width, top = place.plane / across * job.tile_height;
    int right = min(left + min(place.left + PIECE_WIDTH, job.tile_width), job.width);
    int bottom = min(top + min(place.top + PIECE_HEIGHT, job.tile_height), job.height);
    uint64_t *counts = job.counts + place.plane * job.bins.count;
    for (int y = top + place.top + threadIdx.x / SL_WARP; y < bottom;
         y += SL_BLOCK_THREADS / SL_WARP) {
        float values[PIECE_WIDTH / SL_WARP];
#pragma unroll
        for (int i = 0; i < PIECE_WIDTH / SL_WARP; i++) {
            int x = left + place.left + i * SL_WARP + threadIdx.x % SL_WARP;
            values[i] = x < right ? job.source[y * job.width + x] : NAN;
        }
#pragma unroll
        for (float value : values) {
            if (!sl_is_finite(value))
                continue;
            if (int bin = sl_find_bin(&job.bins, value); shared_bins > 0)
                atomicAdd(&shared[bin], 1);
            else
                sl_atomic_add(&counts[bin], 1);
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < shared_bins; i += SL_BLOCK_THREADS)
        if (shared[i] > 0)
            sl_atomic_add(&counts[i], shared[i]);
}

__global__ void look_up(SlApplyCurve job)
{
    sl_map(job.count, job.result, [&](int64_t i) { return sl_curve_at(&job, job.source[i]); });
}

__global__ void accumulate(SlBlendTiles job, int64_t tiles, float *levels)
{
    if (int64_t tile = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; tile < tiles)
        sl_tile_levels(&job, tile, levels);
}

__global__ void blend(SlBlendTiles job, SlPatches patches, const float *levels)
{
    patches.fill(job.result, job.counted.width,
                 [&](int x, int y) { return sl_blend_tiles_at(&job, levels, x, y); });
}

} // namespace

SlStatus sl_cuda_count_tiles(SlDevice *device, const SlCountTiles *job)
{
    SlTiles pieces = SlTiles::cover(job->tile_width, job->tile_height, PIECE_WIDTH, PIECE_HEIGHT);
    int shared_bins = job->bins.count <= MAX_SHARED_BINS ? job->bins.count : 0;
    SlGrid grid = {pieces.count(sl_tile_count(job)), SL_BLOCK_THREADS,
                   shared_bins * sizeof(unsigned)};
    return sl_cuda_launch(device, count_pieces, grid, *job, pieces, shared_bins);
}

SlStatus sl_cuda_apply_curve(SlDevice *device, const SlApplyCurve *job)
{
    return sl_cuda_launch(device, look_up, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_blend_tiles(SlDevice *device, const SlBlendTiles *job)
{
    constexpr int THREADS = 4; /* each walks its own table, so more would only share a cache */
    int64_t tiles = sl_tile_count(&job->counted);
    SL_SCRATCH levels = {};
    SL_TRY(sl_buffer_allocate(&levels, device, tiles * job->counted.bins.count, sizeof(float)));
    SL_TRY(sl_cuda_launch(device, accumulate, {sl_divide_up(tiles, THREADS), THREADS}, *job, tiles,
                          (float *)levels.data));
    SlPatches patches(job->counted.width, job->counted.height);
    return sl_cuda_launch(device, blend, patches.grid(), *job, patches, (const float *)levels.data);
}
