#include "kernels/detect/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

/* Thinning needs magnitudes one pixel out, and they need the blur one pixel further. */
constexpr int HALO = 2;
/* With its halo a tile is as wide as a block's row of threads. */
constexpr int PITCH = 64, TILE_WIDTH = PITCH - 2 * HALO;
constexpr int STRIPS = SL_BLOCK_THREADS / PITCH;
/* Rows that a thread takes down its column: of the tile, and of the tile with its halo. */
constexpr int RUN = 8, PADDED_RUN = RUN + 1;
constexpr int TILE_HEIGHT = STRIPS * RUN, PADDED_HEIGHT = STRIPS * PADDED_RUN;
static_assert(PADDED_HEIGHT == TILE_HEIGHT + 2 * HALO);

using Tile = float[PADDED_HEIGHT][PITCH];

__device__ void load_tile(const SlSmoothed &plane, SlTiles::Place place, Tile &tile)
{
    int x = threadIdx.x, top = threadIdx.y * PADDED_RUN;
    float values[PADDED_RUN];
#pragma unroll
    for (int i = 0; i < PADDED_RUN; i++)
        values[i] = sl_smoothed_at(&plane, place.left + x - HALO, place.top + top + i - HALO);
#pragma unroll
    for (int i = 0; i < PADDED_RUN; i++)
        tile[top + i][x] = values[i];
    __syncthreads();
}

__device__ SlGradient gradient_at(const Tile &tile, int x, int y)
{
    return sl_sobel(&tile[y - 1][x], &tile[y][x], &tile[y + 1][x]);
}

__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    sum_energy(SlSmoothed plane, SlTiles tiles, double *partial)
{
    __shared__ Tile tile;
    SlTiles::Place place = tiles.place();
    load_tile(plane, place, tile);
    int x = threadIdx.x, top = threadIdx.y * RUN;
    double sum = 0;
    int lost = 0;
    if (x < TILE_WIDTH && place.left + x < plane.width) {
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            float square = sl_gradient_square(gradient_at(tile, x + HALO, top + i + HALO));
            sum += square <= FLT_MAX && place.top + top + i < plane.height ? square : 0;
            lost += !(square <= FLT_MAX) && place.top + top + i < plane.height;
        }
    }
    sum = sl_block_sum(sum);
    if (__syncthreads_or(lost))
        lost = sl_block_sum(lost);
    if (threadIdx.x == 0 && threadIdx.y == 0) {
        partial[blockIdx.x] = sum;
        partial[gridDim.x + blockIdx.x] = lost;
    }
}

/* The weak pixels, and a forest over them whose links point to lower indices. Edges never lie on
 * the outermost ring, so pixel 0 is free to be the root of every chain that touches a strong one.
 */
struct Chains {
    unsigned *count;
    int *pixels, *parents;
};

constexpr int ANCHOR = 0;

/* One bit for each column of a tile, with its halo. */
using Bits = unsigned long long;
static_assert(PITCH == 64 && TILE_HEIGHT == SL_WARP);

union RowBits {
    Bits whole;
    unsigned halves[2];
};

/* Grows the seeds through the 8-connected paths. Each lane of a warp holds a row. */
__device__ Bits flood(Bits seeds, Bits paths)
{
    for (;;) {
        Bits near = seeds | __shfl_up_sync(SL_ALL_LANES, seeds, 1) |
                    __shfl_down_sync(SL_ALL_LANES, seeds, 1);
        Bits grown = (near | near << 1 | near >> 1) & paths & ~seeds;
        if (!__any_sync(SL_ALL_LANES, grown != 0))
            return seeds;
        seeds |= grown;
    }
}

/* Most chains are decided within their tile. Only those that reach its rim stay weak. */
__device__ void settle_in_tile(RowBits *strong, RowBits *weak)
{
    int row = threadIdx.x;
    Bits sides = Bits{1} << HALO | Bits{1} << (HALO + TILE_WIDTH - 1);
    Bits rim = row == 0 || row == TILE_HEIGHT - 1 ? ~Bits{0} : sides;
    strong[row].whole = flood(strong[row].whole, weak[row].whole);
    Bits undecided = weak[row].whole & ~strong[row].whole;
    weak[row].whole = flood(undecided & rim, undecided);
}

__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    thin(SlTraceEdges job, SlTiles tiles, Chains chains)
{
    __shared__ Tile tile, magnitudes;
    __shared__ RowBits strong[TILE_HEIGHT], weak[TILE_HEIGHT];
    SlTiles::Place place = tiles.place();
    load_tile(job.plane, place, tile);

    int x = sl_clamp(threadIdx.x, 1, PITCH - 2), top = threadIdx.y * RUN + HALO;
    SlGradient gradients[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        gradients[i] = gradient_at(tile, x, top + i);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        magnitudes[top + i][threadIdx.x] = sqrtf(sl_gradient_square(gradients[i]));
    if (threadIdx.y < 2) {
        int y = threadIdx.y == 0 ? HALO - 1 : HALO + TILE_HEIGHT;
        magnitudes[y][threadIdx.x] = sqrtf(sl_gradient_square(gradient_at(tile, x, y)));
    }
    __syncthreads();

    int width = job.plane.width, height = job.plane.height;
    int column = place.left + x - HALO, first_row = place.top + top - HALO;
    int half = threadIdx.x / SL_WARP, lane = threadIdx.x % SL_WARP;
    bool is_own = x >= HALO && x < HALO + TILE_WIDTH && column < width;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        int row = first_row + i;
        float edge = 0;
        if (is_own && column > 0 && column < width - 1 && row > 0 && row < height - 1)
            edge =
                sl_classify_edge(&magnitudes[top + i][x], PITCH, gradients[i], job.low, job.high);
        unsigned strong_lanes = __ballot_sync(SL_ALL_LANES, edge > 0);
        unsigned weak_lanes = __ballot_sync(SL_ALL_LANES, edge < 0);
        if (lane == 0) {
            strong[top - HALO + i].halves[half] = strong_lanes;
            weak[top - HALO + i].halves[half] = weak_lanes;
        }
    }
    __syncthreads();
    if (threadIdx.y == 0 && half == 0)
        settle_in_tile(strong, weak);
    __syncthreads();

    unsigned weak_rows = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        bool is_strong = strong[top - HALO + i].halves[half] >> lane & 1;
        bool is_weak = weak[top - HALO + i].halves[half] >> lane & 1;
        if (is_own && first_row + i < height)
            job.result[(first_row + i) * width + column] = is_weak ? SL_EDGE_WEAK : is_strong;
        weak_rows |= is_weak << i;
    }
    unsigned slot = sl_block_reserve(chains.count, __popc(weak_rows));
    for (; weak_rows != 0; weak_rows &= weak_rows - 1) {
        int pixel = (first_row + __ffs(weak_rows) - 1) * width + column;
        chains.pixels[slot++] = chains.parents[pixel] = pixel;
    }
}

/* Shortens the path on its way. Threads may race, but each only ever stores an ancestor. */
__device__ int find_root(volatile int *parents, int pixel)
{
    int previous = ANCHOR;
    while (pixel != ANCHOR) {
        int parent = parents[pixel];
        if (parent == pixel)
            break;
        if (previous != ANCHOR)
            parents[previous] = parent;
        previous = pixel;
        pixel = parent;
    }
    return pixel;
}

__device__ void join(int *parents, int a, int b)
{
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        if (a == b || atomicCAS(&parents[max(a, b)], max(a, b), min(a, b)) == max(a, b))
            return;
    }
}

__global__ void link_chains(const float *edges, int width, Chains chains)
{
    for (unsigned i = blockIdx.x * SL_BLOCK_THREADS + threadIdx.x; i < *chains.count;
         i += gridDim.x * SL_BLOCK_THREADS) {
        int pixel = chains.pixels[i];
        const int steps[] = {1, width - 1, width, width + 1};
        float before[4];
        bool is_anchored = false;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            before[k] = edges[pixel - steps[k]];
            is_anchored |= (before[k] > 0) | (edges[pixel + steps[k]] > 0);
        }
        if (is_anchored)
            join(chains.parents, pixel, ANCHOR);
#pragma unroll
        for (int k = 0; k < 4; k++)
            if (before[k] < 0)
                join(chains.parents, pixel, pixel - steps[k]);
    }
}

__global__ void settle_chains(float *edges, Chains chains)
{
    for (unsigned i = blockIdx.x * SL_BLOCK_THREADS + threadIdx.x; i < *chains.count;
         i += gridDim.x * SL_BLOCK_THREADS) {
        int pixel = chains.pixels[i];
        edges[pixel] = find_root(chains.parents, pixel) == ANCHOR ? 1 : 0;
    }
}

SlTiles tiles_of(const SlSmoothed &plane)
{
    return SlTiles::cover(plane.width, plane.height, TILE_WIDTH, TILE_HEIGHT);
}

} // namespace

SlStatus sl_cuda_gradient_energy(SlDevice *device, const SlGradientEnergy *job)
{
    SlTiles tiles = tiles_of(job->plane);
    SL_SCRATCH partial = {};
    SL_TRY(sl_buffer_allocate(&partial, device, 2 * tiles.count(), sizeof(double)));
    SL_TRY(sl_cuda_launch(device, sum_energy, {tiles.count(), {PITCH, STRIPS}}, job->plane, tiles,
                          (double *)partial.data));
    return sl_cuda_sum_rows(device, (double *)partial.data, 2, tiles.count(), job->sums);
}

SlStatus sl_cuda_trace_edges(SlDevice *device, const SlTraceEdges *job)
{
    int64_t pixels = (int64_t)job->plane.width * job->plane.height;
    SL_SCRATCH count = {};
    SL_SCRATCH storage = {};
    SL_TRY(sl_cuda_allocate_zeros(&count, device, 1, sizeof(unsigned)));
    SL_TRY(sl_buffer_allocate(&storage, device, 2 * pixels, sizeof(int)));
    Chains chains = {(unsigned *)count.data, (int *)storage.data, (int *)storage.data + pixels};
    SlTiles tiles = tiles_of(job->plane);
    SL_TRY(sl_cuda_launch(device, thin, {tiles.count(), {PITCH, STRIPS}}, *job, tiles, chains));
    /* The number of weak pixels stays on the device, so the grid just fills it. */
    SlGrid grid = {8 * sl_cuda(device)->multiprocessors};
    SL_TRY(sl_cuda_launch(device, link_chains, grid, job->result, job->plane.width, chains));
    return sl_cuda_launch(device, settle_chains, grid, job->result, chains);
}
