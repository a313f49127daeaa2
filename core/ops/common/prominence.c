/* Maxima within reach of each other are equal. So most of them, having no equal nearby, are peaks
 * as they stand, and only the rest are grouped and weighed against their neighbours. */
#include "core/ops/common/prominence.h"

#include "core/ops/common/plateaus.h"
#include "core/ops/common/point-grid.h"
#include "kernels/detect/kernels.h"

/* With more maxima the search is repeated, which then costs little beside sorting them. */
#define MAX_FIRST_CAPACITY (1 << 20)

static SlStatus find_maxima(SlRun *run, const SlPeakSearch *search, float threshold, GArray *maxima)
{
    /* Only equal maxima can lie closer than this. */
    int64_t count = MIN(sl_divide_up(search->width, search->reach_x + 1) *
                            sl_divide_up(search->height, search->reach_y + 1),
                        MAX_FIRST_CAPACITY);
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

/* Those that may touch or suppress another. Their places in the list are added to `indices`. */
static GArray *find_rivals(const SlPeakSearch *search, const GArray *maxima, GArray *indices)
{
    /* Then unequal maxima may touch, or meet across the seam. */
    bool takes_all = search->is_accumulator || search->reach_x == 0 || search->reach_y == 0;
    const SlMaximum *all = (const SlMaximum *)(void *)maxima->data;
    GArray *rivals = g_array_new(FALSE, FALSE, sizeof(SlMaximum));
    bool meets_previous = false;
    for (guint i = 0, count = maxima->len; i < count; i++) {
        /* With &, since a branch on equal values would often be guessed wrong. */
        bool meets_next = i + 1 < count && (all[i].value == all[i + 1].value) &
                                               (all[i].y - all[i + 1].y <= search->reach_y);
        if (takes_all || meets_previous || meets_next) {
            g_array_append_val(rivals, all[i]);
            g_array_append_vals(indices, &(guint){i}, 1);
        }
        meets_previous = meets_next;
    }
    return rivals;
}

/* The centroid of a bent plateau may lie off it, and so within reach of any maximum. Marks the rows
 * where that can be, or returns NULL if there are none. */
static bool *find_contested_rows(const SlPeakSearch *search, const GArray *rivals,
                                 const GArray *plateaus)
{
    bool *is_contested = NULL;
    for (guint i = 0; i < plateaus->len; i++) {
        const SlPlateau *plateau = &g_array_index(plateaus, SlPlateau, i);
        if (plateau->size == 1 || sl_find_maximum_at(rivals, sl_plateau_centroid(plateau)))
            continue;
        SlSpan rows = sl_span_grow((SlSpan){sl_plateau_centroid(plateau).y, 1}, search->reach_y,
                                   search->reach_y, search->height);
        if (!is_contested)
            is_contested = g_new0(bool, search->height);
        memset(is_contested + rows.start, true, (size_t)rows.count);
    }
    return is_contested;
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
    const GArray *rivals;
    SlPointGrid *kept; /* those that may suppress a later one */
    SlMaximum *peaks;
    guint count;
    GArray *unmeasured; /* indices of peaks whose value may yet rise */
    bool is_out_of_order;
} Choice;

/* A peak's value is the greatest within reach. With its plateau in reach it is sure to pass the
 * threshold, so the device is asked later, for all such peaks at once. */
static SlStatus measure(Choice *choice, const SlPlateau *plateau, SlMaximum *peak)
{
    const SlPeakSearch *search = choice->search;
    const SlMaximum *found = sl_find_maximum_at(choice->rivals, *peak);
    if (found)
        peak->value = found->value;
    else if (isfinite(peak->value) && abs(peak->x - plateau->first.x) <= search->reach_x &&
             abs(peak->y - plateau->first.y) <= search->reach_y)
        g_array_append_val(choice->unmeasured, choice->count);
    else
        return raise_points(choice->run, search, peak, 1);
    return SL_OK;
}

static SlStatus measure_the_rest(Choice *choice)
{
    guint count = choice->unmeasured->len;
    if (count == 0)
        return SL_OK;
    const guint *indices = (const guint *)(void *)choice->unmeasured->data;
    g_autofree SlMaximum *points = g_new(SlMaximum, count);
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
static SlStatus consider_lone(Choice *choice, const SlMaximum *maxima, guint count,
                              const bool *is_contested)
{
    if (!is_contested) {
        memmove(choice->peaks + choice->count, maxima, count * sizeof *maxima);
        choice->count += count;
        return SL_OK;
    }
    for (guint i = 0; i < count; i++) {
        if (is_contested[maxima[i].y])
            SL_TRY(consider(choice, &(SlPlateau){maxima[i], .size = 1}));
        else
            choice->peaks[choice->count++] = maxima[i];
    }
    return SL_OK;
}

/* Turns the ranked maxima into peaks. */
static SlStatus choose(SlRun *run, const SlPeakSearch *search, float threshold, GArray *maxima)
{
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(guint)); /* of runs of lone maxima */
    g_autoptr(GArray) rivals = find_rivals(search, maxima, ends);
    g_array_append_val(ends, maxima->len);
    g_autoptr(GArray) plateaus = sl_group_plateaus(rivals, search->width);
    g_autofree bool *is_contested = find_contested_rows(search, rivals, plateaus);
    g_autoptr(SlPointGrid) kept =
        sl_point_grid_new(search->width, search->height, search->reach_x, search->reach_y,
                          plateaus->len + (is_contested ? maxima->len - rivals->len : 0));
    SlMaximum *all = (SlMaximum *)(void *)maxima->data;
    g_autoptr(GArray) unmeasured = g_array_new(FALSE, FALSE, sizeof(guint));
    Choice choice = {run, search, threshold, rivals, kept, all, .unmeasured = unmeasured};
    guint next = 0;
    for (guint i = 0, start = 0, end; i < ends->len; i++, start = end + 1) {
        end = g_array_index(ends, guint, i);
        if (start == end)
            continue;
        while (next < plateaus->len &&
               sl_ranks_ahead(g_array_index(plateaus, SlPlateau, next).first, all[start]))
            SL_TRY(consider(&choice, &g_array_index(plateaus, SlPlateau, next++)));
        SL_TRY(consider_lone(&choice, all + start, end - start, is_contested));
    }
    for (; next < plateaus->len; next++)
        SL_TRY(consider(&choice, &g_array_index(plateaus, SlPlateau, next)));
    SL_TRY(measure_the_rest(&choice));

    bool is_cut = search->most != SL_AUTO_INTEGER && search->most < choice.count;
    if (choice.is_out_of_order && (is_cut || !search->is_accumulator))
        sl_sort_by_falling_value(all, choice.count, sizeof *all);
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
