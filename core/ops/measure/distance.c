#include "core/ops/common/objects.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "kernels/segment/kernels.h"

#define PARAMS(P)                                                                                  \
    SL_VOLUME_AXES_PARAM(P)                                                                        \
    SL_MASK_PARAM(P, N_("What lies outside is background"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    if (!sl_node_is_flat(node, ((const Params *)node->params)->axes) &&
        !sl_node_require_slice_spacing(node, error))
        return false;
    sl_node_forget_range(node);
    node->info.kind = SL_KIND_INTENSITY;
    node->info.unit = node->info.pixel_size.x > 0 ? "µm" : "px";
    return sl_node_require_foreground(node, error) &&
           sl_node_prepare_foreground(node, ((const Params *)node->params)->mask, error);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    return (sl_node_is_flat(node, params->axes) ? sl_region_planes : sl_region_volume)(node,
                                                                                       wanted);
}

static SlStatus run_distance(SlRun *run)
{
    const Params *params = run->params;
    g_auto(SlSelection) input = {0};
    SL_TRY(sl_select_input(run, &input));
    SlPixelSize voxel = sl_voxel_size(&run->node->info);
    if (!(run->node->info.pixel_size.x > 0))
        voxel.x = voxel.y = run->node->downsampling;
    SlDistance job = {input.voxels,
                      {voxel.x, voxel.y, voxel.z},
                      sl_node_is_flat(run->node, params->axes),
                      run->output};
    run->findings->diagnostics.reading =
        g_strdup(run->node->info.pixel_size.x > 0 ? _("in µm") : _("in pixels"));
    return SL_KERNEL(run, distance, &job);
}

const SlOp sl_op_distance = {
    .id = "distance",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Distance"),
    .summary = N_("Gives each pixel of an object its distance from the background"),
    .keywords = SL_KEYWORDS({N_("EDT, EDM, Euclidean distance transform, distance map"), NULL}),
    .help = N_("Equals scipy.ndimage.distance_transform_edt: the exact Euclidean distance to the "
               "nearest pixel that is 0 or NaN. It is in micrometres where the pixel size is "
               "known, with unequal voxels as they are, and else in pixels. The edge of the image "
               "is not background, and with no background at all the distance is infinite.\n\n"
               "A volume is held in memory as a whole, at up to 25 bytes a voxel, unless axes=xy."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .expects = SL_KIND_MASK,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "threshold distance",
    .preview = SL_PREVIEW_IMAGE,
    .prepare = prepare,
    .region = region,
    .run = run_distance,
};
