#include "core/ops/common/gaps.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/quantile.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "core/ops/detect/peak-stacking.h"
#include "kernels/segment/kernels.h"

/* About so many pixels give the median of a plane or a volume. */
#define MEDIAN_SAMPLES 4096

#define PARAMS(P)                                                                                  \
    P(REAL, threshold, "threshold", .label = N_("Threshold"), .initial = "0.5", .min = 0,          \
      .max = 1, .slider_min = 0, .slider_max = 1,                                                  \
      .help = N_("A peak lies more than this share of the way from the baseline to the maximum"))  \
    P(INTEGER, reach_x, "min-x-distance", .label = N_("Distance in x"), .initial = "9", .min = 0,  \
      .max = SL_MAX_SIDE, .slider_min = 1, .slider_max = 100, .is_length = true,                   \
      .help = N_("Nothing within this many columns is higher than a peak"))                        \
    P(INTEGER, reach_y, "min-y-distance", .label = N_("Distance in y"), .initial = "9", .min = 0,  \
      .max = SL_MAX_SIDE, .slider_min = 1, .slider_max = 100, .is_length = true,                   \
      .help = N_("Nothing within this many rows is higher than a peak"))                           \
    P(INTEGER, reach_z, "min-z-distance", .label = N_("Distance in z"), .unit = N_("slices"),      \
      .initial = "auto", .allows_auto = true, .min = 0, .max = SL_MAX_SIDE, .slider_min = 1,       \
      .slider_max = 100, .is_advanced = true,                                                      \
      .help = N_("Nothing within this many slices of a volume is higher than a peak; auto is as "  \
                 "far as in x"))                                                                   \
    P(REAL, baseline, "baseline", .label = N_("Baseline"), .initial = "auto", .allows_auto = true, \
      .min = -FLT_MAX, .max = FLT_MAX, .slider_max = 255, .is_advanced = true,                     \
      .help = N_("The level of the background; auto is the minimum, or the median if there are "   \
                 "negative values"))                                                               \
    P(INTEGER, max_peaks, "max-peaks", .label = N_("Maximum peaks"), .initial = "auto",            \
      .allows_auto = true, .min = 1, .max = 1e9, .slider_min = 1, .slider_max = 1000,              \
      .is_logarithmic = true,                                                                      \
      .help = N_("Keeps the strongest of each plane or volume; auto keeps all"))                   \
    SL_VOLUME_AXES_PARAM(P)                                                                        \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"x", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_X},
    {"y", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_Y},
    {"value", .unit = SL_UNIT_VALUE},
};

static bool prepare(SlNode *node, GError **error)
{
    return sl_node_open_mask(node, "", error);
}

static bool is_flat(const SlNode *node)
{
    return sl_node_is_flat(node, ((const Params *)node->params)->axes);
}

static SlPeakSearch describe_search(const SlRun *run)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    return (SlPeakSearch){
        .width = (int)shape.x,
        .height = (int)shape.y,
        .reach_x = (int)MIN(params->reach_x, shape.x),
        .reach_y = (int)MIN(params->reach_y, shape.y),
        .max_peaks = is_flat(run->node) ? params->max_peaks : SL_AUTO_INTEGER,
        .is_absolute = true,
    };
}

typedef struct {
    SlBuffer gray, blanked;
} Scratch;

static void clear_scratch(Scratch *scratch)
{
    sl_buffer_release(&scratch->gray);
    sl_buffer_release(&scratch->blanked);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scratch, clear_scratch)

/* Slice i of a box of the input, with NaN where it has no data. */
static SlStatus find_plane(SlRun *run, SlBox box, const float *values, int64_t i, Scratch *scratch,
                           const float **plane)
{
    const SlImageInfo *info = &run->node->info;
    SL_TRY(sl_gray_plane(run, info, values + i * info->shape.c * sl_plane_pixels(info->shape),
                         &scratch->gray, plane));
    return sl_blank_outside_mask(run, sl_box_slice(info->shape, box.t, box.z.start + i), 1,
                                 &scratch->blanked, plane);
}

typedef SL_LIST(float) Values;

/* Adds the finite ones among `count` pixels of the plane. */
static SlStatus add_samples(SlRun *run, const float *plane, int64_t count, uint64_t seed,
                            Values *samples)
{
    SlShape shape = run->node->info.shape;
    count = MIN(count, sl_plane_pixels(shape));
    SL_SCRATCH drawn = {0};
    SL_TRY(sl_buffer_allocate(&drawn, run->device, count, sizeof(float)));
    SL_TRY(SL_LIST_RESERVE(samples, count));
    SlGatherSamples job = {{plane, NULL, (int)shape.x, (int)shape.y, .channels = 1},
                           seed,
                           count,
                           drawn.data,
                           count,
                           false};
    SL_TRY(SL_KERNEL(run, gather_samples, &job));
    float *added = samples->items + samples->count;
    SL_TRY(sl_device_copy(run->device, added, drawn.data, count * sizeof *added));
    for (int64_t i = 0; i < count; i++)
        if (sl_is_finite(added[i]))
            samples->items[samples->count++] = added[i];
    return SL_OK;
}

/* Data with negative values, such as decibels or a filtered image, have no floor. */
static bool needs_median(const SlRun *run, SlRange range)
{
    return isnan(((const Params *)run->params)->baseline) && range.min < 0;
}

/* The level is infinite if nothing rises above the baseline. */
static SlStatus find_level(SlRun *run, SlRange range, Values *samples, double *level)
{
    const Params *params = run->params;
    double baseline = isnan(params->baseline) ? range.min : params->baseline;
    if (needs_median(run, range) && samples->count > 0)
        baseline = sl_quantile(samples->items, samples->count, 0.5);
    *level = INFINITY;
    if (range.max > baseline) {
        *level = params->threshold < 1 ? baseline + params->threshold * (range.max - baseline)
                                       : range.max;
        sl_run_hint(run, "baseline", baseline, fmin(range.min, 0), range.max);
    }
    return SL_OK;
}

/* A volume is read three times, slab by slab: for the level, for each slice's peaks, and to see
 * which of them the neighbouring slices outdo. */

typedef struct Volume Volume;
typedef SlStatus (*SliceVisitor)(SlRun *run, Volume *volume, int64_t z);

struct Volume {
    SlPeakSearch search;
    int64_t reach_z;
    SliceVisitor visit;
    int64_t visited; /* slices; a slab may come again for lack of memory */
    SlRange range;
    float *highest; /* of each slice */
    Values samples;
    SlVolumePeaks peaks;
};

static void clear_volume(Volume *volume)
{
    g_free(volume->highest);
    sl_list_free(&volume->samples);
    sl_list_free(&volume->peaks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Volume, clear_volume)

static SlStatus visit_slab(SlRun *run, const SlSelection *slab, void *data)
{
    Volume *volume = data;
    SlSpan slices = slab->box.z;
    g_auto(Scratch) scratch = {0};
    SL_BLOCK values = {0};
    SL_TRY(sl_run_fetch(run, run->node->input, slab->box, &values));
    for (; volume->visited < sl_span_end(slices); volume->visited++) {
        SL_TRY(find_plane(run, slab->box, values.data, volume->visited - slices.start, &scratch,
                          &volume->search.plane));
        SL_TRY(volume->visit(run, volume, volume->visited));
    }
    return SL_OK;
}

static SlStatus walk(SlRun *run, int64_t t, Volume *volume, SliceVisitor visit)
{
    volume->visit = visit;
    volume->visited = 0;
    return sl_visit_time_point(run, t, visit_slab, volume);
}

static SlStatus survey_slice(SlRun *run, Volume *volume, int64_t z)
{
    SlShape shape = run->node->info.shape;
    SlRange range;
    SL_TRY(sl_run_find_range(run, volume->search.plane, sl_plane_pixels(shape), &range));
    volume->highest[z] = range.max;
    volume->range.min = fminf(volume->range.min, range.min);
    volume->range.max = fmaxf(volume->range.max, range.max);
    return add_samples(run, volume->search.plane, sl_divide_up(MEDIAN_SAMPLES, shape.z), z,
                       &volume->samples);
}

static SlStatus search_slice(SlRun *run, Volume *volume, int64_t z)
{
    SL_LOCAL SlMaxima found = {0};
    SL_TRY(sl_find_peaks(run, &volume->search, &found));
    SL_TRY(SL_LIST_RESERVE(&volume->peaks, found.count));
    for (int64_t i = 0; i < found.count; i++)
        volume->peaks.items[volume->peaks.count++] = (SlVolumePeak){found.items[i], (int32_t)z};
    return SL_OK;
}

static SlStatus compare_slice(SlRun *run, Volume *volume, int64_t z)
{
    return sl_outdo_peaks(run, &volume->search, z, volume->reach_z, volume->highest[z],
                          &volume->peaks);
}

static SlStatus search_volume(SlRun *run, int64_t t, Volume *volume)
{
    int64_t max_peaks = ((const Params *)run->params)->max_peaks;
    volume->range = (SlRange){INFINITY, -INFINITY, 0};
    volume->samples.count = volume->peaks.count = 0;
    SL_TRY(walk(run, t, volume, survey_slice));
    SL_TRY(find_level(run, volume->range, &volume->samples, &volume->search.threshold));
    SL_TRY(walk(run, t, volume, search_slice));
    SL_TRY(walk(run, t, volume, compare_slice));
    SL_TRY(sl_stack_peaks(&volume->search, volume->reach_z, &volume->peaks));
    if (max_peaks != SL_AUTO_INTEGER)
        volume->peaks.count = MIN(volume->peaks.count, max_peaks);
    else
        sl_run_hint(run, "max-peaks", (double)MAX(volume->peaks.count, 1), 0, 0);
    return SL_OK;
}

static int64_t slice_of_row(const SlTable *table, int64_t row, SlShape shape)
{
    const double *cells = sl_table_row(table, row) + G_N_ELEMENTS(columns);
    return (int64_t)cells[0] + (shape.t > 1 ? (int64_t)cells[1] * shape.z : 0);
}

/* The fit files the table's rows by slice: it holds where each slice's list ends, then the lists.
 */
static SlStatus file_rows(SlRun *run, const SlTable *table)
{
    SlShape shape = run->node->info.shape;
    int64_t slices = shape.t * shape.z, *ends = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(ends, slices + table->rows));
    run->fit = ends;
    for (int64_t row = 0; row < table->rows; row++)
        ends[slice_of_row(table, row, shape)]++;
    for (int64_t slice = 0, start = slices; slice < slices; slice++) {
        int64_t count = ends[slice];
        ends[slice] = start;
        start += count;
    }
    for (int64_t row = 0; row < table->rows; row++)
        ends[ends[slice_of_row(table, row, shape)]++] = row;
    return SL_OK;
}

static SlStatus fit_peaks(SlRun *run)
{
    if (is_flat(run->node))
        return SL_OK;
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    SlPixelSize voxel = sl_voxel_size(&run->node->info);
    double usual = fmax(round((double)params->reach_x * voxel.x / voxel.z), params->reach_x > 0);
    double reach_z = params->reach_z == SL_AUTO_INTEGER ? usual : (double)params->reach_z;
    sl_run_hint(run, "min-z-distance", reach_z, 0, 0);
    g_auto(Volume) volume = {describe_search(run),
                             .reach_z = (int64_t)fmin(reach_z, (double)shape.z)};
    SL_TRY(SL_ALLOCATE(volume.highest, shape.z));
    const SlColumn all[] = {columns[0],
                            columns[1],
                            columns[2],
                            {"z", SL_CELL_INTEGER, SL_UNIT_PIXELS, .role = SL_COLUMN_Z},
                            {shape.t > 1 ? "t" : NULL, SL_CELL_INTEGER, .role = SL_COLUMN_T}};
    SlTable *table = sl_run_begin_table(run, all, G_N_ELEMENTS(all));
    for (int64_t t = 0; t < shape.t; t++) {
        SL_TRY(search_volume(run, t, &volume));
        for (int64_t i = 0; i < volume.peaks.count; i++) {
            SlVolumePeak own = volume.peaks.items[i];
            SL_TRY(sl_table_add_row(
                table, (double[]){own.peak.x, own.peak.y, own.peak.value, own.z, (double)t}));
        }
    }
    sl_findings_add_value(run->findings, "count", (double)table->rows, SL_MERGE_SAME);
    sl_run_read_as_whole(run);
    return file_rows(run, table);
}

static SlStatus mark_volume(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SlBox box = run->region.output;
    const int64_t *ends = run->fit;
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++) {
        int64_t slice = box.t * shape.z + z,
                start = slice > 0 ? ends[slice - 1] : shape.t * shape.z;
        for (int64_t i = start; i < MIN(ends[slice], start + SL_MAX_PEAK_OVERLAYS); i++) {
            const double *cells = sl_table_row(run->fitted->results.table, ends[i]);
            SL_TRY(sl_findings_add_overlay(
                run->findings, (SlOverlay){SL_OVERLAY_POINT, false, z, cells[0], cells[1], 0, 0}));
        }
    }
    return SL_OK;
}

static SlStatus record_peaks(SlRun *run, int64_t z, const SlMaxima *peaks)
{
    const SlMaximum *all = peaks->items;
    double *cells;
    SL_TRY(sl_run_add_rows(run, z, peaks->count, 3, &cells));
    sl_tabulate_maxima(sl_run_host(run), all, peaks->count, cells,
                       run->findings->results.table->columns);
    for (int64_t i = 0; i < MIN(peaks->count, SL_MAX_PEAK_OVERLAYS); i++)
        SL_TRY(sl_findings_add_overlay(
            run->findings, (SlOverlay){SL_OVERLAY_POINT, false, z, all[i].x, all[i].y, 0, 0}));
    sl_findings_add_value(run->findings, "count", (double)peaks->count, SL_MERGE_SUM);
    return SL_OK;
}

static SlStatus run_peaks(SlRun *run)
{
    if (!is_flat(run->node))
        return mark_volume(run);
    SlBox box = run->region.input;
    SlPeakSearch search = describe_search(run);
    SL_LOCAL SlMaxima peaks = {0};
    SL_LOCAL Values samples = {0};
    g_auto(Scratch) scratch = {0};
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t i = 0; i < box.z.count; i++) {
        SlRange range;
        SL_TRY(find_plane(run, box, run->input, i, &scratch, &search.plane));
        SL_TRY(
            sl_run_find_range(run, search.plane, sl_plane_pixels(run->node->info.shape), &range));
        samples.count = 0;
        if (needs_median(run, range))
            SL_TRY(add_samples(run, search.plane, MEDIAN_SAMPLES, 0, &samples));
        SL_TRY(find_level(run, range, &samples, &search.threshold));
        SL_TRY(sl_find_peaks(run, &search, &peaks));
        SL_TRY(record_peaks(run, box.z.start + i, &peaks));
    }
    sl_hint_peak_limit(run, &search, &peaks);
    return SL_OK;
}

const SlOp sl_op_peaks = {
    .id = "peaks",
    .version = 3,
    .version_1_settings = "channel=mean axes=xy baseline=0",
    .family = SL_FAMILY_DETECT,
    .title = N_("Peaks"),
    .summary = N_("Marks and lists the prominent maxima of an image"),
    .keywords =
        SL_KEYWORDS({N_("find maxima, local maxima, peak_local_max, spot detection"), NULL}),
    .help = N_("The image passes through unchanged. The table x,y,value lists the peaks, strongest "
               "first, and the value count is their number. Touching pixels of equal height are "
               "one peak at their centroid. Pixels without data are left out.\n\n"
               "A volume is searched as a whole, with one baseline and one maximum, and the table "
               "also has z. With axes=xy each slice has its own."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .nan_rule = SL_NAN_COMPARED,
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_planes,
    .fit = fit_peaks,
    .run = run_peaks,
};
