#include "core/ops/common/objects.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "kernels/measure/kernels.h"
#include "kernels/segment/kernels.h"

#define PARAMS(P) SL_VOLUME_AXES_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    bool is_flat = sl_node_is_flat(node, ((const Params *)node->params)->axes);
    if (!sl_node_require_foreground(node, error) ||
        (!is_flat && !sl_node_require_slice_spacing(node, error)))
        return false;
    sl_node_forget_range(node);
    node->info.kind = SL_KIND_INTENSITY;
    node->info.unit = node->info.pixel_size.x > 0 ? "µm" : "px";
    if (!sl_node_prepare_foreground(node, "", error))
        return false;
    node->valid = sl_valid_within(node->input->valid, node->input);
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
    bool is_flat = sl_node_is_flat(run->node, ((const Params *)run->params)->axes);
    g_auto(SlSelection) input = {0};
    SL_SCRATCH distances = {0};
    SL_TRY(sl_select_input(run, &input));
    SlExtent extent = input.voxels.extent;
    SL_TRY(sl_buffer_allocate(&distances, run->device, sl_extent_voxels(extent), sizeof(float)));
    SL_TRY(SL_KERNEL(
        run, distance,
        &(SlDistance){input.voxels, {voxel.x, voxel.y, voxel.z}, is_flat, distances.data}));
    SlLocalThickness job = {extent,
                            distances.data,
                            {(float)voxel.x, (float)voxel.y, (float)voxel.z},
                            is_flat,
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
    .help = N_(
        "The balls, or discs in a plane, lie inside the objects, and a ball covers each "
        "voxel that it reaches into. Diameters are in micrometres where the pixel size is "
        "known, with unequal voxels as they are, and else in pixels. A plate of n voxels is "
        "n thick, and a slanted one about half a voxel too thick. Round pores and tubes are "
        "right to about a quarter of a voxel.\n\n"
        "The background is 0 and lies outside the valid region, so a histogram after it is "
        "the pore-size distribution by volume, and statistics gives the mean thickness. The "
        "edge of the image is no wall, but that of a mask is. With no background at all the "
        "thickness is infinite. Nor is the border between two labels a wall, so pores keep their "
        "size after a watershed.\n\n"
        "A volume is held in memory as a whole, unless axes=xy."),
    .quantity = N_("local thickness"),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .expects = SL_KIND_MASK,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "threshold thickness",
    .preview = SL_PREVIEW_IMAGE,
    .prepare = prepare,
    .region = region,
    .run = run_thickness,
};
