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

void sl_sort_by_falling_value(void *items, guint count, size_t item_size)
{
    sl_sort_by_key(items, count, item_size, falling_value, NULL);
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
static guint *link_neighbours(const GArray *maxima)
{
    const SlMaximum *points = (const SlMaximum *)(void *)maxima->data;
    guint *parents = g_new0(guint, maxima->len + 1), above = 0;
    for (guint i = 0; i < maxima->len; i++) {
        SlMaximum point = points[i];
        parents[i] = i;
        if (i > 0 && points[i - 1].y == point.y && points[i - 1].x == point.x - 1)
            join(parents, i, i - 1);
        while (compare_positions(&points[above], &(SlMaximum){point.x - 1, point.y - 1, 0}) < 0)
            above++;
        for (guint j = above; points[j].y == point.y - 1 && points[j].x <= point.x + 1; j++)
            join(parents, i, j);
    }
    return parents;
}

GArray *sl_group_plateaus(GArray *maxima, int width)
{
    sl_sort_by_key(maxima->data, maxima->len, sizeof(SlMaximum), raster_position, &width);
    g_autofree guint *parents = link_neighbours(maxima);
    g_autofree guint *numbers = g_new0(guint, maxima->len + 1);
    GArray *plateaus = g_array_new(FALSE, FALSE, sizeof(SlPlateau));
    for (guint i = 0; i < maxima->len; i++) {
        SlMaximum point = g_array_index(maxima, SlMaximum, i);
        guint root = find_root(parents, i);
        if (root == i) {
            numbers[i] = plateaus->len;
            g_array_append_vals(plateaus, &(SlPlateau){.first = point}, 1);
        }
        SlPlateau *plateau = &g_array_index(plateaus, SlPlateau, numbers[root]);
        plateau->sum_x += point.x;
        plateau->sum_y += point.y;
        plateau->size++;
        plateau->first.value = MAX(plateau->first.value, point.value);
    }
    SlPlateau *all = (SlPlateau *)(void *)plateaus->data;
    for (guint i = 0; i < plateaus->len / 2; i++) {
        SlPlateau early = all[i];
        all[i] = all[plateaus->len - 1 - i];
        all[plateaus->len - 1 - i] = early;
    }
    sl_sort_by_falling_value(all, plateaus->len, sizeof *all);
    return plateaus;
}

SlMaximum sl_plateau_centroid(const SlPlateau *plateau)
{
    if (plateau->size == 1)
        return plateau->first;
    return (SlMaximum){(int)nearbyint((double)plateau->sum_x / (double)plateau->size),
                       (int)nearbyint((double)plateau->sum_y / (double)plateau->size),
                       plateau->first.value};
}

const SlMaximum *sl_find_maximum_at(const GArray *maxima, SlMaximum place)
{
    return bsearch(&place, maxima->data, maxima->len, sizeof place, compare_positions);
}

bool sl_ranks_ahead(SlMaximum a, SlMaximum b)
{
    return a.value != b.value ? a.value > b.value : compare_positions(&a, &b) > 0;
}
