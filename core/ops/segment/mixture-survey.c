#include "core/ops/segment/mixture-survey.h"

#include "core/ops/common/key-sort.h"
#include "core/ops/common/quantile.h"
#include "kernels/segment/kernels.h"

/* For one channel; half as many for more. */
#define SURVEYED_POINTS 32768
#define PERCENTILE_POINTS 1024
/* Between those percentiles the grid has about so many cells in all, and along one channel. */
#define GRID_CELLS 512
#define MAX_CHANNEL_CELLS 64

/* A cell is rare with fewer points than this, or than a lower count that keeps the rare pixels
 * within the next two bounds. */
#define COMMON_POINTS 16
#define USUAL_RARE_PIXELS 8192
#define MAX_RARE_SHARE 0.005
#define MAX_RARE_PIXELS 65536

/* Up to so many values at each end of a channel are left out, if they lie further from the others
 * than twice their range. Each would take a class, or widen one beyond use. */
#define WILD_VALUES 3
#define MIN_POINTS_FOR_WILD 1000

#define MAX_THINNED_CELLS 2048

void sl_survey_clear(SlSurvey *survey)
{
    sl_points_clear(&survey->points);
    g_clear_pointer(&survey->slots, g_free);
    sl_buffer_release(&survey->is_rare);
}

static void lay_grid(const SlSamples *samples, SlSurvey *survey)
{
    const SlPoints *points = &survey->points;
    int64_t count = MIN(points->count, PERCENTILE_POINTS);
    double cells = CLAMP(pow(GRID_CELLS, 1.0 / points->channels), 2, MAX_CHANNEL_CELLS);
    for (int channel = 0; channel < points->channels; channel++) {
        float values[PERCENTILE_POINTS];
        for (int64_t i = 0; i < count; i++) {
            double place = ((double)i + sl_random_uniform(0, i)) / (double)count;
            int64_t index = MIN((int64_t)(place * (double)points->count), points->count - 1);
            values[i] = points->data[channel * points->count + index];
        }
        float low = sl_quantile(values, count, 0.01);
        double spread = (double)sl_quantile(values, count, 0.99) - low;
        if (!(spread > 0))
            spread = (double)samples->ranges[channel].max - samples->ranges[channel].min;
        survey->spreads[channel] = spread = fmax(spread, 1e-30);
        /* Whole values then seldom lie on a border, where rounding would decide their cell. */
        survey->sieve.grid.origin[channel] = (float)(low - 0.382 * spread / cells);
        survey->sieve.grid.density[channel] = (float)(cells / spread);
    }
}

static SlStatus find_slots(SlSurvey *survey)
{
    const SlPoints *points = &survey->points;
    SL_TRY(SL_ALLOCATE(survey->slots, points->count));
    for (int64_t i = 0; i < points->count; i++)
        survey->slots[i] = (uint16_t)sl_value_slot(&survey->sieve.grid, points->data + i,
                                                   points->count, points->channels);
    return SL_OK;
}

/* The cells with fewer than n points hold about as many pixels as the points of the cells with up
 * to n stand for (Good 1953). Leaves NULL if even the empty cells hold too many. */
static SlStatus choose_rare_slots(const SlSurvey *survey, double pixels_per_point,
                                  uint8_t **is_rare)
{
    g_autofree uint8_t *counts = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(counts, SL_CELL_SLOTS));
    const uint16_t *slots = survey->slots;
    double points[COMMON_POINTS + 2] = {0};
    for (int64_t i = 0; i < survey->points.count; i++)
        counts[slots[i]] += counts[slots[i]] <= COMMON_POINTS;
    for (int64_t i = 0; i < survey->points.count; i++)
        if (counts[slots[i]] <= COMMON_POINTS)
            points[counts[slots[i]]]++;
    double share = MAX_RARE_SHARE * (double)survey->points.count, sum = points[1];
    if (sum * pixels_per_point > 0.75 * MAX_RARE_PIXELS || sum > 4 * share)
        return SL_OK;
    int limit = 1;
    while (limit < COMMON_POINTS &&
           (sum += points[limit + 1]) <= fmin(USUAL_RARE_PIXELS / pixels_per_point, share))
        limit++;
    for (int slot = 0; slot < SL_CELL_SLOTS; slot++)
        counts[slot] = counts[slot] < limit;
    *is_rare = g_steal_pointer(&counts);
    return SL_OK;
}

static SlStatus collect_piece(SlRun *run, SlSampledPlane plane, int64_t index, void *data)
{
    SlCollectRare *job = data;
    job->plane = plane;
    job->piece = (uint32_t)index;
    return SL_KERNEL(run, collect_rare, job);
}

static uint32_t pixel_of(const void *item, G_GNUC_UNUSED const void *data)
{
    return ((const SlRarePixel *)item)->pixel;
}

static uint32_t piece_of(const void *item, G_GNUC_UNUSED const void *data)
{
    return ((const SlRarePixel *)item)->piece;
}

/* The listed pixels, each of that weight, replace the points in rare slots. */
static SlStatus replace_rare(SlSurvey *survey, const uint8_t *is_rare, const char *list,
                             int64_t count, float weight)
{
    g_auto(SlPoints) old = survey->points;
    g_autofree uint16_t *old_slots = g_steal_pointer(&survey->slots);
    SlPoints *points = &survey->points;
    points->data = NULL;
    survey->common = 0;
    for (int64_t i = 0; i < old.count; i++)
        survey->common += !is_rare[old_slots[i]];
    SL_TRY(sl_points_allocate(points, old.channels, survey->common + count));
    SL_TRY(SL_ALLOCATE(survey->slots, MAX(points->count, 1)));
    for (int64_t i = 0, to = 0; i < old.count; i++) {
        if (is_rare[old_slots[i]])
            continue;
        for (int run = 0; run < old.channels + 2; run++)
            points->data[run * points->count + to] = old.data[run * old.count + i];
        survey->slots[to++] = old_slots[i];
    }
    for (int64_t to = survey->common; to < points->count; to++) {
        const SlRarePixel *rare = (const void *)list;
        const float *values = (const float *)(rare + 1);
        for (int channel = 0; channel < old.channels; channel++)
            points->data[channel * points->count + to] = values[channel];
        sl_points_steepness(points)[to] = rare->steepness;
        sl_points_weights(points)[to] = weight;
        survey->slots[to] = (uint16_t)sl_value_slot(&survey->sieve.grid, values, 1, old.channels);
        list += sl_rare_pixel_size(old.channels);
    }
    return SL_OK;
}

/* `weight` is that of a pixel. */
static SlStatus collect_rare(SlRun *run, const SlSamples *samples, double weight, SlSurvey *survey)
{
    g_autofree uint8_t *is_rare = NULL;
    SL_TRY(choose_rare_slots(survey, *sl_points_weights(&survey->points) / weight, &is_rare));
    if (!is_rare)
        return SL_OK;
    size_t size = sl_rare_pixel_size(survey->points.channels);
    uint32_t count = 0;
    SL_SCRATCH counter = {0};
    SL_SCRATCH list = {0};
    SL_TRY(sl_buffer_upload(&survey->is_rare, run->device, is_rare, SL_CELL_SLOTS, 1));
    SL_TRY(sl_buffer_upload(&counter, run->device, &count, 1, sizeof count));
    SL_TRY(sl_buffer_allocate(&list, run->device, MAX_RARE_PIXELS, size));
    SlCollectRare job = {.grid = survey->sieve.grid,
                         .is_rare = survey->is_rare.data,
                         .count = counter.data,
                         .capacity = MAX_RARE_PIXELS,
                         .list = list.data};
    SL_TRY(sl_samples_visit_pieces(run, samples, collect_piece, &job));
    SL_TRY(sl_device_copy(run->device, &count, counter.data, sizeof count));
    if (count == 0 || count > MAX_RARE_PIXELS)
        return SL_OK;
    g_autofree char *on_host = NULL;
    SL_TRY(SL_ALLOCATE(on_host, count * (int64_t)size));
    SL_TRY(sl_device_copy(run->device, on_host, list.data, count * size));
    SL_TRY(sl_sort_by_key(on_host, count, size, pixel_of, NULL));
    SL_TRY(sl_sort_by_key(on_host, count, size, piece_of, NULL));
    survey->sieve.is_rare = survey->is_rare.data;
    return replace_rare(survey, is_rare, on_host, count, (float)weight);
}

/* Of sign times the values: the greatest after the wild ones. */
static double find_tame_end(const float *values, int64_t count, float sign)
{
    float greatest[WILD_VALUES + 1];
    for (int i = 0; i <= WILD_VALUES; i++)
        greatest[i] = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        float value = sign * values[i];
        if (value <= greatest[WILD_VALUES])
            continue;
        int place = WILD_VALUES;
        for (; place > 0 && greatest[place - 1] < value; place--)
            greatest[place] = greatest[place - 1];
        greatest[place] = value;
    }
    return greatest[WILD_VALUES];
}

/* Points beyond the limits get a weight of 0. */
static void set_limits(SlSurvey *survey)
{
    const SlPoints *points = &survey->points;
    for (int channel = 0; channel < points->channels; channel++) {
        const float *values = points->data + channel * points->count;
        double high = find_tame_end(values, points->count, 1);
        double low = -find_tame_end(values, points->count, -1);
        float first = -FLT_MAX, last = FLT_MAX;
        if (points->count >= MIN_POINTS_FOR_WILD && low < high) {
            first = (float)fmax(low - 2 * (high - low), first);
            last = (float)fmin(high + 2 * (high - low), last);
        }
        survey->sieve.low[channel] = first;
        survey->sieve.high[channel] = last;
        for (int64_t i = 0; i < points->count; i++)
            if (values[i] < first || values[i] > last)
                sl_points_weights(points)[i] = 0;
    }
}

SlStatus sl_survey_take(SlRun *run, const SlSamples *samples, uint64_t seed, SlSurvey *survey)
{
    SlPoints *points = &survey->points;
    SL_TRY(sl_samples_bring_to_host(run, samples, SURVEYED_POINTS / MIN(samples->channels, 2), seed,
                                    points));
    survey->common = points->count;
    survey->is_whole = *sl_points_weights(points) == 1;
    lay_grid(samples, survey);
    SL_TRY(find_slots(survey));
    int64_t pixels = sl_pieces_rows(&samples->pieces, sl_pieces_count(&samples->pieces)) *
                     run->node->info.shape.x;
    if (!survey->is_whole || samples->count < pixels)
        SL_TRY(collect_rare(run, samples, (double)samples->count / (double)pixels, survey));
    set_limits(survey);
    return SL_OK;
}

typedef struct {
    int32_t count, taken, credit;
} Cell;

typedef struct {
    uint16_t numbers[SL_CELL_SLOTS]; /* 1 + the index of a slot's cell; beyond the last they wrap */
    Cell cells[MAX_THINNED_CELLS];
    int32_t chosen[];
} Thinning;

/* Returns the number of points that the cells give. */
static int64_t allot(Cell *cells, int count, int64_t wanted)
{
    double roots = 0;
    int64_t total = 0, all = 0;
    for (int i = 0; i < count; i++) {
        roots += sqrt(cells[i].count);
        all += cells[i].count;
    }
    for (Cell *cell = cells; cell < cells + count; cell++) {
        double fair = (double)wanted * fmax(sqrt(cell->count) / roots, 0.25 / count);
        cell->taken = wanted >= all ? cell->count : (int32_t)CLAMP(round(fair), 1, cell->count);
        cell->credit = cell->count / 2;
        total += cell->taken;
    }
    return total;
}

SlStatus sl_survey_thin(const SlSurvey *survey, int64_t first, const SlPurity *purity,
                        int64_t wanted, SlPoints *result)
{
    const SlPoints *points = &survey->points;
    const float *steepness = sl_points_steepness(points), *weights = sl_points_weights(points);
    g_autofree Thinning *self = NULL;
    SL_TRY(SL_ALLOCATE_WITH_ARRAY(self, chosen, points->count - first));
    int64_t chosen = 0, cells = 0;
    for (int64_t i = first; i < points->count; i++) {
        self->chosen[chosen] = (int32_t)i;
        chosen += weights[i] > 0 && (!purity || sl_is_pure(*purity, steepness[i]));
    }
    for (int64_t i = 0; i < chosen; i++) {
        uint16_t *number = &self->numbers[survey->slots[self->chosen[i]]];
        if (*number == 0)
            *number = (uint16_t)(1 + cells++ % MAX_THINNED_CELLS);
        self->cells[*number - 1].count++;
    }
    SL_TRY(sl_points_allocate(result, points->channels,
                              allot(self->cells, (int)MIN(cells, MAX_THINNED_CELLS), wanted)));
    for (int64_t i = 0, to = 0; i < chosen; i++) {
        int64_t from = self->chosen[i];
        Cell *cell = &self->cells[self->numbers[survey->slots[from]] - 1];
        if ((cell->credit += cell->taken) < cell->count)
            continue;
        cell->credit -= cell->count;
        for (int run = 0; run <= points->channels; run++)
            result->data[run * result->count + to] = points->data[run * points->count + from];
        sl_points_weights(result)[to++] = weights[from] * (float)cell->count / (float)cell->taken;
    }
    return SL_OK;
}

SlStatus sl_survey_sift(SlRun *run, const SlSurvey *survey, const SlPurity *purity,
                        SlSamples *samples)
{
    SlSiftSamples job = survey->sieve;
    job.samples = samples->buffer.data;
    job.count = samples->count;
    job.channels = samples->channels;
    if (purity) {
        job.steepness = job.samples + job.channels * job.count;
        job.purity = *purity;
    }
    return SL_KERNEL(run, sift_samples, &job);
}
