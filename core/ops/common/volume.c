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

bool sl_node_require_slice_spacing(const SlNode *node, GError **error)
{
    const SlImageInfo *info = &node->input->info;
    return info->shape.z == 1 || !(info->pixel_size.x > 0) || info->pixel_size.z > 0 ||
           sl_fail(error, SL_ERROR_DATA,
                   _("the distance between slices is not known; give it, as with --pixel-size "
                     "0.5,0.5,2um, or work slice by slice with axes=xy"));
}
