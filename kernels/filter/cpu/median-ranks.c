/* A tile's samples are ranked once, and the box, a set of ranks held as bits, snakes through the
 * tile. */
#include "kernels/filter/cpu/median.h"
#include "kernels/runtime/cpu/sort.h"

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

/* The memory holds two entries for each key, and then the keys. */
SL_VECTORIZED static void filter_tile(const SlMedian *job, SlMedianTile tile)
{
    int rows = tile.height + job->y.taps - 1;
    int64_t pitch = tile.width + job->x.taps - 1, area = pitch * rows;
    int count = (int)area * job->z.taps, width = job->x.taps, height = job->y.taps;
    uint64_t *entries = tile.memory;
    int32_t *keys = (int32_t *)(entries + (int64_t)2 * count);
    sl_cpu_load_keys(job, tile, (int)pitch, rows, (SlKeyLayout){1, 0, (int)pitch, (int)area}, keys);
    for (int i = 0; i < count; i++)
        entries[i] = (uint64_t)((uint32_t)keys[i] ^ 1U << 31) << 32 | (uint32_t)i;
    const uint64_t *sorted = sl_cpu_sort_entries(entries, entries + count, count);
    int32_t *ranks = keys;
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

SlStatus sl_cpu_median_by_ranks(SlDevice *device, const SlMedian *job)
{
    int side = sl_max(2 * job->x.taps, 32);
    int width = sl_min(side, job->x.result_length), height = sl_min(side, job->y.result_length);
    int64_t count = (int64_t)(width + job->x.taps - 1) * (height + job->y.taps - 1) * job->z.taps;
    if (count > INT32_MAX)
        return SL_OUT_OF_MEMORY;
    return sl_cpu_median_of_tiles(
        device, job,
        (SlMedianMethod){filter_tile, width, height,
                         count * (int64_t)(2 * sizeof(uint64_t) + sizeof(int32_t)), NULL});
}
