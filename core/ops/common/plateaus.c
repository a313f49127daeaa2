#include "core/ops/common/plateaus.h"

#include "core/ops/common/key-sort.h"

static int compare_positions(const void *first, const void *second)
{
    const SlMaximum *a = first, *b = second;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

static uint32_t raster_position(const void *item, const void *width)
{
    const SlMaximum *point = item;
    return (uint32_t)(point->y * *(const int *)width + point->x);
}

static uint32_t falling_value(const void *item, G_GNUC_UNUSED const void *data)
{
    return ~sl_float_rank(((const SlMaximum *)item)->value);
}

SlStatus sl_sort_by_falling_value(void *items, int64_t count, size_t item_size)
{
    return sl_sort_by_key(items, count, item_size, falling_value, NULL);
}

static guint find_root(guint *parents, guint index)
{
    while (parents[index] != index)
        index = parents[index] = parents[parents[index]];
    return index;
}

static void join(guint *parents, guint a, guint b)
{
    a = find_root(parents, a);
    b = find_root(parents, b);
    parents[MAX(a, b)] = MIN(a, b);
}

/* Links each maximum to the first one of its 8-connected group. */
static void link_neighbours(const SlMaxima *maxima, bool joins_unequal, guint *parents)
{
    const SlMaximum *points = maxima->items;
    guint above = 0;
    for (guint i = 0; i < maxima->count; i++) {
        SlMaximum point = points[i];
        parents[i] = i;
        if (i > 0 && points[i - 1].y == point.y && points[i - 1].x == point.x - 1 &&
            (joins_unequal || points[i - 1].value == point.value))
            join(parents, i, i - 1);
        while (compare_positions(&points[above], &(SlMaximum){point.x - 1, point.y - 1, 0}) < 0)
            above++;
        for (guint j = above; points[j].y == point.y - 1 && points[j].x <= point.x + 1; j++)
            if (joins_unequal || points[j].value == point.value)
                join(parents, i, j);
    }
}

SlStatus sl_group_plateaus(SlMaxima *maxima, int width, bool joins_unequal, SlPlateaus *plateaus)
{
    SL_TRY(
        sl_sort_by_key(maxima->items, maxima->count, sizeof(SlMaximum), raster_position, &width));
    g_autofree guint *parents = NULL, *numbers = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(parents, maxima->count));
    SL_TRY(SL_ALLOCATE_ZEROED(numbers, maxima->count));
    link_neighbours(maxima, joins_unequal, parents);
    for (guint i = 0; i < maxima->count; i++) {
        SlMaximum point = maxima->items[i];
        guint root = find_root(parents, i);
        if (root == i) {
            numbers[i] = (guint)plateaus->count;
            SL_TRY(SL_LIST_ADD(plateaus, (SlPlateau){.first = point}));
        }
        SlPlateau *plateau = &plateaus->items[numbers[root]];
        plateau->sum_x += point.x;
        plateau->sum_y += point.y;
        plateau->size++;
        plateau->first.value = MAX(plateau->first.value, point.value);
    }
    SlPlateau *all = plateaus->items;
    for (int64_t i = 0; i < plateaus->count / 2; i++) {
        SlPlateau early = all[i];
        all[i] = all[plateaus->count - 1 - i];
        all[plateaus->count - 1 - i] = early;
    }
    return sl_sort_by_falling_value(all, plateaus->count, sizeof *all);
}

SlMaximum sl_plateau_centroid(const SlPlateau *plateau)
{
    if (plateau->size == 1)
        return plateau->first;
    return (SlMaximum){(int)nearbyint((double)plateau->sum_x / (double)plateau->size),
                       (int)nearbyint((double)plateau->sum_y / (double)plateau->size),
                       plateau->first.value};
}

const SlMaximum *sl_find_maximum_at(const SlMaxima *maxima, SlMaximum place)
{
    return bsearch(&place, maxima->items, (size_t)maxima->count, sizeof place, compare_positions);
}

bool sl_ranks_ahead(SlMaximum a, SlMaximum b)
{
    return a.value != b.value ? a.value > b.value : compare_positions(&a, &b) > 0;
}
