/* A block sorts the samples of a tile once. The ranks within a box are then those both in its band
 * of rows and in its band of columns, each a set of bits, and the median is found by counting them.
 * The cost hardly depends on the size of the box. */
#include "kernels/filter/cuda/filter.cuh"

namespace
{

constexpr int KEYS_EACH = 8;

/* A gap after every 32 keys spreads the probes of a binary search over the banks. */
__host__ __device__ constexpr int with_gaps(int rank)
{
    return rank + rank / SL_WARP;
}

/* For tiles of up to KEY_COUNT keys, and MAX_SIDE rows and columns. */
template <int KEY_COUNT, int SIDE> struct Shared {
    static constexpr int KEYS = KEY_COUNT, MAX_SIDE = SIDE, THREADS = KEYS / KEYS_EACH;
    /* The padding puts the sets of neighbouring lanes in different banks. */
    static constexpr int WORDS = KEYS / 32, PITCH = WORDS + 4;

    alignas(16) unsigned bands[2][MAX_SIDE][PITCH]; /* of columns, then of rows */
    int32_t sorted[with_gaps(KEYS)];
    int ties[KEYS]; /* keys that have taken their rank from this one on */
};

/* Of each pair of keys, the lower thread keeps the lesser. */
template <int THREADS>
__device__ __forceinline__ void exchange(int32_t (&keys)[KEYS_EACH], int distance, bool is_mirrored,
                                         int32_t *scratch)
{
    int mask = is_mirrored ? 2 * distance - 1 : distance, flip = is_mirrored ? KEYS_EACH - 1 : 0;
    int32_t others[KEYS_EACH];
    if (distance < SL_WARP) {
#pragma unroll
        for (int i = 0; i < KEYS_EACH; i++)
            others[i] = __shfl_xor_sync(SL_ALL_LANES, keys[i ^ flip], mask);
    } else {
#pragma unroll
        for (int i = 0; i < KEYS_EACH; i++)
            scratch[i * THREADS + threadIdx.x] = keys[i];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < KEYS_EACH; i++)
            others[i] = scratch[(i ^ flip) * THREADS + (threadIdx.x ^ mask)];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < KEYS_EACH; i++)
        keys[i] = threadIdx.x & distance ? max(keys[i], others[i]) : min(keys[i], others[i]);
}

/* Batcher's odd-even merge sort: runs of 1, 2 and 4 are merged in 1, 2 and 3 steps. */
__device__ __forceinline__ void sort_in_thread(int32_t (&keys)[KEYS_EACH])
{
#pragma unroll
    for (int run = 1; run < KEYS_EACH; run *= 2)
#pragma unroll
        for (int distance = KEYS_EACH / 2; distance > 0; distance /= 2)
#pragma unroll
            for (int i = 0; i + distance < KEYS_EACH; i++)
                if (int32_t key = keys[i]; distance <= run &&
                                           ((i & distance) == 0) == (distance == run) &&
                                           (i ^ (i + distance)) < 2 * run) {
                    keys[i] = min(key, keys[i + distance]);
                    keys[i + distance] = max(key, keys[i + distance]);
                }
}

/* A bitonic sort, in which each merge begins by comparing a run with its neighbour's mirror image.
 * The keys travel without their places, which halves the traffic between threads. */
template <int THREADS>
__device__ __forceinline__ void sort_in_block(int32_t (&keys)[KEYS_EACH], int32_t *scratch)
{
    sort_in_thread(keys);
#pragma unroll
    for (int run = 1; run < THREADS; run *= 2) {
#pragma unroll
        for (int distance = THREADS / 2; distance > 0; distance /= 2)
            if (distance <= run)
                exchange<THREADS>(keys, distance, distance == run, scratch);
#pragma unroll
        for (int distance = KEYS_EACH / 2; distance > 0; distance /= 2)
#pragma unroll
            for (int i = 0; i < KEYS_EACH; i++)
                if (int32_t key = keys[i]; (i & distance) == 0) {
                    keys[i] = min(key, keys[i ^ distance]);
                    keys[i ^ distance] = max(key, keys[i ^ distance]);
                }
    }
}

template <int KEYS> __device__ __forceinline__ int count_lower(const int32_t *sorted, int32_t key)
{
    int at = 0;
#pragma unroll
    for (int step = KEYS / 2; step > 0; step /= 2)
        if (sorted[at + with_gaps(step - 1)] < key)
            at += with_gaps(step);
    return at - at / with_gaps(SL_WARP);
}

/* Equal keys take their ranks in any order, which no median can tell. Spare keys sort last, or
 * among the NaN, and take none. */
template <typename Memory>
__device__ __forceinline__ void rank_tile(const SlMedian &job, SlTiles::Place corner, int side,
                                          bool is_flat, Memory &shared)
{
    int32_t own[KEYS_EACH], keys[KEYS_EACH];
    int3 places[KEYS_EACH];
#pragma unroll
    for (int i = 0; i < KEYS_EACH; i++) {
        unsigned index = i * Memory::THREADS + threadIdx.x, line = index / side;
        int x = index % side, y = line % side, z = is_flat ? 0 : line / side;
        const float *plane = z < job.z.taps ? sl_median_plane(&job, (int)corner.plane, z) : nullptr;
        int column = sl_border_index(corner.left + x - job.x.before, job.x.length, job.border);
        int row = sl_border_index(corner.top + y - job.y.before, job.y.length, job.border);
        float value = !plane || (row | column) < 0 ? 0 : plane[row * job.x.length + column];
        keys[i] = own[i] = z < job.z.taps ? sl_order_key(value) : INT32_MAX;
        places[i] = {x, y, z};
        shared.ties[index] = 0;
    }
    for (int i = threadIdx.x; i < 2 * Memory::MAX_SIDE * Memory::PITCH / 4; i += Memory::THREADS)
        ((uint4 *)shared.bands)[i] = {};
    sort_in_block<Memory::THREADS>(keys, shared.sorted);
#pragma unroll
    for (int i = 0; i < KEYS_EACH; i++)
        shared.sorted[with_gaps(threadIdx.x * KEYS_EACH) + i] = keys[i];
    __syncthreads();
    int lower[KEYS_EACH];
#pragma unroll
    for (int i = 0; i < KEYS_EACH; i++)
        lower[i] = count_lower<Memory::KEYS>(shared.sorted, own[i]);
#pragma unroll
    for (int i = 0; i < KEYS_EACH; i++) {
        if (places[i].z >= job.z.taps)
            continue;
        unsigned rank = lower[i] + atomicAdd(&shared.ties[lower[i]], 1);
        atomicOr(&shared.bands[0][places[i].x][rank / 32], 1U << rank % 32);
        atomicOr(&shared.bands[1][places[i].y][rank / 32], 1U << rank % 32);
    }
    __syncthreads();
}

/* Each line's set becomes that of the `taps` lines from it on. */
template <int PITCH> __device__ void widen_to_band(unsigned *word, int side, int taps)
{
    unsigned band = 0;
    for (int line = 0; line < taps - 1; line++)
        band ^= word[line * PITCH];
    for (int line = 0; line + taps <= side; line++) {
        unsigned leaving = word[line * PITCH];
        band ^= word[(line + taps - 1) * PITCH];
        word[line * PITCH] = band;
        band ^= leaving;
    }
}

/* The rank with `below` lower ones in both sets. */
__device__ int find_rank(const unsigned *columns, const unsigned *rows, int below)
{
    int word = 0;
    for (;; word += 4) {
        uint4 a = *(const uint4 *)(columns + word), b = *(const uint4 *)(rows + word);
        int count = __popc(a.x & b.x) + __popc(a.y & b.y) + __popc(a.z & b.z) + __popc(a.w & b.w);
        if (count > below)
            break;
        below -= count;
    }
    for (; __popc(columns[word] & rows[word]) <= below; word++)
        below -= __popc(columns[word] & rows[word]);
    unsigned bits = columns[word] & rows[word];
    for (; below > 0; below--)
        bits &= bits - 1;
    return word * 32 + __ffs(bits) - 1;
}

template <typename Memory, bool IS_FLAT>
__global__ void __launch_bounds__(Memory::THREADS, Memory::THREADS <= 512 ? 2 : 1)
    filter_by_ranks(const __grid_constant__ SlMedian job, SlTiles tiles, int side)
{
    extern __shared__ uint4 memory[];
    constexpr int WORDS = Memory::WORDS;
    auto &shared = *reinterpret_cast<Memory *>(memory);
    SlTiles::Place corner = tiles.place();
    side = IS_FLAT ? Memory::MAX_SIDE : side; /* which spares the divisions */
    rank_tile(job, corner, side, IS_FLAT, shared);
    if (int axis = threadIdx.x / WORDS; axis < 2)
        widen_to_band<Memory::PITCH>(&shared.bands[axis][0][threadIdx.x % WORDS], side,
                                     axis ? job.y.taps : job.x.taps);
    __syncthreads();

    int width = min(tiles.width, job.x.result_length - corner.left);
    int height = min(tiles.height, job.y.result_length - corner.top);
    float *result = job.result + corner.left +
                    (corner.plane * job.y.result_length + corner.top) * job.x.result_length;
    for (int i = threadIdx.x; i < width * height; i += Memory::THREADS) {
        int x = i % width, y = i / width;
        int rank = find_rank(shared.bands[0][x], shared.bands[1][y],
                             job.x.taps * job.y.taps * job.z.taps / 2);
        result[y * job.x.result_length + x] = sl_key_value(shared.sorted[with_gaps(rank)]);
    }
}

/* A tile has all the slices of a box, and as many rows and columns as then fit. */
template <typename Memory> int tile_side(const SlMedian &job)
{
    return sl_min((int)sqrt((double)(Memory::KEYS / job.z.taps)), Memory::MAX_SIDE);
}

template <typename Memory> SlStatus launch(SlDevice *device, const SlMedian &job)
{
    constexpr bool MAY_BE_FLAT = Memory::KEYS == Memory::MAX_SIDE * Memory::MAX_SIDE;
    int side = tile_side<Memory>(job);
    SlTiles tiles = SlTiles::cover(job.x.result_length, job.y.result_length, side - job.x.taps + 1,
                                   side - job.y.taps + 1);
    return sl_cuda_launch(
        device,
        job.z.taps == 1 ? filter_by_ranks<Memory, MAY_BE_FLAT> : filter_by_ranks<Memory, false>,
        {tiles.count((int64_t)job.z.result_length * job.channels), Memory::THREADS, sizeof(Memory)},
        job, tiles, side);
}

struct Choice {
    double cost; /* for each result, in units of what bisection spends on one sample of a box */
    SlStatus (*launch)(SlDevice *, const SlMedian &);
};

template <typename Memory> Choice consider(SlDevice *device, const SlMedian &job)
{
    constexpr double SORT_COST = 4, SEARCH_COST = 1.0 / 400; /* for each key */
    int side = tile_side<Memory>(job), width = side - job.x.taps + 1,
        height = side - job.y.taps + 1;
    if ((size_t)sl_cuda(device)->shared_limit < sizeof(Memory) || width < 1 || height < 1)
        return {INFINITY};
    return {Memory::KEYS * (SORT_COST / (width * height) + SEARCH_COST), launch<Memory>};
}

Choice choose(SlDevice *device, const SlMedian &job)
{
    return std::min({consider<Shared<1024, 32>>(device, job),
                     consider<Shared<4096, 64>>(device, job),
                     consider<Shared<8192, 64>>(device, job)},
                    [](Choice a, Choice b) { return a.cost < b.cost; });
}

} // namespace

bool sl_cuda_prefers_ranks(SlDevice *device, const SlMedian &job)
{
    return choose(device, job).cost < job.x.taps * job.y.taps * job.z.taps;
}

SlStatus sl_cuda_median_by_ranks(SlDevice *device, const SlMedian &job)
{
    return choose(device, job).launch(device, job);
}
