/* Maxima within reach of each other are equal. So most of them, having no equal nearby, are peaks
 * as they stand, and only the rest are grouped and weighed against their neighbours. */
#include "core/ops/prominence.h"

#include "core/ops/key-sort.h"
#include "core/ops/point-grid.h"

/* With more maxima the search is repeated, which then costs little beside sorting them. */
#define MOST_FIRST_CAPACITY (1 << 20)

/* The column of a maximum that was taken out of its list. */
#define TAKEN (-1)

/* Touching maxima, which count as one peak at their centroid. */
typedef struct {
    SlMaximum first; /* where it starts, and its greatest value */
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
    return SL_OK;
}

/* Takes out those that may touch or suppress another, and returns them in raster order. */
static GArray *take_rivals(const SlPeakSearch *search, GArray *maxima)
{
    /* Then unequal maxima may touch, or meet across the seam. */
    bool takes_all = search->is_accumulator || search->reach_x == 0 || search->reach_y == 0;
    SlMaximum *all = (SlMaximum *)(void *)maxima->data;
    GArray *rivals = g_array_new(FALSE, FALSE, sizeof(SlMaximum));
    bool meets_previous = false;
    for (guint i = 0, count = maxima->len; i < count; i++) {
        /* With &, since a branch on equal values would often be guessed wrong. */
        bool meets_next = i + 1 < count && (all[i].value == all[i + 1].value) &
                                               (all[i].y - all[i + 1].y <= search->reach_y);
        if (takes_all || meets_previous || meets_next) {
            g_array_append_val(rivals, all[i]);
            all[i].x = TAKEN;
        }
        meets_previous = meets_next;
    }
    sl_sort_by_key(rivals->data, rivals->len, sizeof(SlMaximum), raster_position, search);
    return rivals;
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
            g_array_append_vals(plateaus, &(Plateau){.first = point}, 1);
        }
        Plateau *plateau = &g_array_index(plateaus, Plateau, numbers[root]);
        plateau->sum_x += point.x;
        plateau->sum_y += point.y;
        plateau->size++;
        plateau->first.value = MAX(plateau->first.value, point.value);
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

static SlMaximum centroid(const Plateau *plateau)
{
    if (plateau->size == 1)
        return plateau->first;
    return (SlMaximum){(int)nearbyint((double)plateau->sum_x / (double)plateau->size),
                       (int)nearbyint((double)plateau->sum_y / (double)plateau->size),
                       plateau->first.value};
}

static const SlMaximum *find_at(const GArray *rivals, SlMaximum place)
{
    return bsearch(&place, rivals->data, rivals->len, sizeof place, compare_positions);
}

/* The centroid of a bent plateau may lie off it, and so within reach of any maximum. Marks the rows
 * where that can be. */
static bool *find_contested_rows(const SlPeakSearch *search, const GArray *rivals,
                                 const GArray *plateaus)
{
    bool *is_contested = g_new0(bool, search->height);
    for (guint i = 0; i < plateaus->len; i++) {
        const Plateau *plateau = &g_array_index(plateaus, Plateau, i);
        if (plateau->size == 1 || find_at(rivals, centroid(plateau)))
            continue;
        SlSpan rows = sl_span_grow((SlSpan){centroid(plateau).y, 1}, search->reach_y,
                                   search->reach_y, search->height);
        memset(is_contested + rows.start, true, (size_t)rows.count);
    }
    return is_contested;
}

/* The greatest value within reach. */
static SlStatus measure(SlRun *run, const SlPeakSearch *search, const GArray *rivals,
                        SlMaximum *peak)
{
    const SlMaximum *found = find_at(rivals, *peak);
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

static bool is_ahead(SlMaximum a, SlMaximum b)
{
    return a.value != b.value ? a.value > b.value : compare_positions(&a, &b) > 0;
}

/* The peaks so far, which overwrite the list of maxima from its start. */
typedef struct {
    SlRun *run;
    const SlPeakSearch *search;
    float threshold;
    const GArray *rivals;
    SlPointGrid *kept; /* those that may suppress a later one */
    SlMaximum *peaks;
    guint count;
    bool is_out_of_order;
} Choice;

static SlStatus consider(Choice *choice, const Plateau *plateau)
{
    SlMaximum peak = centroid(plateau);
    if (is_suppressed(choice->search, choice->kept, peak))
        return SL_OK;
    if (plateau->size > 1)
        SL_TRY(measure(choice->run, choice->search, choice->rivals, &peak));
    if (peak.value > choice->threshold) {
        choice->peaks[choice->count++] = peak;
        choice->is_out_of_order |= peak.value != plateau->first.value;
        sl_point_grid_add(choice->kept, peak.x, peak.y);
    }
    return SL_OK;
}

/* How many in a row are peaks as they stand. No plateau ranks among them. */
static guint count_unopposed(const SlMaximum *maxima, guint most, const bool *is_contested)
{
    guint count = 0;
    while (count < most && maxima[count].x != TAKEN && !is_contested[maxima[count].y])
        count++;
    return count;
}

/* Turns the ranked maxima into peaks. */
static SlStatus choose(SlRun *run, const SlPeakSearch *search, float threshold, GArray *maxima)
{
    g_autoptr(GArray) rivals = take_rivals(search, maxima);
    g_autoptr(GArray) plateaus = group_plateaus(rivals);
    g_autofree bool *is_contested = find_contested_rows(search, rivals, plateaus);
    g_autoptr(SlPointGrid) kept =
        sl_point_grid_new(search->width, search->height, search->reach_x, search->reach_y,
                          maxima->len - rivals->len + plateaus->len);
    SlMaximum *all = (SlMaximum *)(void *)maxima->data;
    Choice choice = {run, search, threshold, rivals, kept, .peaks = all};
    guint next = 0;
    for (guint i = 0, unopposed; i < maxima->len; i += MAX(unopposed, 1)) {
        unopposed = count_unopposed(all + i, maxima->len - i, is_contested);
        if (all[i].x == TAKEN)
            continue;
        while (next < plateaus->len &&
               is_ahead(g_array_index(plateaus, Plateau, next).first, all[i]))
            SL_TRY(consider(&choice, &g_array_index(plateaus, Plateau, next++)));
        if (unopposed == 0)
            SL_TRY(consider(&choice, &(Plateau){all[i], .size = 1}));
        memmove(all + choice.count, all + i, unopposed * sizeof *all);
        choice.count += unopposed;
    }
    for (; next < plateaus->len; next++)
        SL_TRY(consider(&choice, &g_array_index(plateaus, Plateau, next)));

    bool is_cut = search->most != SL_AUTO_INTEGER && search->most < choice.count;
    if (choice.is_out_of_order && (is_cut || !search->is_accumulator))
        sl_sort_by_key(all, choice.count, sizeof *all, falling_value, NULL);
    g_array_set_size(maxima, is_cut ? (guint)search->most : choice.count);
    return SL_OK;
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
    SL_TRY(find_maxima(run, search, threshold, peaks));
    return choose(run, search, threshold, peaks);
}

void sl_hint_peak_limit(SlRun *run, const SlPeakSearch *search, const GArray *peaks)
{
    if (search->most == SL_AUTO_INTEGER)
        sl_run_hint(run, "max-peaks", MAX(peaks->len, 1), 0, 0);
}
