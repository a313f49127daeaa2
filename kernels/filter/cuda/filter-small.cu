/* Square filters of odd sides up to 15. A thread keeps a patch of results in registers and reads
 * each row of its samples once, four at a time. */
#include "kernels/filter/cuda/filter.cuh"

#include <cuda_pipeline_primitives.h>

namespace
{

constexpr int MAX_TAPS = 15;
constexpr int QUAD = 4;
constexpr int ROWS = 4; /* for each thread */
constexpr int WARPS = SL_BLOCK_THREADS / SL_WARP;
/* Smaller filters are unrolled whole, so that their weights are operands. */
constexpr int MAX_UNROLLED_TAPS = 7;

struct Small {
    SlFilter job;
    SlTiles tiles;
    alignas(16) float weights[MAX_TAPS][MAX_TAPS + 1];
};

template <int TAPS> struct Layout {
    /* Quads in a row of the patch: two share each weight that has to be loaded. */
    static constexpr int GROUPS = TAPS <= MAX_UNROLLED_TAPS ? 1 : 2;
    /* Columns on each side of the results: whole quads, so that rows can be copied in quads. */
    static constexpr int MARGIN = (TAPS / 2 + QUAD - 1) / QUAD * QUAD;
    static constexpr int WIDTH = GROUPS * SL_WARP * QUAD, HEIGHT = WARPS * ROWS;
    static constexpr int COLUMNS = WIDTH + 2 * MARGIN, LINES = HEIGHT + TAPS - 1;
};

template <int COLUMNS, int LINES>
__device__ __forceinline__ void load_tile(const SlFilter &job, const float *plane, int left,
                                          int top, float *tile)
{
    constexpr int QUADS = COLUMNS / QUAD;
    int width = job.x.length, height = job.y.length;
    bool is_aligned = ((uintptr_t)plane / sizeof(float) | width | left) % QUAD == 0;
    for (int i = threadIdx.x; i < LINES * QUADS; i += SL_BLOCK_THREADS) {
        int x = left + i % QUADS * QUAD, row = sl_border_index(top + i / QUADS, height, job.border);
        const float *from = plane + max(row, 0) * width;
        if (is_aligned && row >= 0 && x >= 0 && x + QUAD <= width) {
            __pipeline_memcpy_async(tile + i * QUAD, from + x, sizeof(float4));
            continue;
        }
#pragma unroll
        for (int k = 0; k < QUAD; k++) {
            int column = sl_border_index(x + k, width, job.border);
            if ((row | column) < 0)
                tile[i * QUAD + k] = 0;
            else
                __pipeline_memcpy_async(tile + i * QUAD + k, from + column, sizeof(float));
        }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
}

__device__ __forceinline__ void store_quad(float *to, int room, const float (&sums)[QUAD])
{
    if (room >= QUAD && (uintptr_t)to % sizeof(float4) == 0) {
        *(float4 *)to = {sums[0], sums[1], sums[2], sums[3]};
        return;
    }
#pragma unroll
    for (int k = 0; k < QUAD; k++)
        if (k < room)
            to[k] = sums[k];
}

template <int TAPS>
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    filter_small(const __grid_constant__ Small small)
{
    using Tile = Layout<TAPS>;
    constexpr int GROUPS = Tile::GROUPS;
    constexpr int SKIPPED = Tile::MARGIN - TAPS / 2, WINDOW = 1 + 2 * Tile::MARGIN / QUAD;
    extern __shared__ float4 quads[];
    const SlFilter &job = small.job;
    SlTiles::Place place = small.tiles.place();
    load_tile<Tile::COLUMNS, Tile::LINES>(
        job, job.source + place.plane * job.x.length * job.y.length,
        place.left - job.x.before - SKIPPED, place.top - job.y.before, (float *)quads);

    int lane = threadIdx.x % SL_WARP, top = threadIdx.x / SL_WARP * ROWS;
    float sums[ROWS][GROUPS][QUAD] = {};
    constexpr int UNROLLED = TAPS <= MAX_UNROLLED_TAPS ? ROWS + TAPS - 1 : 1;
#pragma unroll UNROLLED
    for (int line = 0; line < ROWS + TAPS - 1; line++) {
        float window[GROUPS][WINDOW * QUAD];
#pragma unroll
        for (int i = 0; i < GROUPS * WINDOW; i++) {
            float4 quad = quads[(top + line) * (Tile::COLUMNS / QUAD) + i / WINDOW * SL_WARP +
                                lane + i % WINDOW];
            float *to = &window[i / WINDOW][i % WINDOW * QUAD];
            to[0] = quad.x, to[1] = quad.y, to[2] = quad.z, to[3] = quad.w;
        }
#pragma unroll
        for (int y = 0; y < ROWS; y++) {
            if ((unsigned)(line - y) >= TAPS)
                continue;
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++)
#pragma unroll
                for (int i = 0; i < GROUPS * QUAD; i++)
                    sums[y][i / QUAD][i % QUAD] +=
                        small.weights[line - y][tap] * window[i / QUAD][SKIPPED + tap + i % QUAD];
        }
    }

    int width = job.x.result_length, height = job.y.result_length;
    float *result = job.result + place.plane * height * width;
#pragma unroll
    for (int i = 0; i < ROWS * GROUPS; i++) {
        int x = place.left + (i % GROUPS * SL_WARP + lane) * QUAD, y = place.top + top + i / GROUPS;
        if (y < height)
            store_quad(result + (y * width + x), width - x, sums[i / GROUPS][i % GROUPS]);
    }
}

template <int TAPS> SlStatus launch(SlDevice *device, const SlFilter &job)
{
    if constexpr (TAPS < MAX_TAPS)
        if (job.x.taps > TAPS)
            return launch<TAPS + 2>(device, job);
    using Tile = Layout<TAPS>;
    Small small = {
        job, SlTiles::cover(job.x.result_length, job.y.result_length, Tile::WIDTH, Tile::HEIGHT)};
    for (int y = 0; y < TAPS; y++)
        std::copy_n(job.weights + y * TAPS, TAPS, small.weights[y]);
    return sl_cuda_launch(device, filter_small<TAPS>,
                          {small.tiles.count(job.planes), SL_BLOCK_THREADS,
                           sizeof(float) * Tile::COLUMNS * Tile::LINES},
                          small);
}

} // namespace

bool sl_cuda_is_small_filter(const SlFilter &job)
{
    return job.x.taps == job.y.taps && job.x.taps % 2 == 1 && job.x.taps >= 3 &&
           job.x.taps <= MAX_TAPS;
}

SlStatus sl_cuda_filter_small(SlDevice *device, const SlFilter &job)
{
    return launch<3>(device, job);
}
