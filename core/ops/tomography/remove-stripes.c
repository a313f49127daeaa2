/* Stripe removal after Vo, Atwood and Drakopoulos (2018). Levelling a column keeps the order of its
 * samples, so the filters for large and for narrow stripes share one sort. */
#include "core/ops/common/planes.h"
#include "core/ops/tomography/mirrored-stripes.h"
#include "core/ops/tomography/scan.h"
#include "core/ops/tomography/stripe-bounds.h"
#include "kernels/tomography/kernels.h"

enum {
    METHOD_PERSISTENT,
    METHOD_SORTING,
    METHOD_ALL
};

static bool is_combined(const void *params);
static bool takes_large(const void *params);

#define PARAMS(P)                                                                                  \
    P(CHOICE, method, "method", .label = N_("Method"), .initial = "persistent",                    \
      .choices = SL_CHOICES("persistent", "sorting", "all"),                                       \
      .help = N_("persistent spares the sample; sorting filters everything; all first repairs "    \
                 "dead columns and large stripes"))                                                \
    P(INTEGER, size, "size", .label = N_("Size"), .initial = "auto", .allows_auto = true,          \
      .min = 1, .max = SL_STRIPES_MAX_WINDOW, .slider_min = 1, .slider_max = 81,                   \
      .is_length = true,                                                                           \
      .help = N_("Columns in the median; more than twice the width of the stripes"))               \
    P(INTEGER, large_size, "large-size", .label = N_("Large size"), .initial = "auto",             \
      .allows_auto = true, .min = 3, .max = SL_STRIPES_MAX_WINDOW, .slider_min = 11,               \
      .slider_max = 201, .is_length = true, .is_advanced = true, .applies = takes_large,           \
      .help = N_("Columns in the medians that find dead columns and large stripes"))               \
    P(REAL, snr, "snr", .label = N_("Signal-to-noise ratio"), .initial = "3", .min = 1,            \
      .max = 1000, .slider_min = 1.1, .slider_max = 10, .is_advanced = true,                       \
      .applies = is_combined,                                                                      \
      .help = N_("How far a dead column or a large stripe stands out; less finds more"))
SL_DECLARE_PARAMS(PARAMS);

static bool is_combined(const void *params)
{
    return ((const Params *)params)->method == METHOD_ALL;
}

static bool takes_large(const void *params)
{
    return ((const Params *)params)->method != METHOD_SORTING;
}

static bool is_limited(const void *params)
{
    return ((const Params *)params)->method == METHOD_PERSISTENT;
}

/* Sinograms are cleaned about this many samples at a time, which bounds the scratch. */
#define BATCH_SAMPLES (1 << 22)
#define MIN_SPREAD 1e-6
#define TRIMMED_SHARE 0.05
/* Columns at each end of the detector that never count as dead. */
#define BORDER_COLUMNS 2
#define MIN_JUMP 1.5
/* Of the usual roughness. A ratio ends at 0, which on a lively sinogram is too near to stand out.
 */
#define STUCK_RATIO 0.1
/* A column that would need more gain than this, or less than its inverse, is replaced. In air after
 * minus-log the levels are near 0, and their ratio would magnify the noise without bound. */
#define MAX_GAIN 2

/* The published windows, 21 and 61, suit wide detectors. On narrow ones they smear the sample. */
static int window(const SlNode *node)
{
    int64_t size = ((const Params *)node->params)->size;
    return (int)(size == SL_AUTO_INTEGER ? CLAMP(node->info.shape.x / 64 | 1, 7, 21) : size);
}

static int large_window(const SlNode *node)
{
    int64_t size = ((const Params *)node->params)->large_size;
    int least = is_limited(node->params) ? (int)CLAMP(node->info.shape.x / 4 | 1, 3, 61) : 3;
    return size == SL_AUTO_INTEGER ? CLAMP(3 * window(node) - 2, least, SL_STRIPES_MAX_WINDOW)
                                   : (int)size;
}

static void flag_with_neighbors(uint8_t *flags, int bins, int bin)
{
    flags[MAX(bin - 1, 0)] = flags[bin] = flags[MIN(bin + 1, bins - 1)] = 1;
}

/* Flags the ratios that lie far beyond the line through the middle half of the sorted ones. */
static void flag_stripes(const float *ratios, const float *sorted, int bins, double snr,
                         uint8_t *flags)
{
    int first = bins / 4, count = bins - 2 * first;
    double middle = (bins - 1) / 2.0, mean = 0, moment = 0, inertia = 0;
    for (int i = first; i < first + count; i++) {
        mean += (double)sorted[i] / count;
        moment += (i - middle) * (sorted[i] - sorted[bins / 2]);
        inertia += (i - middle) * (i - middle);
    }
    double rise = count > 1 ? middle * moment / inertia : 0;
    double low = mean - rise, high = mean + rise, gap = snr * fmax(high - low, MIN_SPREAD);
    double above = sorted[bins - 1] - high >= gap ? high + gap / 2 : INFINITY;
    double below = low - sorted[0] >= gap ? low - gap / 2 : -INFINITY;
    for (int bin = 0; bin < bins; bin++)
        if (ratios[bin] > above || ratios[bin] <= below)
            flag_with_neighbors(flags, bins, bin);
}

/* `ratios` holds each column's measure over the usual one, and `flags` starts as zeros. */
static SlStatus find_stripes(const SlRun *run, SlSinogramShape shape, const float *ratios,
                             uint8_t *flags)
{
    const Params *params = run->params;
    SlDevice *host = sl_run_host(run);
    g_autofree float *sorted = NULL;
    SL_TRY(SL_ALLOCATE(sorted, shape.bins));
    g_autofree int32_t *origins = NULL;
    SL_TRY(SL_ALLOCATE(origins, shape.bins));
    for (int start = 0; start < sl_column_count(shape); start += shape.bins) {
        SlSortColumns profile = {{shape.bins, 1, 1, 1}, ratios + start, sorted, origins};
        SL_TRY(sl_kernel_sort_columns(host, &profile));
        flag_stripes(ratios + start, sorted, shape.bins, params->snr, flags + start);
    }
    return SL_OK;
}

/* Finite, and 1 where there is nothing to compare with. */
static float ratio_of(double own, double usual)
{
    return usual != 0 ? (float)CLAMP(own / usual, -FLT_MAX, FLT_MAX) : 1;
}

/* Each column's roughness over the median of those near it. */
static SlStatus compare_roughness(SlRun *run, SlSinogramShape shape, const float *samples,
                                  float *ratios)
{
    int columns = sl_column_count(shape);
    g_autofree double *sums = NULL;
    SL_TRY(SL_ALLOCATE(sums, columns));
    SL_TRY(SL_KERNEL(run, column_roughness, &(SlColumnRoughness){shape, samples, sums}));
    g_autofree float *own = NULL;
    SL_TRY(SL_ALLOCATE(own, columns));
    g_autofree float *usual = NULL;
    SL_TRY(SL_ALLOCATE(usual, columns));
    for (int i = 0; i < columns; i++)
        own[i] = ratio_of(sums[i], shape.angles);
    SlDevice *host = sl_run_host(run);
    SlMedianOfColumns medians = {
        {1, shape.bins, shape.sinograms, columns}, large_window(run->node), own, usual};
    SL_TRY(sl_kernel_median_of_columns(host, &medians));
    for (int i = 0; i < columns; i++)
        ratios[i] = ratio_of(own[i], usual[i]);
    return SL_OK;
}

/* A faulty column's roughness differs abruptly from that of its neighbours on both sides. Where an
 * edge of the sample sweeps over the detector it is high too, but changes gradually. */
static bool is_abrupt(const float *ratios, int count)
{
    bool rises = false, falls = false;
    for (int i = 1; i < count; i++) {
        rises |= ratios[i] > MIN_JUMP * ratios[i - 1];
        falls |= ratios[i - 1] > MIN_JUMP * ratios[i];
    }
    return rises && falls;
}

/* Adds the stuck columns, clears the runs that are not faults, and counts the flags. */
static int confirm_dead_columns(const float *ratios, int bins, uint8_t *flags)
{
    for (int bin = 0; bin < bins; bin++)
        if (ratios[bin] < STUCK_RATIO)
            flag_with_neighbors(flags, bins, bin);
    int count = 0;
    for (int start = 0, end; start < bins; start = end + 1) {
        for (end = start; end < bins && flags[end];)
            end++;
        bool is_fault = is_abrupt(ratios + start, end - start);
        for (int bin = start; bin < end; bin++) {
            flags[bin] = is_fault && bin >= BORDER_COLUMNS && bin < bins - BORDER_COLUMNS;
            count += flags[bin];
        }
    }
    if (count < bins / 3)
        return count;
    memset(flags, 0, (size_t)bins); /* as in data without noise, where any detail stands out */
    return 0;
}

typedef struct {
    int64_t filled, dead_columns, large_columns;
} Repairs;

/* Writes `source` again into `result`, if it finds any. */
static SlStatus fill_dead_columns(SlRun *run, SlSinogramShape shape, const float *source,
                                  float *result, Repairs *repairs)
{
    int columns = sl_column_count(shape), dead = 0;
    g_autofree float *ratios = NULL;
    SL_TRY(SL_ALLOCATE(ratios, columns));
    g_autofree uint8_t *flags = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(flags, columns));
    SL_TRY(compare_roughness(run, shape, result, ratios));
    SL_TRY(find_stripes(run, shape, ratios, flags));
    for (int start = 0; start < columns; start += shape.bins)
        dead += confirm_dead_columns(ratios + start, shape.bins, flags + start);
    repairs->dead_columns += dead;
    if (dead == 0)
        return SL_OK;
    SL_SCRATCH is_dead = {0};
    SL_TRY(sl_buffer_upload(&is_dead, run->device, flags, columns, sizeof *flags));
    return SL_KERNEL(run, fill_gaps, &(SlFillGaps){shape, source, result, is_dead.data, NULL});
}

static SlStatus level_large_stripes(SlRun *run, SlSinogramShape shape, float *sorted,
                                    float *smoothed, Repairs *repairs)
{
    int columns = sl_column_count(shape), trimmed = (int)(TRIMMED_SHARE * shape.angles);
    g_autofree double *own = NULL;
    SL_TRY(SL_ALLOCATE(own, columns));
    g_autofree double *usual = NULL;
    SL_TRY(SL_ALLOCATE(usual, columns));
    SL_TRY(SL_KERNEL(run, median_of_columns,
                     &(SlMedianOfColumns){shape, large_window(run->node), sorted, smoothed}));
    SL_TRY(SL_KERNEL(run, trimmed_sums, &(SlTrimmedSums){shape, trimmed, sorted, own}));
    SL_TRY(SL_KERNEL(run, trimmed_sums, &(SlTrimmedSums){shape, trimmed, smoothed, usual}));
    g_autofree float *ratios = NULL;
    SL_TRY(SL_ALLOCATE(ratios, columns));
    for (int i = 0; i < columns; i++)
        ratios[i] = ratio_of(own[i], usual[i]);

    g_autofree uint8_t *flags = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(flags, columns));
    SL_TRY(find_stripes(run, shape, ratios, flags));
    g_autofree float *gains = NULL;
    SL_TRY(SL_ALLOCATE(gains, columns));
    for (int i = 0; i < columns; i++) {
        bool is_replaced = flags[i] || ratios[i] > MAX_GAIN || ratios[i] * MAX_GAIN < 1;
        gains[i] = is_replaced ? 0 : 1 / ratios[i];
        repairs->large_columns += is_replaced;
    }
    SL_SCRATCH uploaded = {0};
    SL_TRY(sl_buffer_upload(&uploaded, run->device, gains, columns, sizeof *gains));
    return SL_KERNEL(run, level_columns, &(SlLevelColumns){shape, sorted, smoothed, uploaded.data});
}

typedef struct {
    double center, center_row, roll; /* the centre is NaN if it is not known */
    SlOpposites opposites;
    bool has_opposites;
} Setup;

/* Where the axis crosses one of the region's sinograms. */
static double center_of(const SlRun *run, int64_t sinogram)
{
    const Setup *setup = run->prepared;
    SlSpan rows = run->region.output.y;
    double rise = setup->center_row - (double)(rows.start + sinogram % rows.count);
    return setup->center + rise * tan(setup->roll * SL_PI / 180);
}

/* Writes a row of all columns for each of the two. `result` starts as zeros, and has a third row.
 */
static SlStatus mix_opposites(SlRun *run, SlSinogramShape shape, const float *samples,
                              float *result)
{
    const SlOpposites *opposites = &((const Setup *)run->prepared)->opposites;
    int64_t columns = sl_column_count(shape);
    float *row = result + 2 * columns;
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < SL_OPPOSITE_ROWS; i++) {
            SL_TRY(sl_device_copy(run->device, row,
                                  samples + opposites->rows[side][i] * shape.stride,
                                  (size_t)columns * sizeof(float)));
            for (int64_t x = 0; x < columns; x++)
                result[side * columns + x] += opposites->weights[side][i] * row[x];
        }
    return SL_OK;
}

/* Moves the samples towards the filtered ones, as far as stripes explain the difference. */
static SlStatus limit_filter(SlRun *run, SlSinogramShape shape, int64_t first, float *filtered,
                             float *samples)
{
    int segments = MIN(SL_STRIPE_SEGMENTS, shape.angles);
    int64_t columns = sl_column_count(shape), count = segments * columns;
    SL_SCRATCH tables = {0};
    g_autofree float *means = NULL;
    SL_TRY(sl_buffer_allocate(&tables, run->device, 2 * count, sizeof(float)));
    SL_TRY(SL_ALLOCATE(means, 3 * count));
    float *lows = tables.data;
    SL_TRY(SL_KERNEL(run, segment_means, &(SlSegmentMeans){shape, segments, samples, lows}));
    SL_TRY(sl_device_copy(run->device, means, lows, (size_t)count * sizeof(float)));
    g_autofree float *opposites = NULL;
    if (((const Setup *)run->prepared)->has_opposites) {
        SL_TRY(SL_ALLOCATE_ZEROED(opposites, 3 * columns));
        SL_TRY(mix_opposites(run, shape, samples, opposites));
    }
    for (int64_t i = 0; i < shape.sinograms; i++) {
        float *own = means + i * shape.bins;
        SlStripeBounds job = {segments,
                              shape.bins,
                              columns,
                              window(run->node),
                              large_window(run->node),
                              center_of(run, first + i),
                              own,
                              .lows = own + count,
                              .highs = own + 2 * count};
        for (int side = 0; side < 2 && opposites; side++)
            job.opposites[side] = opposites + side * columns + i * shape.bins;
        SL_TRY(sl_find_stripe_bounds(sl_run_host(run), &job));
    }
    SL_TRY(sl_device_copy(run->device, lows, means + count, 2 * (size_t)count * sizeof(float)));
    SL_TRY(SL_KERNEL(run, limit_correction,
                     &(SlLimitCorrection){shape, segments, samples, lows, lows + count, filtered}));
    size_t bytes = (size_t)columns * sizeof(float);
    return run->device->methods->copy(run->device,
                                      &(SlCopy){samples, filtered, bytes, (size_t)shape.angles,
                                                (size_t)shape.stride * sizeof(float), bytes});
}

/* `first` counts the region's sinograms before these. */
static SlStatus clean(SlRun *run, SlSinogramShape shape, int64_t first, const float *source,
                      float *result, Repairs *repairs)
{
    const Params *params = run->params;
    int64_t count = (int64_t)shape.angles * sl_column_count(shape);
    SL_SCRATCH sorted = {0};
    SL_SCRATCH smoothed = {0};
    SL_SCRATCH origins = {0};
    SL_TRY(sl_buffer_allocate(&sorted, run->device, count, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&smoothed, run->device, count, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&origins, run->device, count, sizeof(int32_t)));

    SlGapCounts gaps;
    SL_TRY(SL_KERNEL(run, fill_gaps, &(SlFillGaps){shape, source, result, NULL, &gaps}));
    repairs->filled += gaps.filled;
    if (is_combined(params))
        SL_TRY(fill_dead_columns(run, shape, source, result, repairs));
    SL_TRY(
        SL_KERNEL(run, sort_columns, &(SlSortColumns){shape, result, sorted.data, origins.data}));
    if (is_combined(params))
        SL_TRY(level_large_stripes(run, shape, sorted.data, smoothed.data, repairs));
    SL_TRY(SL_KERNEL(run, median_of_columns,
                     &(SlMedianOfColumns){shape, window(run->node), sorted.data, smoothed.data}));
    SlUnsortColumns unsort = {shape, smoothed.data, origins.data, result};
    if (!is_limited(params))
        return SL_KERNEL(run, unsort_columns, &unsort);
    unsort.shape.stride = sl_column_count(shape);
    unsort.result = sorted.data;
    SL_TRY(SL_KERNEL(run, unsort_columns, &unsort));
    return limit_filter(run, shape, first, unsort.result, result);
}

/* Only a wire along the axis, a thin wall and soft wide stripes need it, so unknown angles are no
 * reason to refuse. */
static bool find_axis(SlNode *node, GError **error)
{
    const SlImageInfo *info = &node->info;
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    setup->center = NAN;
    bool is_series = info->kind == SL_KIND_SINOGRAM && info->shape.z > 1;
    if (node->original || is_series)
        return true;
    g_autoptr(GError) failure = NULL;
    const SlScan *scan = sl_scan_survey(node, &failure);
    if (!scan && failure->code == SL_ERROR_DATA)
        return true;
    if (!scan) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    setup->center = scan->geometry.center;
    setup->center_row = scan->geometry.center_row;
    setup->roll = scan->geometry.roll;
    /* In a diverging beam, or with shifted views, opposite ones do not mirror each other. */
    setup->has_opposites = !scan->is_center_doubtful && sl_geometry_is_planar(&scan->geometry) &&
                           !scan->geometry.shifts &&
                           sl_find_opposites(&scan->geometry.angles, &setup->opposites);
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    if (is_limited(node->params) && !find_axis(node, error))
        return false;
    SlImageInfo *info = &node->info;
    node->needs_whole_sinograms = true;
    if (info->kind == SL_KIND_SINOGRAM)
        return true;
    info->kind = info->shape.z > 1 ? SL_KIND_PROJECTIONS : SL_KIND_SINOGRAM;
    if (info->shape.z == 1)
        info->angles = NULL; /* that of a lone projection is none of its rows' */
    return true;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    if (node->info.kind == SL_KIND_SINOGRAM)
        return sl_region_planes(node, wanted);
    wanted.z = (SlSpan){0, node->info.shape.z};
    return sl_region_pointwise(node, wanted);
}

static SlStatus run_remove_stripes(SlRun *run)
{
    const SlImageInfo *info = &run->node->info;
    SlBox box = run->region.output;
    bool is_scan = info->kind == SL_KIND_PROJECTIONS;
    int64_t bins = info->shape.x, angles = is_scan ? box.z.count : box.y.count;
    int64_t total = info->shape.c * (is_scan ? box.y.count : box.z.count);
    int64_t batch = is_scan ? MAX(BATCH_SAMPLES / (angles * bins), 1) : 1;
    Repairs repairs = {0};
    for (int64_t done = 0; done < total; done += batch) {
        SL_TRY(sl_run_progress(run, (double)done / (double)total));
        SlSinogramShape shape = {(int)angles, (int)bins, (int)MIN(batch, total - done),
                                 is_scan ? total * bins : bins};
        int64_t start = done * (is_scan ? bins : angles * bins);
        SL_TRY(clean(run, shape, done, run->input + start, (float *)run->output + start, &repairs));
    }
    sl_run_hint(run, "size", window(run->node), 0, 0);
    sl_run_hint(run, "large-size", large_window(run->node), 0, 0);
    sl_findings_add_value(run->findings, "size", window(run->node), SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "filled_samples", (double)repairs.filled, SL_MERGE_SUM);
    if (is_combined(run->params)) {
        sl_findings_add_value(run->findings, "dead_columns", (double)repairs.dead_columns,
                              SL_MERGE_SUM);
        sl_findings_add_value(run->findings, "large_columns", (double)repairs.large_columns,
                              SL_MERGE_SUM);
    }
    return SL_OK;
}

const SlOp sl_op_remove_stripes = {
    .id = "remove-stripes",
    .version = 2,
    .version_1_settings = "method=sorting",
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Remove stripes"),
    .summary = N_("Removes the stripes in sinograms that become rings in a slice"),
    .keywords = SL_KEYWORDS(
        {N_("ring removal, remove rings, ring artefacts, ring artifacts, stripe removal, destripe"),
         NULL},
        {N_("remove_stripe_based_sorting"), "method=sorting"},
        {N_("remove_all_stripe, large stripes, dead stripes"), "method=all"}),
    .help = N_("persistent is sorting, limited in each column to the offset that lasts there "
               "through a third of the angles or more, plus what this detector's faint stripes "
               "amount to. It also removes stripes up to half of large-size wide. It spares the "
               "walls of a tube about the axis, and a wire along it.\n\n"
               "sorting sorts each detector column along the angle, takes a median across columns "
               "at each rank, and puts the values back at their angles (Vo et al., 2018). Borders "
               "reflect, also under a window wider than the detector. Alone it also smears real "
               "detail that stays on the same columns. The "
               "automatic size is a 64th of the detector, from 7 to 21, and the automatic "
               "large-size is 3 x size - 2, and for persistent at least 61 or a quarter of the "
               "detector.\n\n"
               "all first fills columns that are dead or flicker from their neighbours. Unlike the "
               "published filter it takes only those that differ abruptly from both sides, and so "
               "spares the sample's edges. It then divides each column by its level over the usual "
               "one, and replaces those that stand out or are off by more than a factor of 2. It "
               "works best on transmission, before minus-log, and takes a small dense object on "
               "the axis for a stripe. The values dead_columns and large_columns count the "
               "columns replaced.\n\n"
               "A 2-D input is a sinogram, and a 3-D one is projections, of which each detector "
               "row is cleaned alone. Samples that are not finite are interpolated along the "
               "detector and counted in filled_samples; a row with none that is finite stays "
               "NaN."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_REPLACED,
    .preview = SL_PREVIEW_SCAN,
    SL_TAKES_SCAN,
    .scan_order = 6,
    .tolerance = {.error = 1e-6},
    .prepare = prepare,
    .region = region,
    .run = run_remove_stripes,
};
