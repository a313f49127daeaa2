#include "core/engine/validity.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/volume.h"
#include "kernels/geometry/kernels.h"

enum {
    METHOD_MEAN,
    METHOD_SUM
};

/* Slices this many pixels apart are already coarse. */
#define COARSE_DEPTH 1.5

#define PARAMS(P)                                                                                  \
    P(INTEGER, factor, "factor", .label = N_("Factor"), .initial = "2", .min = 1, .max = 4096,     \
      .slider_min = 1, .slider_max = 16, .help = N_("The pixels along a side of each block"))      \
    P(CHOICE, method, "method", .label = N_("Method"), .initial = "mean",                          \
      .choices = SL_CHOICES("mean", "sum"), .help = N_("mean keeps the unit, and sum the counts")) \
    P(CHOICE, axes, "axes", .label = N_("Axes"), .initial = "auto",                                \
      .choices = SL_CHOICES("auto", "xy", "xyz"), .is_advanced = true,                             \
      .help =                                                                                      \
          N_("auto also merges slices, unless they are too few or more than 1.5 pixels apart"))
SL_DECLARE_PARAMS(PARAMS);

static bool merges_slices(const SlImageInfo *info, const Params *params)
{
    if (info->shape.z == 1 || info->kind == SL_KIND_PROJECTIONS)
        return false;
    if (params->axes != SL_AXES_AUTO)
        return params->axes == SL_AXES_XYZ;
    return info->shape.z >= params->factor &&
           info->pixel_size.z <= COARSE_DEPTH * info->pixel_size.x;
}

static bool bin_beam(SlNode *node, const SlBinPixels *job, GError **error)
{
    SlBeam *beam = &node->info.beam;
    SlShape shape = node->info.shape;
    if (shape.z > 1 && job->depth == 1) /* the rows that are dropped move the middle */
        beam->row_offset =
            (beam->row_offset + (double)(shape.y % job->factor_y) / 2) / job->factor_y;
    if (!beam->shifts)
        return true;
    SlShift *shifts = NULL;
    if (SL_ALLOCATE(shifts, shape.z) != SL_OK)
        return sl_fail_for_memory(error);
    for (int64_t z = 0; z < shape.z; z++)
        shifts[z] = (SlShift){beam->shifts[z].x / job->factor_x, beam->shifts[z].y / job->factor_y};
    beam->shifts = sl_node_keep(node, shifts, g_free);
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlImageInfo *info = &node->info;
    SlBinPixels *job = sl_node_allocate(node, 1, sizeof *job);
    node->prepared = job;
    job->factor_x = (int)params->factor;
    job->factor_y = info->kind == SL_KIND_SINOGRAM || info->shape.y == 1 ? 1 : job->factor_x;
    job->depth = merges_slices(info, params) ? job->factor_x : 1;
    if (node->leader) {
        const SlBinPixels *led = node->leader->prepared;
        job->factor_y = led->factor_y;
        job->depth = info->shape.z > 1 ? led->depth : 1;
    }
    if (job->factor_x > info->shape.x || job->factor_y > info->shape.y ||
        job->depth > info->shape.z)
        return sl_fail(error, SL_ERROR_DATA, _("factor: %d is larger than the image"),
                       job->factor_x);
    job->divisor =
        params->method == METHOD_SUM ? 1 : 1.0 * job->factor_x * job->factor_y * job->depth;

    if (!bin_beam(node, job, error))
        return false;
    node->passes_image = params->factor == 1;
    if (params->factor > 1)
        sl_node_leave_frame(node);
    info->shape.x /= job->factor_x;
    info->shape.y /= job->factor_y;
    info->shape.z /= job->depth;
    info->pixel_size.x *= job->factor_x;
    info->pixel_size.y *= job->factor_y;
    info->pixel_size.z *= job->depth;
    if (params->method == METHOD_SUM)
        sl_node_forget_range(node);
    return true;
}

static const SlNode *follow(const SlNode *leader, const SlNode *image, GError **error)
{
    Params params = *(const Params *)leader->params;
    if (image->is_valid_region)
        params.method = METHOD_MEAN;
    return sl_follow_with(leader, &params, image, error);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const SlBinPixels *job = node->prepared;
    SlBox input = {wanted.t,
                   {wanted.z.start * job->depth, wanted.z.count * job->depth},
                   {wanted.y.start * job->factor_y, wanted.y.count * job->factor_y}};
    if (sl_span_end(wanted.y) == node->info.shape.y) /* whole planes need no copy */
        input.y.count = node->input->info.shape.y - input.y.start;
    return (SlRegion){input, wanted, wanted};
}

static SlStatus run_bin(SlRun *run)
{
    SlBinPixels job = *(const SlBinPixels *)run->prepared;
    SlShape shape = run->node->input->info.shape;
    job.source = run->input;
    job.result = run->output;
    job.width = (int)shape.x;
    job.height = (int)run->region.input.y.count;
    job.channels = (int)shape.c;
    job.result_slices = run->region.output.z.count;
    return run->node->passes_image ? SL_OK : SL_KERNEL(run, bin_pixels, &job);
}

const SlOp sl_op_bin = {
    .id = "bin",
    .version = 1,
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Bin"),
    .summary = N_("Merges blocks of pixels, for less noise and less work"),
    .keywords = SL_KEYWORDS(
        {N_("binning, downsample, downscale, block_reduce, downscale_local_mean"), NULL}),
    .help = N_("Rows, columns and slices that do not fill a block at the far ends are dropped. The "
               "pixel size grows by the factor. The angles of a scan are never merged; on a raw "
               "one, put flat-field first."),
    SL_OP_PARAMS,
    .accepts = ~SL_LABEL_KINDS,
    .refusal = N_("labels cannot be merged; bin before labelling"),
    .nan_rule = SL_NAN_SPREADS,
    .tolerance = {.error = 1e-7},
    .prepare = prepare,
    .region = region,
    .follow = follow,
    .run = run_bin,
};
