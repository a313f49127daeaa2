#include "core/ops/common/filtering.h"
#include "core/ops/common/stencil.h"
#include "core/ops/common/volume.h"
#include "kernels/filter/kernels.h"

#define MAX_SIGMA 1000

#define PARAMS(P)                                                                                  \
    P(REAL, sigma, "sigma", .label = N_("Sigma"), .initial = "2", .min = 0, .max = MAX_SIGMA,      \
      .slider_min = 0.25, .slider_max = 64, .is_logarithmic = true, .is_length = true,             \
      .help = N_("The standard deviation of the blur"))                                            \
    P(CHOICE, border, "border", .label = N_("Border"), .initial = "reflect",                       \
      .choices = SL_BORDER_NAMES, .is_advanced = true, .help = SL_BORDER_HELP)                     \
    P(CHOICE, axes, "axes", .label = N_("Axes"), .initial = "auto",                                \
      .choices = SL_CHOICES("auto", "xy", "xyz"), .is_advanced = true,                             \
      .help = N_("auto blurs across the slices of a volume, but not across the angles of a scan"))
SL_DECLARE_PARAMS(PARAMS);

/* In slices. */
static double depth_sigma(const SlNode *node)
{
    const Params *params = node->params;
    const SlImageInfo *info = &node->info;
    if (sl_node_is_flat(node, params->axes))
        return 0;
    SlPixelSize size = info->pixel_size;
    return size.x > 0 && size.z > 0 ? params->sigma * size.x / size.z : params->sigma;
}

static bool prepare(SlNode *node, GError **error)
{
    if (depth_sigma(node) > MAX_SIGMA)
        return sl_fail(error, SL_ERROR_DATA,
                       _("sigma: at this voxel size it is more than %d slices; set axes=xy"),
                       MAX_SIGMA);
    return true;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    SlBox input = {
        wanted.t,
        sl_filter_span(wanted.z, sl_gaussian_radius(depth_sigma(node)), shape.z, params->border),
        sl_filter_span(wanted.y, sl_gaussian_radius(params->sigma), shape.y, params->border),
    };
    return (SlRegion){input, wanted, wanted};
}

static SlStatus blur_across_slices(SlRun *run, SlBuffer *result)
{
    const Params *params = run->params;
    SlRegion boxes = run->region;
    SlShape shape = run->node->info.shape;
    double sigma = depth_sigma(run->node);
    int radius = sl_gaussian_radius(sigma);
    g_autofree float *weights = g_new(float, 2 * radius + 1);
    sl_gaussian_weights(sigma, weights);
    int64_t slice = shape.c * boxes.input.y.count * shape.x;
    SL_TRY(sl_buffer_allocate(result, run->device, boxes.output.z.count * slice, sizeof(float)));
    SlColumnFilter job = {
        .source = run->input,
        .result = result->data,
        .width = slice,
        .y = sl_filter_axis(boxes.input.z, boxes.output.z, 2 * radius + 1, radius),
        .border = params->border,
        .weights = weights,
    };
    return SL_KERNEL(run, filter_columns, &job);
}

static SlStatus run_gaussian(SlRun *run)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    SL_SCRATCH across = {0};
    if (sl_gaussian_radius(depth_sigma(run->node)) > 0)
        SL_TRY(blur_across_slices(run, &across));

    int radius = sl_gaussian_radius(params->sigma), taps = 2 * radius + 1;
    g_autofree float *weights = sl_gaussian_weights_xy(params->sigma);
    SlFilter job = {
        .source = across.data ? across.data : run->input,
        .result = run->output,
        .planes = run->region.output.z.count * shape.c,
        .x = {(int)shape.x, (int)shape.x, taps, radius},
        .y = sl_filter_axis(run->region.input.y, run->region.output.y, taps, radius),
        .border = params->border,
        .weights = weights,
    };
    return SL_KERNEL(run, filter_separable, &job);
}

static SlStencil *new_stencil(const void *params, G_GNUC_UNUSED bool is_as_applied, int max_side)
{
    double sigma = ((const Params *)params)->sigma;
    int side = 2 * sl_gaussian_radius(sigma) + 1;
    if (side > max_side)
        return NULL;
    g_autofree float *weights = g_new(float, side);
    sl_gaussian_weights(sigma, weights);
    SlStencil *stencil = sl_stencil_new(side, side);
    for (int i = 0; i < side * side; i++)
        stencil->weights[i] = (double)weights[i / side] * weights[i % side];
    return stencil;
}

static SlFilterLayout layout(const SlNode *node)
{
    const Params *params = node->params;
    return (SlFilterLayout){.border = params->border,
                            .spans_slices = !sl_node_is_flat(node, params->axes)};
}

static const SlFilterHooks filter_hooks = {
    .stencil = new_stencil,
    .layout = layout,
    .plane_advice = N_("In a volume, set Axes to xy."),
};

const SlOp sl_op_gaussian = {
    .id = "gaussian",
    .version = 1,
    .family = SL_FAMILY_FILTER,
    .title = N_("Gaussian blur"),
    .summary = N_("Smooths away noise and fine detail"),
    .keywords =
        SL_KEYWORDS({N_("smooth, smoothing, denoise, low-pass filter, Gaussian filter"), NULL}),
    .help = N_("Equals scipy.ndimage.gaussian_filter on each channel: the weights are cut at four "
               "sigma and sum to 1. Across the slices of a volume, sigma is scaled by the voxel "
               "size where that is known, so the blur is as wide in depth as along x."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_SPREADS,
    .preview = SL_PREVIEW_IMAGE,
    .tolerance = {.error = 3e-6},
    .hooks.filter = &filter_hooks,
    .prepare = prepare,
    .region = region,
    .run = run_gaussian,
};
