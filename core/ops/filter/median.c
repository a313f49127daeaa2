#include "core/ops/common/filtering.h"
#include "core/ops/common/objects.h"
#include "core/ops/common/volume.h"
#include "kernels/filter/kernels.h"

#define MAX_SIZE 255
/* The work per sample grows with the box. */
#define MAX_VOLUME_SIZE 41

#define PARAMS(P)                                                                                  \
    P(INTEGER, size, "size", .label = N_("Size"), .initial = "3", .min = 1, .max = MAX_SIZE,       \
      .slider_min = 1, .slider_max = 15, .is_length = true, .help = N_("The side of the box"))     \
    P(CHOICE, border, "border", .label = N_("Border"), .initial = "reflect",                       \
      .choices = SL_BORDER_NAMES, .is_advanced = true, .help = SL_BORDER_HELP)                     \
    P(CHOICE, axes, "axes", .label = N_("Axes"), .initial = "auto",                                \
      .choices = SL_CHOICES("auto", "xy", "xyz"), .is_advanced = true,                             \
      .help =                                                                                      \
          N_("auto reaches across the slices of a volume, but not across the angles of a scan"))
SL_DECLARE_PARAMS(PARAMS);

/* In slices. With unequal voxels it is the odd number that comes nearest to the box's width. */
static double depth(const SlNode *node)
{
    const Params *params = node->params;
    const SlImageInfo *info = &node->input->info;
    if (sl_node_is_flat(node, params->axes))
        return 1;
    SlPixelSize voxel = info->pixel_size;
    if (params->axes == SL_AXES_XYZ || !(voxel.x > 0 && voxel.z > 0))
        return (double)params->size;
    double slices = (double)params->size * voxel.x / voxel.z;
    return round(slices) == (double)params->size ? round(slices) : 2 * floor(slices / 2) + 1;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    double slices = depth(node), area = (double)(params->size * params->size);
    if (slices * area > pow(MAX_VOLUME_SIZE, 3))
        return sl_fail(error, SL_ERROR_DATA,
                       _("size: across slices the box holds at most %d cubed samples; set axes=xy"),
                       MAX_VOLUME_SIZE);
    sl_node_keep_segmentation(node);
    return true;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    SlBox input = {wanted.t,
                   sl_filter_span(wanted.z, (int64_t)depth(node) / 2, shape.z, params->border),
                   sl_filter_span(wanted.y, params->size / 2, shape.y, params->border)};
    return (SlRegion){input, wanted, wanted};
}

static SlStatus run_median(SlRun *run)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    SlRegion boxes = run->region;
    int size = (int)params->size, slices = (int)depth(run->node);
    SlMedian job = {
        .source = run->input,
        .result = run->output,
        .channels = (int)shape.c,
        .x = {(int)shape.x, (int)shape.x, size, size / 2},
        .y = sl_filter_axis(boxes.input.y, boxes.output.y, size, size / 2),
        .z = sl_filter_axis(boxes.input.z, boxes.output.z, slices, slices / 2),
        .border = params->border,
    };
    SL_TRY(sl_run_check_label_order(run, run->input, sl_box_samples(boxes.input, shape)));
    if (shape.z > 1)
        sl_findings_add_value(run->findings, "slices", slices, SL_MERGE_SAME);
    return SL_KERNEL(run, median, &job);
}

const SlOp sl_op_median = {
    .id = "median",
    .version = 2,
    .family = SL_FAMILY_FILTER,
    .title = N_("Median"),
    .summary = N_("Removes noise and specks, and keeps edges sharp"),
    .keywords = SL_KEYWORDS({N_("median filter, denoise, salt and pepper noise"), NULL},
                            {N_("despeckle"), "size=3"}),
    .help =
        N_("Equals scipy.ndimage.median_filter on each channel; a box with an even number of "
           "samples gives the upper middle one. NaN counts as greater than everything, so it "
           "stays only where it fills half of the box.\n\n"
           "In a volume the box is a cube. Where the voxels are known to be unequal, auto takes "
           "the odd number of slices that makes it nearest to one, and xyz takes size slices "
           "regardless. The value slices gives the number used."),
    SL_OP_PARAMS,
    .suits_objects = true,
    .nan_rule = SL_NAN_RANKS_HIGHEST,
    .preview = SL_PREVIEW_IMAGE,
    .prepare = prepare,
    .region = region,
    .run = run_median,
};
