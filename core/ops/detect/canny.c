#include "core/data/number.h"
#include "core/ops/common/filtering.h"
#include "core/ops/common/gaps.h"
#include "core/ops/common/planes.h"
#include "kernels/detect/kernels.h"
#include "kernels/filter/kernels.h"

/* Of the largest magnitude in the plane. Weaker gradients are the blur's rounding errors. */
#define ROUNDING_GRADIENT 1e-5
/* Mean squared gradients between this and its inverse leave float32 room on both sides. */
#define MAX_ENERGY 1e20

#define PARAMS(P)                                                                                  \
    P(REAL, sigma, "sigma", .label = N_("Sigma"), .initial = "1", .min = 0, .max = 1000,           \
      .slider_min = 0.5, .slider_max = 16, .is_logarithmic = true, .is_length = true,              \
      .help = N_("The blur before the gradient is taken"))                                         \
    P(REAL, low, "low", .label = N_("Low threshold"), .initial = "auto", .allows_auto = true,      \
      .min = 0, .max = FLT_MAX, .slider_min = 0, .slider_max = 255,                                \
      .help = N_("An edge continues while its gradient reaches this; auto is half of high"))       \
    P(REAL, high, "high", .label = N_("High threshold"), .initial = "auto", .allows_auto = true,   \
      .min = 0, .max = FLT_MAX, .slider_min = 0, .slider_max = 255,                                \
      .help = N_("An edge starts where its gradient reaches this; auto is twice the plane's RMS "  \
                 "gradient"))                                                                      \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (params->low > params->high)
        return sl_fail(error, SL_ERROR_DATA, _("low: %s is above high, %s"),
                       sl_number_format(params->low).text, sl_number_format(params->high).text);
    node->valid = sl_valid_where_finite(node->valid, node->input, node->channel);
    sl_node_blank_input(node);
    node->is_zero_outside = true;
    sl_node_set_channels(node, 1);
    node->info.white = 1;
    return true;
}

/* The inverse of the share of the weights that falls inside the image. */
static void fill_gains(const float *weights, int radius, int length, float *gains)
{
    for (int i = 0; i < length; i++) {
        bool is_clear = i >= radius && i + radius < length;
        double inside = is_clear;
        for (int at = MAX(i - radius, 0); !is_clear && at <= MIN(i + radius, length - 1); at++)
            inside += weights[at - i + radius];
        gains[i] = (float)(1 / inside);
    }
}

/* A plane on its way to edges. */
typedef struct {
    const float *gray;
    SlRange range; /* of it, once it is known */
    bool has_range;
    SlSmoothed smoothed;
    double unit;    /* of the smoothed plane: a power of two */
    double typical; /* the RMS of its finite gradients */
    bool is_sound;  /* all of those are finite, and float32 holds their squares */
    SlBuffer gains; /* in place of the usual ones */
} Plane;

static void clear_plane(Plane *plane)
{
    sl_buffer_release(&plane->gains);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plane, clear_plane)

static SlStatus find_largest(SlRun *run, Plane *plane, double *largest)
{
    if (!plane->has_range)
        SL_TRY(sl_run_find_range(run, plane->gray, sl_plane_pixels(run->node->info.shape),
                                 &plane->range));
    plane->has_range = true;
    *largest = plane->range.min <= plane->range.max ? MAX(-plane->range.min, plane->range.max) : 0;
    return SL_OK;
}

static SlStatus measure_gradients(SlRun *run, Plane *plane)
{
    double sums[2];
    SL_TRY(SL_KERNEL(run, gradient_energy, &(SlGradientEnergy){plane->smoothed, sums}));
    double energy = sums[0] / fmax((double)sl_plane_pixels(run->node->info.shape) - sums[1], 1);
    plane->typical = sqrt(energy) * plane->unit;
    plane->is_sound = sums[1] == 0 && energy > 1 / MAX_ENERGY && energy < MAX_ENERGY;
    return SL_OK;
}

/* Brings the plane near 1, and blurs it anew without its gaps, if it has any. Those stay NaN, so
 * their rim has no gradient. */
static SlStatus mend_plane(SlRun *run, Plane *plane, const float *usual_gains, float *blurred)
{
    const Params *params = run->params;
    int width = plane->smoothed.width, height = plane->smoothed.height;
    double largest;
    SL_TRY(find_largest(run, plane, &largest));
    if (params->high > 0)
        largest = fmin(largest, sqrt(MAX_ENERGY) * params->high);
    plane->unit = largest > 0 ? ldexp(1, CLAMP(ilogb(largest), -100, 100)) : 1;
    float gain = (float)(1 / plane->unit);
    bool has_gaps = plane->range.not_finite > 0;
    if (has_gaps)
        SL_TRY(sl_blur_finite(
            run,
            (SlDivideByWeights){.source = plane->gray, .result = blurred, .min_weight = FLT_MIN},
            width, height, params->sigma, gain));
    g_autofree float *gains = NULL;
    SL_TRY(SL_ALLOCATE(gains, width + height));
    for (int i = 0; i < width + height; i++)
        gains[i] = has_gaps ? 1 : usual_gains[i] * (i < width ? gain : 1);
    SL_TRY(sl_buffer_upload(&plane->gains, run->device, gains, width + height, sizeof *gains));
    plane->smoothed.gain_x = plane->gains.data;
    plane->smoothed.gain_y = plane->smoothed.gain_x + width;
    return measure_gradients(run, plane);
}

static SlStatus trace(SlRun *run, Plane *plane, int64_t slice)
{
    const Params *params = run->params;
    /* The wider pixels of a preview have steeper gradients. */
    double high = params->high * run->node->downsampling;
    if (isnan(high)) {
        double largest;
        SL_TRY(find_largest(run, plane, &largest));
        high = fmax(fmax(2 * plane->typical, ROUNDING_GRADIENT * largest), params->low);
    }
    double low = isnan(params->low) ? high / 2 : params->low * run->node->downsampling;
    sl_findings_add_value(run->findings, "low", low, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "high", high, SL_MERGE_SAME);
    sl_run_hint(run, "low", low, 0, 8 * plane->typical);
    sl_run_hint(run, "high", high, 0, 8 * plane->typical);
    SlTraceEdges job = {plane->smoothed, (float)fmin(low / plane->unit, FLT_MAX),
                        (float)fmin(high / plane->unit, FLT_MAX),
                        (float *)run->output + slice * sl_plane_pixels(run->node->info.shape)};
    return SL_KERNEL(run, trace_edges, &job);
}

static SlStatus run_canny(SlRun *run)
{
    const Params *params = run->params;
    const SlImageInfo *input = &run->node->input->info;
    int width = (int)input->shape.x, height = (int)input->shape.y;
    int radius = sl_gaussian_radius(params->sigma), taps = 2 * radius + 1;
    int64_t pixels = sl_plane_pixels(input->shape);
    g_autofree float *weights = sl_gaussian_weights_xy(params->sigma);
    g_autofree float *host_gains = NULL;
    SL_TRY(SL_ALLOCATE(host_gains, width + height));
    fill_gains(weights, radius, width, host_gains);
    fill_gains(weights, radius, height, host_gains + width);

    SL_SCRATCH gains = {0};
    SL_SCRATCH gray = {0};
    SL_SCRATCH blurred = {0};
    SL_TRY(sl_buffer_upload(&gains, run->device, host_gains, width + height, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&blurred, run->device, pixels, sizeof(float)));
    SlFilter blur = {
        .result = blurred.data,
        .planes = 1,
        .x = {width, width, taps, radius},
        .y = {height, height, taps, radius},
        .border = SL_BORDER_CONSTANT,
        .weights = weights,
    };
    for (int64_t z = 0; z < run->region.output.z.count; z++) {
        const float *slice = run->input + z * input->shape.c * pixels;
        SL_TRY(sl_gray_plane(run, input, slice, &gray, &blur.source));
        SL_TRY(SL_KERNEL(run, filter_separable, &blur));
        g_auto(Plane) plane = {
            .gray = blur.source,
            .smoothed = {blurred.data, gains.data, (float *)gains.data + width, width, height},
            .unit = 1};
        SL_TRY(measure_gradients(run, &plane));
        if (!plane.is_sound)
            SL_TRY(mend_plane(run, &plane, host_gains, blurred.data));
        SL_TRY(trace(run, &plane, z));
    }
    return SL_OK;
}

const SlOp sl_op_canny = {
    .id = "canny",
    .version = 3,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_DETECT,
    .title = N_("Canny edges"),
    .summary = N_("Traces edges as thin lines"),
    .keywords = SL_KEYWORDS({N_("edge detection, edge detector, find edges, contours"), NULL}),
    .help = N_("Equals skimage.feature.canny on each plane: 1 on edges and 0 elsewhere. The "
               "thresholds apply to Sobel's gradient, which is eight times the slope in the data's "
               "units per pixel. Pixels without data enter neither the blur nor the automatic "
               "thresholds, and no edge runs along them. The values low and high are the "
               "thresholds that were used."),
    SL_OP_PARAMS,
    .gives = SL_KIND_MASK,
    .nan_rule = SL_NAN_LEFT_OUT,
    .preview = SL_PREVIEW_IMAGE,
    /* The error is that of the automatic thresholds, which come from the blurred image. */
    .tolerance = {.error = 1e-5, .flipped = 2e-4},
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_canny,
};
