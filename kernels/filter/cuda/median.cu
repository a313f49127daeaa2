/* Small boxes go through sorting networks, and others bisect the range of their keys. */
#include "kernels/filter/kernels.h"
#include "kernels/filter/median-networks.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

constexpr int WARPS = SL_BLOCK_THREADS / SL_WARP;
constexpr int TILE_WIDTH = 64, TILE_HEIGHT = 32;

/* A warp loads whole rows. All loads come first, so that they overlap. */
template <int ROWS, int COLUMNS>
__device__ __forceinline__ void load_keys(const SlMedian &job, const float *plane,
                                          SlTiles::Place place, int32_t (&tile)[ROWS][COLUMNS])
{
    constexpr int ACROSS = (COLUMNS + SL_WARP - 1) / SL_WARP, DOWN = (ROWS + WARPS - 1) / WARPS;
    int lane = threadIdx.x % SL_WARP, warp = threadIdx.x / SL_WARP, columns[ACROSS];
    float values[DOWN][ACROSS];
#pragma unroll
    for (int i = 0; i < ACROSS; i++) {
        int x = lane + i * SL_WARP;
        columns[i] = plane && x < COLUMNS
                         ? sl_border_index(place.left + x - job.x.before, job.x.length, job.border)
                         : -1;
    }
#pragma unroll
    for (int j = 0; j < DOWN; j++) {
        int y = warp + j * WARPS;
        int row =
            y < ROWS ? sl_border_index(place.top + y - job.y.before, job.y.length, job.border) : -1;
#pragma unroll
        for (int i = 0; i < ACROSS; i++)
            values[j][i] =
                (row | columns[i]) < 0 ? 0 : __ldg(plane + (row * job.x.length + columns[i]));
    }
#pragma unroll
    for (int j = 0; j < DOWN; j++)
#pragma unroll
        for (int i = 0; i < ACROSS; i++)
            if (warp + j * WARPS < ROWS && lane + i * SL_WARP < COLUMNS)
                tile[warp + j * WARPS][lane + i * SL_WARP] = sl_order_key(values[j][i]);
}

/* A thread with several groups has the compiler sort the lines that they share only once. */
template <int SIDE, int DEPTH, int ACROSS, int DOWN, auto FIND_MEDIANS>
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    filter_by_network(const __grid_constant__ SlMedian job, SlTiles tiles)
{
    constexpr int RUN = TILE_WIDTH * TILE_HEIGHT / SL_BLOCK_THREADS / ACROSS;
    constexpr int ROWS = TILE_HEIGHT + SIDE - 1;
    /* Whole groups in a row let a thread load its keys in pairs. */
    constexpr int COLUMNS = (TILE_WIDTH + SIDE - 2 + ACROSS) / ACROSS * ACROSS;
    __shared__ __align__(16) int32_t tile[DEPTH][ROWS][COLUMNS];
    SlTiles::Place place = tiles.place();
    for (int z = 0; z < DEPTH; z++)
        load_keys(job, sl_median_plane(&job, (int)place.plane, z), place, tile[z]);
    __syncthreads();

    int left = threadIdx.x * ACROSS % TILE_WIDTH, top = threadIdx.x * ACROSS / TILE_WIDTH * RUN;
    int width = job.x.result_length, columns = width - place.left - left;
    int rows = job.y.result_length - place.top - top;
    if (columns <= 0)
        return;
    float medians[RUN * ACROSS];
#pragma unroll
    for (int y = 0; y < RUN; y += DOWN)
        FIND_MEDIANS(&tile[0][top + y][left], {1, 0, COLUMNS, ROWS * COLUMNS}, &medians[y * ACROSS],
                     ACROSS);
    float *result = job.result + (place.plane * job.y.result_length + place.top + top) * width +
                    place.left + left;
#pragma unroll
    for (int y = 0; y < RUN; y++)
#pragma unroll
        for (int x = 0; x < ACROSS; x++)
            if (y < rows && x < columns)
                result[y * width + x] = medians[y * ACROSS + x];
}

/* Keys with their borders, as (slices, channel, rows, columns). */
struct Padded {
    int32_t *keys;
    int columns, rows;
};

__global__ void pad_keys(SlPatches patches, SlMedian job, int32_t *keys)
{
    const float *plane = sl_median_plane(&job, patches.tiles.place().plane, 0);
    patches.fill(keys, patches.width, [&](int x, int y) {
        int column = sl_border_index(x - job.x.before, job.x.length, job.border);
        int row = sl_border_index(y - job.y.before, job.y.length, job.border);
        return !plane || column < 0 || row < 0 ? 0
                                               : sl_order_key(plane[row * job.x.length + column]);
    });
}

/* Each pass counts the keys up to the middle of the range, and shrinks the range to the nearest key
 * on the median's side. That takes a few more passes than the logarithm of their number. */
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    filter_by_bisection(SlMedian job, Padded padded, SlTiles tiles, unsigned first_tile)
{
    SlTiles::Place place = tiles.place(first_tile + blockIdx.x);
    int x = place.left + threadIdx.x % SL_WARP, y = place.top + threadIdx.x / SL_WARP;
    if (x >= job.x.result_length || y >= job.y.result_length)
        return;
    int64_t area = (int64_t)padded.rows * padded.columns;
    const int32_t *corner = padded.keys + place.plane * area + (int64_t)y * padded.columns + x;
    auto for_each_key = [&](auto visit) {
        for (int z = 0; z < job.z.taps; z++) {
            const int32_t *row = corner + z * job.channels * area;
            for (int j = 0; j < job.y.taps; j++, row += padded.columns)
#pragma unroll 4
                for (int i = 0; i < job.x.taps; i++)
                    visit(__ldg(row + i));
        }
    };
    int32_t low = INT32_MAX, high = INT32_MIN;
    for_each_key([&](int32_t key) {
        low = min(low, key);
        high = max(high, key);
    });
    while (low < high) {
        /* Keys are logarithmic, so about 0 their middle would peel off one key at a time. */
        int32_t middle = sl_order_key(sl_key_value(low) / 2 + sl_key_value(high) / 2);
        int32_t pivot = middle >= low && middle < high ? middle : ((int64_t)low + high) >> 1;
        /* Modulo 2^32, the keys above the pivot come first and those up to it last. */
        unsigned start = (unsigned)pivot + 1, least = UINT32_MAX, most = 0;
        int count = 0;
        for_each_key([&](int32_t key) {
            count += key <= pivot;
            least = min(least, key - start);
            most = max(most, key - start);
        });
        if (count > job.x.taps * job.y.taps * job.z.taps / 2)
            high = (int32_t)(most + start);
        else
            low = (int32_t)(least + start);
    }
    job.result[(place.plane * job.y.result_length + y) * job.x.result_length + x] =
        sl_key_value(low);
}

SlStatus bisect(SlDevice *device, const SlMedian &job)
{
    constexpr int64_t KEYS_PER_LAUNCH = int64_t{1} << 31, MIN_TILES = 512;
    SlPatches patches(job.x.result_length + job.x.taps - 1, job.y.result_length + job.y.taps - 1);
    int64_t planes = (int64_t)(job.z.result_length + job.z.taps - 1) * job.channels;
    SL_SCRATCH keys = {};
    SL_TRY(sl_buffer_allocate(&keys, device, planes * patches.width * patches.height,
                              sizeof(int32_t)));
    Padded padded = {(int32_t *)keys.data, patches.width, patches.height};
    SL_TRY(sl_cuda_launch(device, pad_keys, patches.grid(planes), patches, job, padded.keys));

    SlTiles tiles = SlTiles::cover(job.x.result_length, job.y.result_length, SL_WARP, WARPS);
    int64_t count = tiles.count((int64_t)job.z.result_length * job.channels);
    int64_t each = std::max(
        KEYS_PER_LAUNCH / SL_BLOCK_THREADS / job.x.taps / job.y.taps / job.z.taps, MIN_TILES);
    for (int64_t first = 0; first < count; first += each) {
        if (first > 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(sl_cuda_launch(device, filter_by_bisection, {std::min(each, count - first)}, job,
                              padded, tiles, (unsigned)first));
    }
    return SL_OK;
}

} // namespace

SlStatus sl_cuda_median(SlDevice *device, const SlMedian *job)
{
    void (*network)(SlMedian, SlTiles) = nullptr;
#define CHOOSE(side, depth, across, down)                                                          \
    if (sl_median_has_box(job, side, depth))                                                       \
        network = filter_by_network<side, depth, across, down, sl_medians_##side##_##depth>;
    SL_MEDIAN_NETWORKS(CHOOSE)
    if (!network)
        return bisect(device, *job);
    SlTiles tiles =
        SlTiles::cover(job->x.result_length, job->y.result_length, TILE_WIDTH, TILE_HEIGHT);
    return sl_cuda_launch(
        device, network, {tiles.count((int64_t)job->z.result_length * job->channels)}, *job, tiles);
}
