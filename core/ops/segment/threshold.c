#include "core/ops/common/histogram-bins.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "core/ops/segment/local-contrast.h"
#include "core/ops/segment/threshold-methods.h"
#include "kernels/measure/kernels.h"

/* A larger data set would have to be computed twice before its first slice could be shown. */
#define MAX_FITTED_PIXELS ((int64_t)1 << 28)
/* For whole numbers, one each, and for Li's method, which wants the values themselves. */
#define FINE_BINS 65536
/* Empty bins. Whole numbers of a small range leave fewer between their levels. */
#define MIN_GAP 4
/* A quarter of the shorter side, within these bounds. */
#define MIN_AUTO_RADIUS 15
#define MAX_AUTO_RADIUS 150

enum {
    METHOD_AUTO,
    METHOD_OTSU,
    METHOD_MANUAL,
    METHOD_LI,
    METHOD_TRIANGLE,
    METHOD_YEN,
    METHOD_ISODATA,
    METHOD_LOCAL
};

static bool is_local(const void *params);
static bool takes_value(const void *params);
static bool is_fitted(const void *params);

#define PARAMS(P)                                                                                  \
    P(CHOICE, method, "method", .label = N_("Method"), .initial = "auto",                          \
      .choices =                                                                                   \
          SL_CHOICES("auto", "otsu", "manual", "li", "triangle", "yen", "isodata", "local"),       \
      .help = N_("auto is manual once a value is set, and otsu until then. local compares each "   \
                 "pixel with the mean around it"))                                                 \
    P(REAL, value, "value", .label = N_("Value"), .initial = "auto", .allows_auto = true,          \
      .min = -FLT_MAX, .max = FLT_MAX, .slider_min = 0, .slider_max = 255, .applies = takes_value, \
      .help = N_("The threshold, in the data's units; for local, above the mean"))                 \
    P(REAL, radius, "radius", .label = N_("Radius"), .initial = "auto", .allows_auto = true,       \
      .min = 1, .max = 1000, .slider_min = 2, .slider_max = 300, .is_logarithmic = true,           \
      .is_length = true, .applies = is_local,                                                      \
      .help = N_("Of the neighbourhood, which must be wider than the objects; auto is a quarter "  \
                 "of the shorter side, from 15 to 150"))                                           \
    P(BOOLEAN, is_inverted, "invert", .label = N_("Invert"), .initial = "false",                   \
      .skips_fit = true, .help = N_("Marks the values at or below the threshold instead"))         \
    P(INTEGER, slices, "fit-slices", .label = N_("Slices to fit"), .initial = "auto",              \
      .allows_auto = true, .min = 0, .max = INT32_MAX, .slider_min = 0, .slider_max = 64,          \
      .is_advanced = true, .applies = is_fitted,                                                   \
      .help = N_("Evenly spread; 0 takes all. auto takes all up to 2^28 pixels, and beyond "       \
                 "that a sample that includes thin layers"))                                       \
    P(CHOICE, axes, "axes", .label = N_("Axes"), .initial = "auto",                                \
      .choices = SL_CHOICES("auto", "xy", "xyz"), .is_advanced = true, .applies = is_local,        \
      .help = N_("auto works across the slices of a volume, but not across the angles of a scan")) \
    SL_MASK_PARAM(P, N_("Only the pixels inside are fitted to and marked"))                        \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static bool is_local(const void *params)
{
    return ((const Params *)params)->method == METHOD_LOCAL;
}

static bool takes_value(const void *params)
{
    int method = ((const Params *)params)->method;
    return method == METHOD_AUTO || method == METHOD_MANUAL || method == METHOD_LOCAL;
}

static double radius_of(const SlNode *node)
{
    double radius = ((const Params *)node->params)->radius;
    int64_t quarter = MIN(node->info.shape.x, node->info.shape.y) / 4;
    return isnan(radius) ? (double)CLAMP(quarter, MIN_AUTO_RADIUS, MAX_AUTO_RADIUS) : radius;
}

static bool is_fitted(const void *params)
{
    return !takes_value(params) || isnan(((const Params *)params)->value);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (params->method == METHOD_MANUAL && isnan(params->value))
        return sl_fail(error, SL_ERROR_DATA, _("value: method=manual needs a number"));
    sl_node_set_channels(node, 1);
    node->info.white = 1;
    node->info.is_clipped = false;
    if (!sl_node_prepare_selection(node, params->mask, error))
        return false;
    node->valid = sl_valid_where_finite(sl_node_input(node, "mask"), node->input, node->channel);
    node->is_zero_outside = true;
    return !is_local(params) ||
           sl_node_take_local_contrast(node, radius_of(node) / 3,
                                       sl_node_is_flat(node, params->axes), error);
}

typedef struct {
    float edges[SL_HISTOGRAM_BINS + 1];
    int64_t counts[SL_HISTOGRAM_BINS];
} Histogram;

static SlStatus add_to_histogram(SlRun *run, const SlSelection *slab, void *data)
{
    Histogram *histogram = data;
    SL_SCRATCH scratch = {0};
    SlCountBins job = {.edges = histogram->edges, .counts = histogram->counts};
    SL_TRY(sl_select_channel(run, slab, &scratch, &job.voxels));
    return SL_KERNEL(run, count_bins, &job);
}

/* The bin after which the variance between the classes is greatest. In a valley the variances of
 * several bins tie, so this rounds to float32 wherever scikit-image does. */
static int find_split(const int64_t *counts, const float *centers)
{
    float weights_above[SL_HISTOGRAM_BINS], means_above[SL_HISTOGRAM_BINS];
    float weight = 0, moment = 0, greatest = -1;
    for (int bin = SL_HISTOGRAM_BINS - 1; bin >= 0; bin--) {
        weights_above[bin] = weight += (float)counts[bin];
        moment += (float)counts[bin] * centers[bin];
        means_above[bin] = moment / weight;
    }
    int split = 0;
    weight = moment = 0;
    for (int bin = 0; bin < SL_HISTOGRAM_BINS - 1; bin++) {
        weight += (float)counts[bin];
        moment += (float)counts[bin] * centers[bin];
        float gap = moment / weight - means_above[bin + 1];
        float variance = weight * weights_above[bin + 1] * (gap * gap);
        if (variance > greatest) {
            greatest = variance;
            split = bin;
        }
    }
    return split;
}

static SlStatus find_otsu(SlRun *run, const SlPieces *pieces, const SlSummary *summary,
                          double *value)
{
    /* In units of 2^exponent, which changes no rounding and keeps the squares in range. */
    int exponent;
    (void)frexp(fmax(-summary->min, summary->max), &exponent);
    float low = (float)ldexp(summary->min, -exponent), high = (float)ldexp(summary->max, -exponent);
    float edges[SL_HISTOGRAM_BINS + 1], centers[SL_HISTOGRAM_BINS];
    Histogram histogram = {0};
    for (int i = 0; i <= SL_HISTOGRAM_BINS; i++) {
        float offset = (float)i * ((high - low) / SL_HISTOGRAM_BINS);
        edges[i] = i < SL_HISTOGRAM_BINS ? fminf(low + offset, high) : high;
        histogram.edges[i] = ldexpf(edges[i], exponent);
    }
    histogram.edges[0] = (float)summary->min;
    histogram.edges[SL_HISTOGRAM_BINS] = (float)summary->max;
    for (int i = 0; i < SL_HISTOGRAM_BINS; i++)
        centers[i] = (edges[i] + edges[i + 1]) / 2;
    SL_TRY(sl_visit_pieces(run, pieces, add_to_histogram, &histogram));
    int split = find_split(histogram.counts, centers), next = split + 1;
    *value = ldexpf(centers[split], exponent);
    while (next < SL_HISTOGRAM_BINS - 1 && histogram.counts[next] == 0)
        next++;
    if (((const Params *)run->params)->method == METHOD_OTSU || next - split <= MIN_GAP)
        return SL_OK;
    /* The centre of the last bin before a gap may cut the tail off the lower class. */
    histogram.edges[split + 1] = nextafterf((float)*value, INFINITY);
    SL_TRY(sl_visit_pieces(run, pieces, add_to_histogram, &histogram));
    if (histogram.counts[split + 1] > 0)
        *value = ldexpf((centers[split] + centers[next]) / 2, exponent);
    return SL_OK;
}

typedef struct {
    double low, high;
    int count;
    int64_t *counts;
} Bins;

static SlStatus add_to_bins(SlRun *run, const SlSelection *slab, void *data)
{
    Bins *bins = data;
    SL_SCRATCH scratch = {0};
    SlVoxels gray;
    SL_TRY(sl_select_channel(run, slab, &scratch, &gray));
    return sl_count_in_bins(run, &gray, bins->low, bins->high, bins->count, bins->counts);
}

/* Whole numbers that were scaled up leave the same gap between all levels. It would pass for a
 * valley. */
static void close_gaps(int64_t *counts, SlLevels *levels)
{
    int spacing = 0;
    for (int bin = 1; bin < levels->bins; bin++)
        for (int rest = counts[bin] > 0 ? bin : 0; rest > 0;) { /* Euclid's algorithm */
            int next = spacing % rest;
            spacing = rest;
            rest = next;
        }
    spacing = MAX(spacing, 1);
    levels->bins = (levels->bins - 1) / spacing + 1;
    levels->step *= spacing;
    for (int64_t bin = 0; bin < levels->bins; bin++)
        counts[bin] = counts[bin * spacing];
}

static SlStatus find_by_levels(SlRun *run, const SlPieces *pieces, const SlSummary *summary,
                               double *value)
{
    static double (*const methods[])(const SlLevels *) = {[METHOD_LI] = sl_threshold_li,
                                                          [METHOD_TRIANGLE] = sl_threshold_triangle,
                                                          [METHOD_YEN] = sl_threshold_yen,
                                                          [METHOD_ISODATA] = sl_threshold_isodata};
    int method = ((const Params *)run->params)->method;
    double span = summary->max - summary->min;
    bool is_whole =
        summary->fractional == 0 && span < FINE_BINS && fmax(-summary->min, summary->max) < 1 << 22;
    Bins bins = {summary->min, summary->max, method == METHOD_LI ? FINE_BINS : SL_HISTOGRAM_BINS,
                 NULL};
    if (is_whole)
        bins = (Bins){summary->min - 0.5, summary->max + 0.5, (int)span + 1, NULL};
    g_autofree int64_t *counts = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(counts, bins.count));
    bins.counts = counts;
    SL_TRY(sl_visit_pieces(run, pieces, add_to_bins, &bins));
    double step = (bins.high - bins.low) / bins.count;
    SlLevels levels = {counts, bins.count, bins.low + step / 2, step};
    if (is_whole)
        close_gaps(counts, &levels);
    *value = fmin(methods[method](&levels), summary->max - levels.step / 2);
    return SL_OK;
}

static SlStatus fit_value(SlRun *run, SlSummary *summary, double *value)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    int64_t all = shape.t * shape.z;
    bool is_automatic = params->slices == SL_AUTO_INTEGER;
    SlPieces pieces = sl_whole_slices(shape, params->slices > 0 ? params->slices : all);
    if (is_automatic && all * sl_plane_pixels(shape) > MAX_FITTED_PIXELS)
        SL_TRY(sl_choose_pieces(run, 1, &pieces));
    SL_TRY(sl_visit_pieces(run, &pieces, sl_add_channel_to_summary, summary));
    if (summary->count == 0 && !sl_pieces_cover(&pieces, shape)) {
        pieces = sl_whole_slices(shape, all);
        SL_TRY(sl_visit_all(run, sl_add_channel_to_summary, summary));
    }
    if (summary->count == 0)
        return sl_run_fail_as_empty(run);
    sl_run_hint(run, "fit-slices", (double)pieces.slices, 0, 0);
    *value = summary->min;
    if (summary->min == summary->max)
        return SL_OK;
    bool is_otsu = params->method < METHOD_LI || params->method == METHOD_LOCAL;
    return (is_otsu ? find_otsu : find_by_levels)(run, &pieces, summary, value);
}

static SlStatus fit_threshold(SlRun *run)
{
    const Params *params = run->params;
    double *value = run->fit = g_memdup2(&params->value, sizeof params->value);
    SlSummary summary = sl_summary_empty();
    if (is_fitted(params))
        SL_TRY(fit_value(run, &summary, value));
    else /* for the slider's range */
        SL_TRY(sl_visit_some(run, 1, sl_add_channel_to_summary, &summary));
    if (!takes_value(params) && !isnan(params->value))
        sl_findings_add_note(run->findings, _("method=%s does not use value"),
                             param_table[0].choices[params->method]);
    if (is_local(params))
        sl_run_hint(run, "radius", radius_of(run->node), 0, 0);
    sl_findings_add_value(run->findings, "value", *value, SL_MERGE_SAME);
    bool has_range = summary.min < summary.max;
    sl_run_hint(run, "value", *value, has_range ? summary.min : 0, has_range ? summary.max : 0);
    return SL_OK;
}

static SlStatus run_threshold(SlRun *run)
{
    const Params *params = run->params;
    g_auto(SlSelection) input = {0};
    SL_SCRATCH scratch = {0};
    SlApplyThreshold job = {
        .value = *(const double *)run->fit,
        .is_inverted = params->is_inverted,
        .result = run->output,
    };
    SL_TRY(sl_select_input(run, &input));
    SL_TRY(sl_select_channel(run, &input, &scratch, &job.voxels));
    if (!job.voxels.holds_labels)
        job.value = (float)job.value; /* a pixel that holds 0.1 is not above 0.1 */
    return SL_KERNEL(run, apply_threshold, &job);
}

const SlOp sl_op_threshold = {
    .id = "threshold",
    .version = 3,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_SEGMENT,
    .title = N_("Threshold"),
    .summary = N_("Marks the pixels above a value"),
    .keywords = SL_KEYWORDS(
        {N_("thresholding, binarize, binarise, make binary, convert to mask, segmentation"), NULL},
        {N_("Otsu, auto threshold, automatic threshold"), "method=otsu"},
        {N_("Li, minimum cross entropy"), "method=li"},
        {N_("triangle threshold"), "method=triangle"}, {N_("Yen"), "method=yen"},
        {N_("isodata, Ridler-Calvard, intermeans"), "method=isodata"},
        {N_("local threshold, adaptive threshold"), "method=local"}),
    .help = N_("Gives 1 above the threshold and 0 elsewhere. Otsu's threshold equals "
               "skimage.filters.threshold_otsu on float32, with 256 bins, and one serves all "
               "slices and time points. Where it would cut the tail off a class that an empty gap "
               "follows, auto takes the middle of that gap. The value named value is the threshold "
               "that was used.\n\n"
               "li, triangle, yen and isodata equal scikit-image's too, with a bin for each level "
               "where all values are whole numbers. local subtracts the Gaussian mean of sigma "
               "radius / 3, and applies Otsu's threshold to the rest; with value=0 it equals "
               "threshold_local for a block of 2 radius + 1.\n\n"
               "Pixels outside the mask or the valid region stay out of the fit and give 0, also "
               "with invert. They lie outside the result's valid region, so later steps do not "
               "count them."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .gives = SL_KIND_MASK,
    .nan_rule = SL_NAN_COMPARED,
    .tolerance = {.error = 1e-4, .flipped = 0.002, .applies = is_local},
    .prepare = prepare,
    .region = sl_region_planes,
    .fit = fit_threshold,
    .run = run_threshold,
};
