/* Whole planes of values or labels, and the part of them that counts. */
#pragma once

#include "kernels/runtime/common.h"

typedef struct {
    int width, height;
    int64_t depth;
} SlExtent;

typedef struct {
    SlExtent extent;
    const void *values; /* float, or uint32_t for labels */
    int64_t stride;     /* from slice to slice */
    bool holds_labels;
    const float *mask; /* not 0 inside; or NULL */
    int64_t mask_stride;
} SlVoxels;

/* As classes: every value but 0 and NaN, and those two. */
#define SL_ANY_CLASS (-1)
#define SL_NO_CLASS (-2)
/* Only for labelling uint32 values: like SL_ANY_CLASS, but 0 is a class too. */
#define SL_EVERY_CLASS (-3)

SL_INLINE int sl_extent_pixels(SlExtent extent)
{
    return extent.width * extent.height;
}

SL_INLINE int64_t sl_extent_voxels(SlExtent extent)
{
    return extent.depth * sl_extent_pixels(extent);
}

/* A double holds every float and every label. */
SL_INLINE double sl_voxel_value(const SlVoxels *voxels, int64_t z, int pixel)
{
    int64_t index = z * voxels->stride + pixel;
    return voxels->holds_labels ? (double)((const uint32_t *)voxels->values)[index]
                                : (double)((const float *)voxels->values)[index];
}

SL_INLINE bool sl_voxel_is_inside(const SlVoxels *voxels, int64_t z, int pixel)
{
    return !voxels->mask || voxels->mask[z * voxels->mask_stride + pixel] != 0;
}

SL_INLINE bool sl_is_of_class(double value, int64_t wanted)
{
    return wanted < 0 ? (fabs(value) > 0) == (wanted == SL_ANY_CLASS) : value == (double)wanted;
}

SL_INLINE bool sl_voxel_is_object(const SlVoxels *voxels, int64_t z, int pixel, int64_t wanted)
{
    return sl_is_of_class(sl_voxel_value(voxels, z, pixel), wanted) &&
           sl_voxel_is_inside(voxels, z, pixel);
}
