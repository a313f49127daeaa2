#include "kernels/render/kernels.h"
#include "kernels/runtime/atomics.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

/* Of labels, or of the ranks of values. */
struct Extremes {
    uint32_t low, high;

    __device__ void add(uint32_t lower, uint32_t higher)
    {
        low = min(low, lower);
        high = max(high, higher);
    }

    /* Over the lanes of one brick. */
    __device__ void merge()
    {
        for (int step = 1; step < SL_BRICK_SIDE; step *= 2)
            add(__shfl_xor_sync(SL_ALL_LANES, low, step),
                __shfl_xor_sync(SL_ALL_LANES, high, step));
    }

    __device__ SlBrick as_labels() const
    {
        SlBrick brick;
        brick.low.label = low;
        brick.high.label = high;
        return brick;
    }

    __device__ SlBrick as_values() const
    {
        return {{sl_ranked_float(low)}, {sl_ranked_float(high)}};
    }
};

/* A thread takes a column of one brick, with its right neighbour. Those past the row's end repeat
 * its last column, so whole warps reach the shuffles. */
template <bool HOLDS_LABELS> __global__ void find_bricks(SlFindBricks job, SlTiles tiles)
{
    const SlVoxelGrid &grid = job.grid;
    SlTiles::Place place = tiles.place();
    int column = place.left + threadIdx.x;
    int x = min(column, grid.width - 1), next = min(column + 1, grid.width - 1);
    int front = (int)place.plane * SL_BRICK_SIDE;
    Extremes all = {UINT32_MAX, 0}, pairs = all;
    for (int z = front; z <= min(front + SL_BRICK_SIDE, grid.depth - 1); z++) {
#pragma unroll
        for (int i = 0; i <= SL_BRICK_SIDE; i++) {
            const SlSample32 *row = (const SlSample32 *)grid.voxels +
                                    sl_grid_row(&grid, min(place.top + i, grid.height - 1), z);
            SlSample32 a = row[x], b = row[next];
            if (HOLDS_LABELS) {
                all.add(min(a.label, b.label), max(a.label, b.label));
                continue;
            }
            uint32_t low_a = sl_float_rank(sl_finite_or(a.value, INFINITY));
            uint32_t low_b = sl_float_rank(sl_finite_or(b.value, INFINITY));
            uint32_t high_a = sl_float_rank(sl_finite_or(a.value, -INFINITY));
            uint32_t high_b = sl_float_rank(sl_finite_or(b.value, -INFINITY));
            all.add(min(low_a, low_b), max(high_a, high_b));
            pairs.add(max(low_a, low_b), min(high_a, high_b));
        }
    }
    all.merge();
    pairs.merge();
    if (column >= grid.width || column % SL_BRICK_SIDE != 0)
        return;
    int64_t index = (place.plane * sl_bricks_along(grid.height) + place.top / SL_BRICK_SIDE) *
                        sl_bricks_along(grid.width) +
                    column / SL_BRICK_SIDE;
    job.bricks[index] = HOLDS_LABELS ? all.as_labels() : all.as_values();
    if (!HOLDS_LABELS)
        job.pairs[index] = pairs.as_values();
}

__global__ void shrink_volume(SlShrinkVolume job, SlPatches patches)
{
    int64_t plane = patches.tiles.place().plane;
    patches.fill(job.result, patches.width,
                 [&](int x, int y) { return sl_shrunk_voxel(&job, x, y, plane); });
}

} // namespace

SlStatus sl_cuda_find_bricks(SlDevice *device, const SlFindBricks *job)
{
    constexpr int THREADS = 128;
    const SlVoxelGrid &grid = job->grid;
    SlTiles tiles = SlTiles::cover(grid.width, grid.height, THREADS, SL_BRICK_SIDE);
    return sl_cuda_launch(device, grid.holds_labels ? find_bricks<true> : find_bricks<false>,
                          {tiles.count(sl_bricks_along(grid.depth)), THREADS}, *job, tiles);
}

SlStatus sl_cuda_shrink_volume(SlDevice *device, const SlShrinkVolume *job)
{
    SlPatches patches((int)sl_divide_up(job->width, job->factor_x),
                      (int)sl_divide_up(job->height, job->factor_y));
    return sl_cuda_launch(device, shrink_volume,
                          patches.grid(sl_divide_up(job->depth, job->factor_z) * job->channels),
                          *job, patches);
}
