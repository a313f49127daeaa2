#include "core/ops/prominence.h"

#include "core/ops/key-sort.h"
#include "core/ops/point-grid.h"

/* With more maxima the search is repeated, which then costs little beside sorting them. */
#define MOST_FIRST_CAPACITY (1 << 20)

/* Touching maxima, which count as one peak at their centroid. */
typedef struct {
    SlMaximum peak;
    int64_t sum_x, sum_y, size;
} Plateau;

static int compare_positions(const void *first, const void *second)
{
    const SlMaximum *a = first, *b = second;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

static uint32_t raster_position(const void *item, const void *search)
{
    const SlMaximum *point = item;
    return (uint32_t)(point->y * ((const SlPeakSearch *)search)->width + point->x);
}

/* Of an item that starts with an SlMaximum. */
static uint32_t falling_value(const void *item, G_GNUC_UNUSED const void *data)
{
    return ~sl_float_rank(((const SlMaximum *)item)->value);
}

static SlStatus find_maxima(SlRun *run, const SlPeakSearch *search, float threshold, GArray *maxima)
{
    /* Only equal maxima can lie closer than this. */
    int64_t count = MIN(sl_divide_up(search->width, search->reach_x + 1) *
                            sl_divide_up(search->height, search->reach_y + 1),
                        MOST_FIRST_CAPACITY);
    while (count > maxima->len) {
        g_array_set_size(maxima, (guint)count);
        SlFindMaxima job = {search->plane,
                            search->width,
                            search->height,
                            search->reach_x,
                            search->reach_y,
                            threshold,
                            (SlMaximum *)(void *)maxima->data,
                            count,
                            &count};
        SL_TRY(SL_KERNEL(run, find_maxima, &job));
    }
    g_array_set_size(maxima, (guint)count);
    sl_sort_by_key(maxima->data, maxima->len, sizeof(SlMaximum), raster_position, search);
    return SL_OK;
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

/* The higher first, and among equals the one that starts later. */
static GArray *group_plateaus(const GArray *maxima)
{
    g_autofree guint *parents = link_neighbours(maxima);
    g_autofree guint *numbers = g_new0(guint, maxima->len + 1);
    GArray *plateaus = g_array_new(FALSE, FALSE, sizeof(Plateau));
    for (guint i = 0; i < maxima->len; i++) {
        SlMaximum point = g_array_index(maxima, SlMaximum, i);
        guint root = find_root(parents, i);
        if (root == i) {
            numbers[i] = plateaus->len;
            g_array_append_vals(plateaus, &(Plateau){.peak = point}, 1);
        }
        Plateau *plateau = &g_array_index(plateaus, Plateau, numbers[root]);
        plateau->sum_x += point.x;
        plateau->sum_y += point.y;
        plateau->size++;
        plateau->peak.value = MAX(plateau->peak.value, point.value);
    }
    for (guint i = 0; i < plateaus->len; i++) {
        Plateau *plateau = &g_array_index(plateaus, Plateau, i);
        plateau->peak.x = (int)nearbyint((double)plateau->sum_x / (double)plateau->size);
        plateau->peak.y = (int)nearbyint((double)plateau->sum_y / (double)plateau->size);
    }
    Plateau *all = (Plateau *)(void *)plateaus->data;
    for (guint i = 0; i < plateaus->len / 2; i++) {
        Plateau early = all[i];
        all[i] = all[plateaus->len - 1 - i];
        all[plateaus->len - 1 - i] = early;
    }
    sl_sort_by_key(all, plateaus->len, sizeof *all, falling_value, NULL);
    return plateaus;
}

/* The greatest value within reach. The centroid of a bent plateau may lie off it. */
static SlStatus measure(SlRun *run, const SlPeakSearch *search, GArray *maxima, SlMaximum *peak)
{
    const SlMaximum *found =
        bsearch(peak, maxima->data, maxima->len, sizeof *peak, compare_positions);
    if (found) {
        peak->value = found->value;
        return SL_OK;
    }
    SlSpan x = sl_span_grow((SlSpan){peak->x, 1}, search->reach_x, search->reach_x, search->width);
    SlSpan y = sl_span_grow((SlSpan){peak->y, 1}, search->reach_y, search->reach_y, search->height);
    SlRange range;
    SlFindRange job = {search->plane + y.start * search->width + x.start, x.count, y.count,
                       search->width, &range};
    SL_TRY(SL_KERNEL(run, find_range, &job));
    peak->value = range.max;
    return SL_OK;
}

/* In an accumulator, scikit-image spares row 0 and mirrors row y to height - y. */
static bool is_suppressed(const SlPeakSearch *search, const SlPointGrid *kept, SlMaximum peak)
{
    if (!search->is_accumulator)
        return sl_point_grid_has_near(kept, peak.x, peak.y, NULL, NULL);
    int mirrored = search->height - peak.y;
    return peak.y > 0 &&
           (sl_point_grid_has_near(kept, peak.x, peak.y, NULL, NULL) ||
            sl_point_grid_has_near(kept, peak.x - search->width, mirrored, NULL, NULL) ||
            sl_point_grid_has_near(kept, peak.x + search->width, mirrored, NULL, NULL));
}

/* Rounded down, so that a float exceeds it when it exceeds the exact product. */
static float share_of(double share, float maximum)
{
    float rounded = (float)(share * maximum);
    return rounded > share * maximum ? nextafterf(rounded, -INFINITY) : rounded;
}

SlStatus sl_find_peaks(SlRun *run, const SlPeakSearch *search, GArray *peaks)
{
    g_array_set_size(peaks, 0);
    SlRange range = {.max = 1};
    if (!search->is_absolute)
        SL_TRY(
            sl_run_find_range(run, search->plane, (int64_t)search->width * search->height, &range));
    if (!(range.max > 0))
        return SL_OK;
    float threshold = share_of(search->threshold, range.max);
    g_autoptr(GArray) maxima = g_array_new(FALSE, FALSE, sizeof(SlMaximum));
    SL_TRY(find_maxima(run, search, threshold, maxima));

    g_autoptr(GArray) plateaus = group_plateaus(maxima);
    g_autoptr(SlPointGrid) kept = sl_point_grid_new(search->width, search->height, search->reach_x,
                                                    search->reach_y, plateaus->len);
    for (guint i = 0; i < plateaus->len; i++) {
        Plateau plateau = g_array_index(plateaus, Plateau, i);
        if (is_suppressed(search, kept, plateau.peak))
            continue;
        if (plateau.size > 1)
            SL_TRY(measure(run, search, maxima, &plateau.peak));
        if (plateau.peak.value > threshold) {
            g_array_append_val(peaks, plateau.peak);
            sl_point_grid_add(kept, plateau.peak.x, plateau.peak.y);
        }
    }

    bool is_cut = search->most != SL_AUTO_INTEGER && search->most < peaks->len;
    if (is_cut || !search->is_accumulator)
        sl_sort_by_key(peaks->data, peaks->len, sizeof(SlMaximum), falling_value, NULL);
    if (is_cut)
        g_array_set_size(peaks, (guint)search->most);
    return SL_OK;
}

void sl_hint_peak_limit(SlRun *run, const SlPeakSearch *search, const GArray *peaks)
{
    if (search->most == SL_AUTO_INTEGER)
        sl_run_hint(run, "max-peaks", MAX(peaks->len, 1), 0, 0);
}
