/* What the steps that work on shapes share: whether slices touch, and how far apart voxels are. */
#pragma once

#include "core/engine/run.h"

enum {
    SL_AXES_AUTO,
    SL_AXES_XY,
    SL_AXES_XYZ
};

#define SL_VOLUME_AXES_PARAM(P)                                                                    \
    P(CHOICE, axes, "axes", .label = N_("Axes"), .initial = "auto",                                \
      .choices = SL_CHOICES("auto", "xy", "xyz"), .is_advanced = true,                             \
      .help = N_("auto works across the slices of a volume, but not across the angles of a scan"))

bool sl_node_is_flat(const SlNode *node, int axes);

/* All of the wanted time point, which the cache then serves slice by slice. */
SlRegion sl_region_volume(const SlNode *node, SlBox wanted);

/* Micrometres, or 1 where the pixel size is not known. An unknown y or z is taken to be x. */
SlPixelSize sl_voxel_size(const SlImageInfo *info);

/* For prepare() in a step that gives lengths or volumes across slices. */
bool sl_node_require_slice_spacing(const SlNode *node, GError **error);
