/* Small boxes go through compiled networks, and larger ones through one built for them. For the
 * others a tile's samples are ranked once, and the box, a set of ranks held as bits, snakes through
 * the tile. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/median-network.h"
#include "kernels/cpu/sort.h"

typedef struct {
    int width, height;
    int columns, rows; /* with what the boxes reach */
} Tiling;

typedef struct {
    int64_t plane;
    int left, top, width, height;
    float *result;
    int32_t *keys; /* planes of the tiling's columns and rows */
} Tile;

SL_INLINE void load_keys(const SlMedian *job, Tiling tiling, Tile tile)
{
    int left = tile.left - job->x.before, length = job->x.length;
    int first = sl_clamp(-left, 0, tiling.columns),
        end = sl_clamp(length - left, first, tiling.columns);
    int32_t *keys = tile.keys;
    for (int z = 0; z < job->z.taps; z++) {
        const float *plane = sl_median_plane(job, tile.plane, z);
        for (int y = 0; y < tiling.rows; y++, keys += tiling.columns) {
            int64_t row = sl_border_index(tile.top + y - job->y.before, job->y.length, job->border);
            if (!plane || row < 0) {
                memset(keys, 0, (size_t)tiling.columns * sizeof *keys);
                continue;
            }
            const float *values = plane + row * length;
#pragma omp simd
            for (int x = first; x < end; x++)
                keys[x] = sl_order_key(values[left + x]);
            for (int i = 0; i < first + tiling.columns - end; i++) {
                int x = i < first ? i : i - first + end;
                int column = sl_border_index(left + x, length, job->border);
                keys[x] = column < 0 ? 0 : sl_order_key(values[column]);
            }
        }
    }
}

#define MOST_COMPILED_SIDE 7
#define NETWORK_WIDTH 1024
#define NETWORK_HEIGHT 16

SL_INLINE void run_network(const SlMedian *job, Tiling tiling, Tile tile, int side, int depth)
{
    float unused[NETWORK_WIDTH];
    for (int64_t y = 0; y < tile.height; y += 2) {
        float *upper = tile.result + y * job->x.result_length;
        float *lower = y + 1 < tile.height ? upper + job->x.result_length : unused;
        const int32_t *keys = tile.keys + y * tiling.columns;
#pragma omp simd
        for (int x = 0; x < tile.width; x++)
            sl_median_pair(keys + x,
                           (SlKeyBox){tiling.columns, tiling.columns * tiling.rows, side, depth},
                           upper + x, lower + x);
    }
}

SL_VECTORIZED static void filter_by_network(const SlMedian *job, Tiling tiling, Tile tile)
{
    load_keys(job, tiling, tile);
    if (job->z.taps == 3)
        run_network(job, tiling, tile, 3, 3);
    else if (job->x.taps == 2)
        run_network(job, tiling, tile, 2, 1);
    else if (job->x.taps == 3)
        run_network(job, tiling, tile, 3, 1);
    else if (job->x.taps == 4)
        run_network(job, tiling, tile, 4, 1);
    else if (job->x.taps == 5)
        run_network(job, tiling, tile, 5, 1);
    else if (job->x.taps == 6)
        run_network(job, tiling, tile, 6, 1);
    else
        run_network(job, tiling, tile, 7, 1);
}

SL_VECTORIZED static void filter_by_built_network(const SlMedian *job, Tiling tiling, Tile tile,
                                                  const SlMedianNetwork *network)
{
    load_keys(job, tiling, tile);
    int32_t *keys = tile.keys;
    const SlExchange *exchanges = network->exchanges;
    for (int i = 0, count = network->count; i < count; i++) {
        SlExchange each = exchanges[i];
        const int32_t *first = keys + each.first, *second = keys + each.second;
        int32_t *lesser = keys + each.lesser, *greater = keys + each.greater;
        SL_UNROLL
        for (int start = 0; start < SL_MEDIAN_LANES; start += 8)
#pragma omp simd
            for (int x = start; x < start + 8; x++) {
                int32_t a = first[x], b = second[x];
                lesser[x] = sl_min(a, b);
                greater[x] = sl_max(a, b);
            }
    }
    for (int64_t y = 0; y < tile.height; y++) {
        const int32_t *medians = keys + network->medians[y];
        float *result = tile.result + y * job->x.result_length;
#pragma omp simd
        for (int x = 0; x < tile.width; x++)
            result[x] = sl_key_value(medians[x]);
    }
}

typedef struct {
    uint64_t *words;
    int word, below; /* where the last median was, and the ranks in the words before that */
} RankSet;

/* Moves one side of the box: the ranks at `leaving` go, and those at `entering` come. */
SL_INLINE void exchange(RankSet *set, const int32_t *leaving, const int32_t *entering, int count,
                        int64_t stride)
{
    int split = set->word * 64;
    for (int64_t i = 0; i < count * stride; i += stride) {
        set->words[leaving[i] >> 6] ^= (uint64_t)1 << (leaving[i] & 63);
        set->words[entering[i] >> 6] ^= (uint64_t)1 << (entering[i] & 63);
        set->below += (entering[i] < split) - (leaving[i] < split);
    }
}

SL_INLINE int find_rank(RankSet *set, int position)
{
    while (set->below > position)
        set->below -= __builtin_popcountll(set->words[--set->word]);
    while (set->below + __builtin_popcountll(set->words[set->word]) <= position)
        set->below += __builtin_popcountll(set->words[set->word++]);
    uint64_t bits = set->words[set->word];
    for (int i = set->below; i < position; i++)
        bits &= bits - 1;
    return set->word * 64 + __builtin_ctzll(bits);
}

/* `entries` has room for twice the keys. */
SL_VECTORIZED static void filter_by_ranks(const SlMedian *job, Tiling tiling, Tile tile,
                                          uint64_t *entries)
{
    int64_t pitch = tiling.columns, area = pitch * tiling.rows;
    int count = (int)area * job->z.taps, width = job->x.taps, height = job->y.taps;
    load_keys(job, tiling, tile);
    for (int i = 0; i < count; i++)
        entries[i] = (uint64_t)((uint32_t)tile.keys[i] ^ 1U << 31) << 32 | (uint32_t)i;
    const uint64_t *sorted = sl_cpu_sort_entries(entries, entries + count, count);
    int32_t *ranks = tile.keys;
    for (int i = 0; i < count; i++)
        ranks[(uint32_t)sorted[i]] = i;

    RankSet set = {sorted == entries ? entries + count : entries, 0, 0};
    memset(set.words, 0, (size_t)sl_divide_up(count, 64) * sizeof *set.words);
    for (int i = 0; i < width * height * job->z.taps; i++) {
        int rank = ranks[i / (width * height) * area + i / width % height * pitch + i % width];
        set.words[rank >> 6] |= (uint64_t)1 << (rank & 63);
    }
    for (int y = 0, x = 0; y < tile.height; y++) {
        for (int z = 0; y > 0 && z < job->z.taps; z++) {
            const int32_t *above = ranks + z * area + (y - 1) * pitch + x;
            exchange(&set, above, above + height * pitch, width, 1);
        }
        for (int step = y % 2 ? -1 : 1;; x += step) {
            uint64_t entry = sorted[find_rank(&set, width * height * job->z.taps / 2)];
            tile.result[(int64_t)y * job->x.result_length + x] =
                sl_key_value((int32_t)((uint32_t)(entry >> 32) ^ 1U << 31));
            if (x + step < 0 || x + step == tile.width)
                break;
            for (int z = 0; z < job->z.taps; z++) {
                const int32_t *first = ranks + z * area + y * pitch + x;
                exchange(&set, step > 0 ? first : first + width - 1,
                         step > 0 ? first + width : first - 1, height, pitch);
            }
        }
    }
}

SlStatus sl_cpu_median(SlDevice *device, const SlMedian *job)
{
    bool is_small = sl_has_network(job) && job->x.taps <= MOST_COMPILED_SIDE;
    SL_SCRATCH storage = {0};
    SlMedianNetwork network = {0};
    if (!is_small)
        SL_TRY(sl_median_network_build(device, job, &storage, &network));
    bool is_ranked = !is_small && network.count == 0;
    int side = sl_max(2 * job->x.taps, 32), width = job->x.result_length,
        height = job->y.result_length;
    /* Equal tiles: a narrow last one would be loaded at full width. */
    Tiling tiling = {
        .width = (int)sl_divide_up(width, sl_divide_up(width, is_small ? NETWORK_WIDTH : side)),
        .height = is_small ? NETWORK_HEIGHT : sl_min(side, height)};
    if (network.count > 0)
        tiling = (Tiling){.width = SL_MEDIAN_LANES, .height = SL_MEDIAN_ROWS};
    tiling.columns = tiling.width + job->x.taps - 1;
    tiling.rows = tiling.height + job->y.taps - 1;
    int64_t count = (int64_t)tiling.columns * tiling.rows * job->z.taps;
    if (count > INT32_MAX)
        return SL_OUT_OF_MEMORY;
    SL_SCRATCH keys = {0};
    SL_SCRATCH entries = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&keys, device, sl_max((int)count, network.memory),
                                      sizeof(int32_t)));
    SL_TRY(
        sl_cpu_allocate_per_thread(&entries, device, is_ranked ? 2 * count : 0, sizeof(uint64_t)));
    int64_t across = sl_divide_up(width, tiling.width), down = sl_divide_up(height, tiling.height);
    SL_PARALLEL_FOR(device, 2)
    for (int64_t index = 0; index < across * down * job->channels * job->z.result_length; index++) {
        if (sl_device_is_cancelled(device))
            continue;
        Tile tile = {index / (across * down), (int)(index % across) * tiling.width,
                     (int)(index / across % down) * tiling.height, .keys = sl_cpu_own_part(&keys)};
        tile.width = sl_min(tiling.width, width - tile.left);
        tile.height = sl_min(tiling.height, height - tile.top);
        tile.result = job->result + (tile.plane * height + tile.top) * width + tile.left;
        if (is_small)
            filter_by_network(job, tiling, tile);
        else if (is_ranked)
            filter_by_ranks(job, tiling, tile, sl_cpu_own_part(&entries));
        else
            filter_by_built_network(job, tiling, tile, &network);
    }
    return sl_cpu_outcome(device);
}
