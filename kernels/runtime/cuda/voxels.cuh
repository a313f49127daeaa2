/* Grids over volumes, whose rows may be short or very many. */
#pragma once

#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/runtime/voxels.h"

/* Each warp takes a piece of a row. */
struct SlRowPieces {
    static constexpr int TURNS = 8, LENGTH = TURNS * SL_WARP;
    SlExtent extent;
    int per_row;

    struct Piece {
        int left, y;
        int64_t z, row;
    };

    explicit SlRowPieces(SlExtent volume)
        : extent(volume), per_row((int)sl_divide_up(volume.width, LENGTH))
    {
    }

    SlGrid grid() const
    {
        return {sl_divide_up(extent.depth * extent.height * per_row, SL_BLOCK_THREADS / SL_WARP)};
    }

    /* False for all lanes of a warp beyond the end. */
    __device__ bool find(Piece *piece) const
    {
        int64_t warp = (int64_t)blockIdx.x * (SL_BLOCK_THREADS / SL_WARP) + threadIdx.x / SL_WARP;
        int64_t row = warp / per_row, z = row / extent.height;
        *piece = {(int)(warp - row * per_row) * LENGTH, (int)(row - z * extent.height), z, row};
        return z < extent.depth;
    }

    /* result[z stride + y width + x] = value_at(x, y, z). All loads come before the first store. */
    template <typename Value, typename Function>
    __device__ __forceinline__ void fill(Value *result, int64_t stride, Function value_at) const
    {
        Piece piece;
        if (!find(&piece))
            return;
        int first = piece.left + threadIdx.x % SL_WARP;
        Value values[TURNS];
#pragma unroll
        for (int i = 0; i < TURNS; i++)
            values[i] = value_at(min(first + i * SL_WARP, extent.width - 1), piece.y, piece.z);
        result += piece.z * stride + (int64_t)piece.y * extent.width;
#pragma unroll
        for (int i = 0; i < TURNS; i++)
            if (first + i * SL_WARP < extent.width)
                result[first + i * SL_WARP] = values[i];
    }

    /* The same for a dense result and value_at(z, pixel). */
    template <typename Value, typename Function>
    __device__ __forceinline__ void fill(Value *result, Function value_at) const
    {
        fill(result, sl_extent_pixels(extent),
             [&](int x, int y, int64_t z) { return value_at(z, y * extent.width + x); });
    }
};

/* One thread for each item. */
static inline SlGrid sl_grid_of_threads(int64_t count)
{
    return {sl_divide_up(count, SL_BLOCK_THREADS)};
}

__device__ inline int64_t sl_thread_index()
{
    return (int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x;
}
