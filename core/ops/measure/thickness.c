#include "core/ops/common/objects.h"
#include "core/ops/common/volume.h"
#include "kernels/measure/kernels.h"

#define PARAMS(P) SL_VOLUME_AXES_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

extern const SlOp sl_op_distance;

static bool prepare(SlNode *node, GError **error)
{
    bool is_flat = sl_node_is_flat(node, ((const Params *)node->params)->axes);
    if (!sl_node_require_foreground(node, error) ||
        (!is_flat && !sl_node_require_slice_spacing(node, error)))
        return false;
    const SlNode *objects = node->input;
    const SlNode *distances =
        sl_node_add_step(node, &sl_op_distance, is_flat ? "axes=xy" : "axes=xyz", objects, error);
    if (!distances)
        return false;
    ((SlNode *)distances)->downsampling = node->downsampling;
    node->input = distances;
    node->info = distances->info;
    node->valid = sl_valid_within(objects->valid, objects);
    node->is_zero_outside = true;
    return true;
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Params *params = node->params;
    return (sl_node_is_flat(node, params->axes) ? sl_region_planes : sl_region_volume)(node,
                                                                                       wanted);
}

static SlStatus run_thickness(SlRun *run)
{
    const SlImageInfo *info = &run->node->info;
    SlPixelSize voxel = sl_voxel_size(info);
    if (!(info->pixel_size.x > 0))
        voxel.x = voxel.y = run->node->downsampling;
    SlLocalThickness job = {{(int)info->shape.x, (int)info->shape.y, run->region.output.z.count},
                            run->input,
                            {(float)voxel.x, (float)voxel.y, (float)voxel.z},
                            sl_node_is_flat(run->node, ((const Params *)run->params)->axes),
                            run->output};
    run->findings->diagnostics.reading =
        g_strdup(info->pixel_size.x > 0 ? _("in µm") : _("in pixels"));
    return SL_KERNEL(run, local_thickness, &job);
}

const SlOp sl_op_thickness = {
    .id = "thickness",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Local thickness"),
    .summary = N_("Gives each pixel the diameter of the largest inscribed ball that covers it"),
    .keywords = SL_KEYWORDS({N_("pore size distribution, pore diameter, wall thickness, trabecular "
                                "thickness, granulometry, maximal spheres"),
                             NULL}),
    .help = N_("The balls, or discs in a plane, lie inside the objects and are centred on their "
               "voxels. A ball covers each voxel that it reaches into. Diameters are in "
               "micrometres where the pixel size is known, with unequal voxels as they are, and "
               "else in pixels. A plate of n voxels is n thick.\n\n"
               "The background is 0 and lies outside the valid region, so a histogram after it is "
               "the pore-size distribution by volume, and statistics gives the mean thickness. The "
               "edge of the image is no wall, but that of a mask is. With no background at all the "
               "thickness is infinite.\n\n"
               "A volume is held in memory as a whole, unless axes=xy."),
    .quantity = N_("local thickness"),
    SL_OP_PARAMS,
    .expects = SL_KIND_MASK,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "threshold thickness",
    .preview = SL_PREVIEW_IMAGE,
    .prepare = prepare,
    .region = region,
    .run = run_thickness,
};
