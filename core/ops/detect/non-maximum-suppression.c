/* Each box that is kept stamps a map with the places where another would overlap it too much. */
#include "core/ops/detect/non-maximum-suppression.h"
#include "kernels/detect/maxima.h"

#include <stdlib.h>

#define WORD_BITS 64
#define LINE_WORDS 8 /* in a line of the cache */
#define PREFETCHED_BOXES 8

/* A bit for each place, in upright strips one word wide. */
typedef struct {
    int strips, rows;
    uint64_t *words;
} Bits;

typedef struct {
    Bits taken;
    int reach_x, reach_y; /* a box takes no place farther away */
    Bits stamp; /* the places that it takes, from -reach_x and -reach_y, between empty strips */
} Map;

static void clear_map(Map *map)
{
    g_free(map->taken.words);
    g_free(map->stamp.words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Map, clear_map)

static SlStatus allocate_bits(Bits *bits, int strips, int rows)
{
    *bits = (Bits){strips, rows, NULL};
    return SL_ALLOCATE_ZEROED(bits->words, (int64_t)strips * rows);
}

static uint64_t *strip_of(Bits bits, int strip)
{
    return bits.words + (ptrdiff_t)strip * bits.rows;
}

/* Of a word, those below the bit `end`, which may lie outside it. */
static uint64_t bits_below(int end)
{
    return end >= WORD_BITS ? UINT64_MAX : (UINT64_C(1) << MAX(end, 0)) - 1;
}

/* The greatest shift along one side at which two boxes overlap too much, or -1. They have `common`
 * pixels in common along the other side. */
static int find_reach(int side, int common, double area, double limit)
{
    int clear = side, reach = -1;
    while (clear - reach > 1) {
        int middle = (reach + clear) / 2;
        double shared = (double)(side - middle) * common;
        *(shared > limit * (2 * area - shared) ? &reach : &clear) = middle;
    }
    return reach;
}

static SlStatus set_up(Map *map, SlShape shape, int box_width, int box_height, double limit)
{
    double area = (double)box_width * box_height;
    SL_TRY(allocate_bits(&map->taken, (int)shape.x / WORD_BITS + 1, (int)shape.y));
    map->reach_x = MAX(find_reach(box_width, box_height, area, limit), 0);
    map->reach_y = MAX(find_reach(box_height, box_width, area, limit), 0);
    SL_TRY(allocate_bits(&map->stamp, 2 * map->reach_x / WORD_BITS + 3, 2 * map->reach_y + 1));
    for (int row = 0; row < map->stamp.rows; row++) {
        int reach = find_reach(box_width, box_height - abs(row - map->reach_y), area, limit);
        for (int strip = 1; strip < map->stamp.strips - 1; strip++) {
            int middle = map->reach_x - (strip - 1) * WORD_BITS;
            strip_of(map->stamp, strip)[row] =
                bits_below(middle + reach + 1) & ~bits_below(middle - reach);
        }
    }
    return SL_OK;
}

static void add_shifted(uint64_t *restrict words, const uint64_t *own, const uint64_t *before,
                        int count, int shift)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        words[i] |= own[i] << shift | before[i] >> 1 >> (WORD_BITS - 1 - shift);
}

static void stamp(const Map *map, int x, int y)
{
    int shift = (x - map->reach_x) & (WORD_BITS - 1),
        first = (x - map->reach_x - shift) / WORD_BITS;
    int last = MIN((x + map->reach_x) / WORD_BITS, map->taken.strips - 1);
    int top = MAX(y - map->reach_y, 0), rows = MIN(y + map->reach_y + 1, map->taken.rows) - top;
    for (int strip = MAX(first, 0); strip <= last; strip++) {
        const uint64_t *before = strip_of(map->stamp, strip - first) + top - (y - map->reach_y);
        add_shifted(strip_of(map->taken, strip) + top, before + map->stamp.rows, before, rows,
                    shift);
    }
}

SlStatus sl_drop_overlaps(SlMaxima *corners, SlShape shape, int box_width, int box_height,
                          double limit)
{
    g_auto(Map) map = {0};
    SL_TRY(set_up(&map, shape, box_width, box_height, limit));
    SlMaximum *all = corners->items;
    int64_t kept = 0;
    for (int64_t i = 0; i < corners->count; i++) {
        SlMaximum box = all[i], later = all[MIN(i + PREFETCHED_BOXES, corners->count - 1)];
        for (int line = -2; line <= 2; line++)
            __builtin_prefetch(strip_of(map.taken, later.x / WORD_BITS) +
                               CLAMP(later.y + line * LINE_WORDS, 0, map.taken.rows - 1));
        if (strip_of(map.taken, box.x / WORD_BITS)[box.y] >> box.x % WORD_BITS & 1)
            continue;
        stamp(&map, box.x, box.y);
        all[kept++] = box;
    }
    corners->count = kept;
    return SL_OK;
}
