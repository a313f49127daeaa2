/* Maxima within reach of each other are equal. So most of them, having no equal nearby, are peaks
 * as they stand, and only the rest are grouped and weighed against their neighbours. */
#include "core/ops/common/prominence.h"

#include "core/ops/common/point-grid.h"
#include "kernels/detect/kernels.h"

/* With more maxima the search is repeated, which then costs little beside sorting them. */
#define MAX_FIRST_CAPACITY (1 << 20)
/* From so many on, the device groups them sooner than the host. */
#define MANY_RIVALS 1024

typedef SL_LIST(int64_t) Indices;

SlStatus sl_find_maxima(SlRun *run, const SlPeakSearch *search, float threshold, SlMaxima *maxima)
{
    /* Only equal maxima can lie closer than this. */
    int64_t count = MIN(sl_divide_up(search->width, search->reach_x + 1) *
                            sl_divide_up(search->height, search->reach_y + 1),
                        MAX_FIRST_CAPACITY);
    while (count > maxima->count) {
        SL_TRY(SL_LIST_RESIZE(maxima, count));
        SlFindMaxima job = {search->plane,   search->width,   search->height,
                            search->reach_x, search->reach_y, threshold,
                            maxima->items,   count,           &count};
        SL_TRY(SL_KERNEL(run, find_maxima, &job));
    }
    maxima->count = count;
    return SL_OK;
}

/* Whether the maximum and the next may touch or suppress each other. Equal ones may touch beyond a
 * reach of 0. With &, since a branch on equal values would often be guessed wrong. */
static bool may_meet(const SlPeakSearch *search, const SlMaximum *pair)
{
    return (pair[0].value == pair[1].value) & (pair[0].y - pair[1].y <= MAX(search->reach_y, 1));
}

/* Those that may touch or suppress another. Their places in the list are added to `indices`. */
static SlStatus find_rivals(const SlPeakSearch *search, const SlMaxima *maxima, SlMaxima *rivals,
                            Indices *indices)
{
    bool takes_all = search->is_accumulator; /* unequal maxima may meet across its seam */
    const SlMaximum *all = maxima->items;
    bool meets_previous = false;
    for (int64_t i = 0, count = maxima->count; i < count; i++) {
        bool meets_next = i + 1 < count && may_meet(search, all + i);
        if (takes_all || meets_previous || meets_next) {
            SL_TRY(SL_LIST_ADD(rivals, all[i]));
            SL_TRY(SL_LIST_ADD(indices, i));
        }
        meets_previous = meets_next;
    }
    return SL_OK;
}

/* The centroid of a bent plateau may lie off it, and so within reach of any maximum. Marks the rows
 * where that can be, or leaves NULL if there are none. */
static SlStatus find_contested_rows(const SlPeakSearch *search, const SlMaxima *rivals,
                                    const SlPlateaus *plateaus, bool **is_contested)
{
    for (int64_t i = 0; i < plateaus->count; i++) {
        const SlPlateau *plateau = &plateaus->items[i];
        if (plateau->size == 1 || sl_find_maximum_at(rivals, sl_plateau_centroid(plateau)))
            continue;
        SlSpan rows = sl_span_grow((SlSpan){sl_plateau_centroid(plateau).y, 1}, search->reach_y,
                                   search->reach_y, search->height);
        if (!*is_contested)
            SL_TRY(SL_ALLOCATE_ZEROED(*is_contested, search->height));
        memset(*is_contested + rows.start, true, (size_t)rows.count);
    }
    return SL_OK;
}

static SlStatus raise_points(SlRun *run, const SlPeakSearch *search, SlMaximum *points, guint count)
{
    return SL_KERNEL(run, raise_points,
                     &(SlRaisePoints){search->plane, search->width, search->height, search->reach_x,
                                      search->reach_y, points, count});
}

/* In an accumulator, scikit-image spares row 0 and mirrors row y to height - y. */
static bool is_suppressed(const SlPeakSearch *search, const SlPointGrid *kept, SlMaximum peak)
{
    if (!search->is_accumulator)
        return sl_point_grid_has_near(kept, peak.x, peak.y, NULL, NULL);
    if (peak.y == 0)
        return false;
    int mirrored = search->height - peak.y;
    return sl_point_grid_has_near(kept, peak.x, peak.y, NULL, NULL) ||
           (peak.x + search->reach_x >= search->width &&
            sl_point_grid_has_near(kept, peak.x - search->width, mirrored, NULL, NULL)) ||
           (peak.x < search->reach_x &&
            sl_point_grid_has_near(kept, peak.x + search->width, mirrored, NULL, NULL));
}

/* The peaks so far, which overwrite the list of maxima from its start. */
typedef struct {
    SlRun *run;
    const SlPeakSearch *search;
    float threshold;
    const SlMaxima *rivals;
    SlPointGrid *kept; /* those that may suppress a later one */
    SlMaximum *peaks;
    int64_t count;
    Indices *unmeasured; /* peaks whose value may yet rise */
    bool is_out_of_order;
} Choice;

/* A peak's value is the greatest within reach. With its plateau in reach it is sure to pass the
 * threshold, so the device is asked later, for all such peaks at once. */
static SlStatus measure(Choice *choice, const SlPlateau *plateau, SlMaximum *peak)
{
    const SlPeakSearch *search = choice->search;
    const SlMaximum *found = sl_find_maximum_at(choice->rivals, *peak);
    if (found) {
        peak->value = found->value;
        return SL_OK;
    }
    if (isfinite(peak->value) && abs(peak->x - plateau->first.x) <= search->reach_x &&
        abs(peak->y - plateau->first.y) <= search->reach_y)
        return SL_LIST_ADD(choice->unmeasured, choice->count);
    return raise_points(choice->run, search, peak, 1);
}

static SlStatus measure_the_rest(Choice *choice)
{
    guint count = (guint)choice->unmeasured->count;
    if (count == 0)
        return SL_OK;
    const int64_t *indices = choice->unmeasured->items;
    g_autofree SlMaximum *points = NULL;
    SL_TRY(SL_ALLOCATE(points, count));
    for (guint i = 0; i < count; i++)
        points[i] = choice->peaks[indices[i]];
    SL_TRY(raise_points(choice->run, choice->search, points, count));
    for (guint i = 0; i < count; i++) {
        choice->is_out_of_order |= points[i].value != choice->peaks[indices[i]].value;
        choice->peaks[indices[i]] = points[i];
    }
    return SL_OK;
}

static SlStatus consider(Choice *choice, const SlPlateau *plateau)
{
    SlMaximum peak = sl_plateau_centroid(plateau);
    if (is_suppressed(choice->search, choice->kept, peak))
        return SL_OK;
    if (plateau->size > 1)
        SL_TRY(measure(choice, plateau, &peak));
    if (peak.value > choice->threshold) {
        choice->peaks[choice->count++] = peak;
        choice->is_out_of_order |= peak.value != plateau->first.value;
        sl_point_grid_add(choice->kept, peak.x, peak.y);
    }
    return SL_OK;
}

/* For maxima that have no rival between them, and so no plateau either. */
static SlStatus consider_lone(Choice *choice, const SlMaximum *maxima, int64_t count,
                              const bool *is_contested)
{
    if (!is_contested) {
        memmove(choice->peaks + choice->count, maxima, count * sizeof *maxima);
        choice->count += count;
        return SL_OK;
    }
    for (int64_t i = 0; i < count; i++) {
        if (is_contested[maxima[i].y])
            SL_TRY(consider(choice, &(SlPlateau){maxima[i], .size = 1}));
        else
            choice->peaks[choice->count++] = maxima[i];
    }
    return SL_OK;
}

/* Turns the ranked maxima into peaks. */
static SlStatus choose(SlRun *run, const SlPeakSearch *search, float threshold, SlMaxima *maxima)
{
    SL_LOCAL Indices ends = {0}; /* of runs of lone maxima */
    SL_LOCAL SlMaxima rivals = {0};
    SL_LOCAL SlPlateaus plateaus = {0};
    g_autofree bool *is_contested = NULL;
    SL_TRY(find_rivals(search, maxima, &rivals, &ends));
    SL_TRY(SL_LIST_ADD(&ends, maxima->count));
    SL_TRY(sl_group_plateaus(&rivals, search->width, search->is_accumulator, &plateaus));
    SL_TRY(find_contested_rows(search, &rivals, &plateaus, &is_contested));
    g_autoptr(SlPointGrid) kept =
        sl_point_grid_new(search->width, search->height, search->reach_x, search->reach_y,
                          plateaus.count + (is_contested ? maxima->count - rivals.count : 0));
    if (!kept)
        return SL_OUT_OF_MEMORY;
    SlMaximum *all = maxima->items;
    SL_LOCAL Indices unmeasured = {0};
    Choice choice = {run, search, threshold, &rivals, kept, all, .unmeasured = &unmeasured};
    int64_t next = 0;
    for (int64_t i = 0, start = 0, end; i < ends.count; i++, start = end + 1) {
        end = ends.items[i];
        if (start == end)
            continue;
        while (next < plateaus.count && sl_ranks_ahead(plateaus.items[next].first, all[start]))
            SL_TRY(consider(&choice, &plateaus.items[next++]));
        SL_TRY(consider_lone(&choice, all + start, end - start, is_contested));
    }
    for (; next < plateaus.count; next++)
        SL_TRY(consider(&choice, &plateaus.items[next]));
    SL_TRY(measure_the_rest(&choice));
    bool is_cut = search->max_peaks != SL_AUTO_INTEGER && search->max_peaks < choice.count;
    if (choice.is_out_of_order && (is_cut || !search->is_accumulator))
        SL_TRY(sl_sort_by_falling_value(all, choice.count, sizeof *all));
    maxima->count = is_cut ? search->max_peaks : choice.count;
    return SL_OK;
}

static bool has_many_rivals(const SlPeakSearch *search, const SlMaxima *maxima)
{
    int rivals = 0;
    for (int64_t i = 0; i + 1 < maxima->count && rivals < MANY_RIVALS; i++)
        rivals += may_meet(search, maxima->items + i);
    return rivals == MANY_RIVALS;
}

/* Rounded down, so that a float exceeds it when it exceeds the exact value. */
static float round_down(double value)
{
    float rounded = (float)value;
    return rounded > value ? nextafterf(rounded, -INFINITY) : rounded;
}

SlStatus sl_find_peaks(SlRun *run, const SlPeakSearch *search, SlMaxima *peaks)
{
    peaks->count = 0;
    SlRange range = {.max = 1};
    if (!search->is_absolute)
        SL_TRY(
            sl_run_find_range(run, search->plane, (int64_t)search->width * search->height, &range));
    if (!(range.max > 0))
        return SL_OK;
    float threshold = round_down(search->threshold * range.max);
    SL_TRY(sl_find_maxima(run, search, threshold, peaks));
    SlJoinPlateaus job = {{search->plane, search->width, search->height, search->reach_x,
                           search->reach_y, threshold, peaks->items, peaks->count, &peaks->count}};
    if (search->is_accumulator ||
        peaks->count > MIN(sl_peak_cells(&job.found), MAX_FIRST_CAPACITY) ||
        !has_many_rivals(search, peaks))
        return choose(run, search, threshold, peaks);
    SL_TRY(SL_KERNEL(run, join_plateaus, &job));
    if (search->max_peaks != SL_AUTO_INTEGER)
        peaks->count = MIN(peaks->count, search->max_peaks);
    return SL_OK;
}

void sl_hint_peak_limit(SlRun *run, const SlPeakSearch *search, const SlMaxima *peaks)
{
    if (search->max_peaks == SL_AUTO_INTEGER)
        sl_run_hint(run, "max-peaks", (double)MAX(peaks->count, 1), 0, 0);
}
