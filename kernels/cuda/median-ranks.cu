/* A block sorts the samples of a tile once. The ranks within a box are then those both in its band
 * of rows and in its band of columns, each a set of bits, and the median is found by counting them.
 * The cost hardly depends on the size of the box. */
#include "kernels/cuda/filter.cuh"

#include <cub/block/block_merge_sort.cuh>

namespace
{

constexpr int KEYS_EACH = 8;

/* For tiles of up to MOST_SIDE squared keys. */
template <int MOST_SIDE> struct Shared {
    static constexpr int KEYS = MOST_SIDE * MOST_SIDE, THREADS = KEYS / KEYS_EACH;
    /* The padding puts the sets of neighbouring lanes in different banks. */
    static constexpr int WORDS = KEYS / 32, PITCH = WORDS + 4;
    using Sort = cub::BlockMergeSort<int32_t, THREADS, KEYS_EACH, unsigned>;

    int32_t sorted[KEYS];
    union {
        typename Sort::TempStorage sorting;
        alignas(16) unsigned bands[2][MOST_SIDE][PITCH]; /* of columns, then of rows */
    };
};

/* The place of a key is its column, and its row times MOST_SIDE. Spare keys sort last, or among the
 * NaN, and have no place. */
template <int MOST_SIDE>
__device__ void sort_tile(const SlMedian &job, SlTiles::Place corner, int side,
                          Shared<MOST_SIDE> &shared)
{
    using Memory = Shared<MOST_SIDE>;
    constexpr unsigned NO_PLACE = Memory::KEYS;
    int32_t keys[KEYS_EACH];
    unsigned places[KEYS_EACH];
#pragma unroll
    for (int i = 0; i < KEYS_EACH; i++) {
        unsigned index = i * Memory::THREADS + threadIdx.x, line = index / side;
        int x = index % side, y = line % side, z = line / side;
        const float *plane = z < job.z.taps ? sl_median_plane(&job, (int)corner.plane, z) : nullptr;
        int column = sl_border_index(corner.left + x - job.x.before, job.x.length, job.border);
        int row = sl_border_index(corner.top + y - job.y.before, job.y.length, job.border);
        float value = !plane || (row | column) < 0 ? 0 : plane[row * job.x.length + column];
        keys[i] = z < job.z.taps ? sl_order_key(value) : INT32_MAX;
        places[i] = z < job.z.taps ? y * MOST_SIDE + x : NO_PLACE;
    }
    typename Memory::Sort sort(shared.sorting);
    sort.Sort(keys, places, [](int32_t a, int32_t b) { return a < b; });
    __syncthreads();
    for (int i = threadIdx.x; i < 2 * MOST_SIDE * Memory::PITCH; i += Memory::THREADS)
        (&shared.bands[0][0][0])[i] = 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < KEYS_EACH; i++) {
        unsigned rank = threadIdx.x * KEYS_EACH + i;
        shared.sorted[rank] = keys[i];
        if (places[i] == NO_PLACE)
            continue;
        atomicOr(&shared.bands[0][places[i] % MOST_SIDE][rank / 32], 1U << rank % 32);
        atomicOr(&shared.bands[1][places[i] / MOST_SIDE][rank / 32], 1U << rank % 32);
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

template <int MOST_SIDE>
__global__ void __launch_bounds__(Shared<MOST_SIDE>::THREADS, 2)
    filter_by_ranks(const __grid_constant__ SlMedian job, SlTiles tiles, int side)
{
    extern __shared__ uint4 memory[];
    using Memory = Shared<MOST_SIDE>;
    constexpr int WORDS = Memory::WORDS;
    auto &shared = *reinterpret_cast<Memory *>(memory);
    SlTiles::Place corner = tiles.place();
    sort_tile(job, corner, side, shared);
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
        result[y * job.x.result_length + x] = sl_key_value(shared.sorted[rank]);
    }
}

/* A tile has all the slices of a box, and as many rows and columns as then fit. */
int tile_side(const SlMedian &job, int most_side)
{
    return (int)sqrt((double)(most_side * most_side / job.z.taps));
}

/* For each result, in units of what bisection spends on one sample of a box. */
template <int MOST_SIDE> double cost(SlDevice *device, const SlMedian &job)
{
    constexpr double SORT_COST = 7, SEARCH_COST = 1.0 / 400; /* for each key */
    int side = tile_side(job, MOST_SIDE), width = side - job.x.taps + 1,
        height = side - job.y.taps + 1;
    if ((size_t)sl_cuda(device)->shared_limit < sizeof(Shared<MOST_SIDE>) || width < 1 ||
        height < 1)
        return INFINITY;
    return Shared<MOST_SIDE>::KEYS * (SORT_COST / (width * height) + SEARCH_COST);
}

template <int MOST_SIDE> SlStatus launch(SlDevice *device, const SlMedian &job)
{
    int side = tile_side(job, MOST_SIDE);
    SlTiles tiles = SlTiles::cover(job.x.result_length, job.y.result_length, side - job.x.taps + 1,
                                   side - job.y.taps + 1);
    return sl_cuda_launch(device, filter_by_ranks<MOST_SIDE>,
                          {tiles.count((int64_t)job.z.result_length * job.channels),
                           Shared<MOST_SIDE>::THREADS, sizeof(Shared<MOST_SIDE>)},
                          job, tiles, side);
}

} // namespace

bool sl_cuda_prefers_ranks(SlDevice *device, const SlMedian &job)
{
    return fmin(cost<32>(device, job), cost<64>(device, job)) <
           job.x.taps * job.y.taps * job.z.taps;
}

SlStatus sl_cuda_median_by_ranks(SlDevice *device, const SlMedian &job)
{
    return cost<32>(device, job) < cost<64>(device, job) ? launch<32>(device, job)
                                                         : launch<64>(device, job);
}
