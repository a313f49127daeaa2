#include "core/data/number.h"
#include "core/ops/common/filtering.h"
#include "core/ops/common/planes.h"
#include "kernels/detect/kernels.h"
#include "kernels/filter/kernels.h"

/* Of the largest magnitude in the plane. Weaker gradients are the blur's rounding errors. */
#define ROUNDING_GRADIENT 1e-5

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

static SlStatus choose_thresholds(SlRun *run, const float *gray, SlTraceEdges *job)
{
    const Params *params = run->params;
    /* The wider pixels of a preview have steeper gradients. */
    double mean_square = 0, high = params->high * run->node->downsampling;
    SL_TRY(SL_KERNEL(run, gradient_energy, &(SlGradientEnergy){job->plane, &mean_square}));
    double typical = sqrt(mean_square);
    if (isnan(high)) {
        SlRange range;
        SL_TRY(sl_run_find_range(run, gray, sl_plane_pixels(run->node->info.shape), &range));
        double largest = range.min <= range.max ? MAX(-range.min, range.max) : 0;
        high = fmax(fmax(2 * typical, ROUNDING_GRADIENT * largest), params->low);
    }
    double low = isnan(params->low) ? high / 2 : params->low * run->node->downsampling;
    job->low = (float)low;
    job->high = (float)high;
    sl_findings_add_value(run->findings, "low", low, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "high", high, SL_MERGE_SAME);
    sl_run_hint(run, "low", low, 0, 8 * typical);
    sl_run_hint(run, "high", high, 0, 8 * typical);
    return SL_OK;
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
    SlTraceEdges trace = {
        .plane = {blurred.data, gains.data, (float *)gains.data + width, width, height}};
    for (int64_t z = 0; z < run->region.output.z.count; z++) {
        const float *slice = run->input + z * input->shape.c * pixels;
        SL_TRY(sl_gray_plane(run, input, slice, &gray, &blur.source));
        SL_TRY(SL_KERNEL(run, filter_separable, &blur));
        SL_TRY(choose_thresholds(run, blur.source, &trace));
        trace.result = (float *)run->output + z * pixels;
        SL_TRY(SL_KERNEL(run, trace_edges, &trace));
    }
    return SL_OK;
}

const SlOp sl_op_canny = {
    .id = "canny",
    .version = 2,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_DETECT,
    .title = N_("Canny edges"),
    .summary = N_("Traces edges as thin lines"),
    .keywords = SL_KEYWORDS({N_("edge detection, edge detector, find edges, contours"), NULL}),
    .help = N_("Equals skimage.feature.canny on each plane: 1 on edges and 0 elsewhere. The "
               "thresholds apply to Sobel's gradient, which is eight times the slope in the data's "
               "units per pixel. A colour image is reduced to its luminance, and other channels "
               "to their mean. The values low and high are the thresholds that were used."),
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
