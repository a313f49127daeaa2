#include "core/ops/common/volume.h"

bool sl_node_is_flat(const SlNode *node, int axes)
{
    const SlImageInfo *input = &node->input->info;
    return input->shape.z == 1 || axes == SL_AXES_XY ||
           (axes == SL_AXES_AUTO && input->kind == SL_KIND_PROJECTIONS);
}

SlRegion sl_region_volume(const SlNode *node, SlBox wanted)
{
    SlBox whole = sl_box_whole(node->info.shape, wanted.t);
    return (SlRegion){whole, whole, whole};
}

SlPixelSize sl_voxel_size(const SlImageInfo *info)
{
    SlPixelSize size = info->pixel_size;
    if (!(size.x > 0))
        return (SlPixelSize){1, 1, 1};
    return (SlPixelSize){size.x, size.y > 0 ? size.y : size.x, size.z > 0 ? size.z : size.x};
}

void sl_run_note_assumed_depth(SlRun *run)
{
    const SlImageInfo *info = &run->node->input->info;
    if (info->shape.z > 1 && info->pixel_size.x > 0 && !(info->pixel_size.z > 0))
        sl_findings_add_note(run->findings,
                             _("the distance between slices is not known; a pixel's width stands "
                               "for it"));
}
