#include "core/ops/common/objects.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "kernels/segment/kernels.h"

/* In pixel widths. Between voxels that lie further apart, the distance is not smoothed. */
#define MAX_SMOOTHED_SPACING 1.5

#define PARAMS(P)                                                                                  \
    P(INTEGER, min_distance, "min-distance", .label = N_("Minimum distance"), .initial = "7",      \
      .min = 1, .max = 1000, .slider_min = 1, .slider_max = 100, .is_logarithmic = true,           \
      .is_length = true,                                                                           \
      .help = N_("The centres of two objects are further apart than this along some axis; about "  \
                 "an object's radius"))                                                            \
    P(REAL, prominence, "prominence", .label = N_("Minimum neck"), .initial = "0.05", .min = 0,    \
      .max = 1, .slider_min = 0, .slider_max = 0.5,                                                \
      .help = N_("An object is cut only where it is narrower, by this share, than the parts on "   \
                 "both sides"))                                                                    \
    SL_VOLUME_AXES_PARAM(P)                                                                        \
    SL_MASK_PARAM(P, N_("What lies outside is background"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    SlShape shape = node->info.shape;
    if (shape.z * sl_plane_pixels(shape) >= UINT32_MAX)
        return sl_fail(error, SL_ERROR_DATA,
                       _("the volume has 2^32 voxels or more; crop or bin it first"));
    sl_node_forget_range(node);
    node->info.has_flat_objects = sl_node_is_flat(node, ((const Params *)node->params)->axes);
    return sl_node_require_foreground(node, error) &&
           sl_node_prepare_foreground(node, ((const Params *)node->params)->mask, error);
}

static SlStatus label_by_faces(SlRun *run, SlVoxels voxels, int64_t *count)
{
    const Params *params = run->params;
    SlLabelObjects job = {
        .voxels = voxels,
        .object_class = SL_ANY_CLASS,
        .connectivity = 1,
        .is_flat = sl_node_is_flat(run->node, params->axes),
        .result = run->output,
    };
    job.count = count;
    return SL_KERNEL(run, label_objects, &job);
}

/* The steps of a digital outline leave ripples on the distance, which would pass for necks. */
static SlStatus smooth_heights(SlRun *run, const SlDistance *distance, SlBuffer *heights,
                               SlBuffer *spare)
{
    SlSmoothHeights job = {distance->voxels.extent, heights->data, .result = spare->data};
    for (int axis = 0; axis < (distance->is_flat ? 2 : 3); axis++)
        job.is_smoothed[axis] = distance->spacing[axis] <= MAX_SMOOTHED_SPACING;
    SlBuffer rough = *heights;
    *heights = *spare;
    *spare = rough;
    return SL_KERNEL(run, smooth_heights, &job);
}

static SlStatus run_watershed(SlRun *run)
{
    const Params *params = run->params;
    g_auto(SlSelection) input = {0};
    SL_TRY(sl_select_input(run, &input));
    SlExtent extent = input.voxels.extent;
    SlPixelSize voxel = sl_voxel_size(&run->node->info);
    int64_t voxels = sl_extent_voxels(extent), count;
    SL_TRY(label_by_faces(run, input.voxels, &count));

    SL_SCRATCH heights = {0};
    SL_TRY(sl_buffer_allocate(&heights, run->device, voxels, sizeof(float)));
    SlDistance distance = {input.voxels,
                           {1, voxel.y / voxel.x, voxel.z / voxel.x},
                           sl_node_is_flat(run->node, params->axes),
                           heights.data};
    SL_TRY(SL_KERNEL(run, distance, &distance));

    SL_SCRATCH basins = {0};
    SL_TRY(sl_buffer_allocate(&basins, run->device, voxels, sizeof(uint32_t)));
    if (params->prominence > 0)
        SL_TRY(smooth_heights(run, &distance, &heights, &basins));
    SlFloodBasins flood = {.extent = extent,
                           .objects = run->output,
                           .heights = heights.data,
                           .result = basins.data,
                           .prominence = (float)params->prominence};
    for (int axis = 0; axis < (distance.is_flat ? 2 : 3); axis++) {
        double steps = round((double)params->min_distance / distance.spacing[axis]);
        flood.slopes[axis] = (float)(1 / distance.spacing[axis]);
        flood.reach[axis] = (int)CLAMP(steps, 1, SL_MAX_SIDE);
    }
    SL_TRY(SL_KERNEL(run, flood_basins, &flood));

    SlVoxels split = {extent, basins.data, sl_extent_pixels(extent), .holds_labels = true};
    SL_TRY(label_by_faces(run, split, &count));
    sl_findings_add_value(run->findings, "count", (double)count, SL_MERGE_SUM);
    return SL_OK;
}

const SlOp sl_op_watershed = {
    .id = "watershed",
    .version = 2,
    .version_1_settings = "prominence=0",
    .family = SL_FAMILY_SEGMENT,
    .title = N_("Watershed"),
    .summary = N_("Splits touching objects at their necks, and numbers them"),
    .keywords =
        SL_KEYWORDS({N_("distance transform watershed, separate touching objects, declump"), NULL}),
    .help = N_("Takes a mask, and floods its distance from the background from the peaks down. A "
               "peak is the highest pixel of its object within min-distance along each axis, so "
               "every object keeps at least one label. With a prominence above 0 the distance is "
               "smoothed over a pixel, and two parts are joined again unless 1 + their neck is "
               "lower, by that share, than 1 + the lower peak. So a long object stays whole. "
               "Pixels join by their sides. Labels count "
               "from 1 in the order of their first pixels, and the value count is their number. A "
               "label step after it drops small objects and keeps the splits.\n\n"
               "Ties go to the first pixel, so both back ends give the same labels. A volume is "
               "held in memory as a whole, at up to 29 bytes a voxel."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .gives = SL_KIND_LABELS,
    .expects = SL_KIND_MASK,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "threshold watershed",
    .preview = SL_PREVIEW_IMAGE,
    .prepare = prepare,
    .region = sl_region_volume,
    .run = run_watershed,
};
