/* The normal equations of one Gauss-Newton step that aligns two volumes (Lucas and Kanade 1981). */
#pragma once

#include "kernels/geometry/resample.h"
#include "kernels/runtime/voxels.h"

/* At each point. All but the last come from the reference, at the place that the map gives. */
typedef enum {
    SL_FEATURE_ONE,
    SL_FEATURE_VALUE,
    SL_FEATURE_X, /* the derivatives by a shift */
    SL_FEATURE_Y,
    SL_FEATURE_Z,
    SL_FEATURE_TURN,  /* by a turn about the middle, in radians */
    SL_FEATURE_SCALE, /* by the logarithm of a scale about it */
    SL_FEATURE_MOVED, /* the value of the moved volume */
    SL_FEATURE_COUNT,
} SlFeature;

/* The sums of the products of features i >= j come first, at i (i + 1) / 2 + j. */
enum {
    SL_SUM_MOVED_SLOPES = SL_FEATURE_COUNT * (SL_FEATURE_COUNT + 1) / 2, /* |gradient of moved|^2 */
    SL_SUM_SHARED_SLOPES, /* the dot product of the two gradients within a slice */
    SL_ALIGNMENT_SUMS,
};

/* Sums over `points` voxels of the moved volume, one from each of as many equal stretches. A point
 * is left out if it reads a value that is not finite, or one within `margin` of a side. */
typedef struct {
    const float *reference, *moved;
    SlExtent extent;
    SlAffine map; /* from the moved volume to the reference, within a slice */
    double dz;    /* slice z of the moved volume shows the reference at z - dz */
    int margin;
    int64_t points;
    double *sums; /* host: SL_ALIGNMENT_SUMS */
} SlAlignmentSums;

SL_INLINE float sl_bilinear(const float *at, int width, float across, float down)
{
    float upper = at[0] + across * (at[1] - at[0]);
    return upper + down * (at[width] + across * (at[width + 1] - at[width]) - upper);
}

/* Fills the features up to SL_FEATURE_Z. Differences are central, so their noise is independent of
 * the value's. */
SL_INLINE void sl_sample_reference(const SlAlignmentSums *job, double x, double y, double z,
                                   double *features)
{
    int width = job->extent.width, left = (int)x, top = (int)y;
    int64_t last = job->extent.depth - 1, front = (int64_t)z;
    int64_t pixels = sl_extent_pixels(job->extent);
    float across = (float)(x - left), down = (float)(y - top);
    for (int i = SL_FEATURE_VALUE; i <= SL_FEATURE_Z; i++)
        features[i] = 0;
    for (int64_t slice = front; slice <= front + (z > (double)front); slice++) {
        const float *at = job->reference + slice * pixels + (top * width + left);
        double share = 1 - fabs(z - (double)slice);
        features[SL_FEATURE_VALUE] += share * sl_bilinear(at, width, across, down);
        for (int axis = 0; axis < 2; axis++) {
            int step = axis == 0 ? 1 : width;
            features[SL_FEATURE_X + axis] += share / 2 *
                                             (sl_bilinear(at + step, width, across, down) -
                                              sl_bilinear(at - step, width, across, down));
        }
        int before = slice > 0, after = slice < last;
        if (last > 0)
            features[SL_FEATURE_Z] += share / (before + after) *
                                      (sl_bilinear(at + after * pixels, width, across, down) -
                                       sl_bilinear(at - before * pixels, width, across, down));
    }
}

SL_INLINE bool sl_is_clear_of_sides(const SlAlignmentSums *job, double x, double y)
{
    return x >= job->margin + 1 && x < job->extent.width - job->margin - 2 &&
           y >= job->margin + 1 && y < job->extent.height - job->margin - 2;
}

SL_INLINE void sl_add_alignment_point(const SlAlignmentSums *job, int64_t point, double *sums)
{
    int width = job->extent.width, pixels = sl_extent_pixels(job->extent);
    int64_t voxels = sl_extent_voxels(job->extent);
    int64_t first = point * voxels / job->points, end = (point + 1) * voxels / job->points;
    uint64_t random = sl_random_bits(0, (uint64_t)point) >> 32;
    int64_t index = first + (int64_t)(random * (uint64_t)(end - first) >> 32);
    int64_t slice = index / pixels;
    int pixel = (int)(index - slice * pixels), column = pixel % width, row = pixel / width;
    double x = job->map.xx * column + job->map.xy * row + job->map.x0;
    double y = job->map.yx * column + job->map.yy * row + job->map.y0;
    double z = (double)slice - job->dz, last = (double)(job->extent.depth - 1);
    if (!sl_is_clear_of_sides(job, column, row) || !sl_is_clear_of_sides(job, x, y) ||
        !(z > -0.25 && z < last + 0.25))
        return;
    double features[SL_FEATURE_COUNT];
    sl_sample_reference(job, x, y, fmin(fmax(z, 0.0), last), features);
    double slope_x = features[SL_FEATURE_X], slope_y = features[SL_FEATURE_Y];
    x -= (width - 1) / 2.0;
    y -= (job->extent.height - 1) / 2.0;
    const float *moved = job->moved + index;
    features[SL_FEATURE_ONE] = 1;
    features[SL_FEATURE_TURN] = slope_x * y - slope_y * x;
    features[SL_FEATURE_SCALE] = slope_x * x + slope_y * y;
    features[SL_FEATURE_MOVED] = moved[0];
    double across = (moved[1] - moved[-1]) / 2, down = (moved[width] - moved[-width]) / 2;
    double shared = across * (slope_x * job->map.xx + slope_y * job->map.yx) +
                    down * (slope_x * job->map.xy + slope_y * job->map.yy);
    if (!(fabs(shared + features[SL_FEATURE_VALUE] + features[SL_FEATURE_Z] + moved[0]) <= DBL_MAX))
        return;
    for (int i = 0; i < SL_FEATURE_COUNT; i++)
        for (int j = 0; j <= i; j++)
            sums[i * (i + 1) / 2 + j] += features[i] * features[j];
    sums[SL_SUM_MOVED_SLOPES] += across * across + down * down;
    sums[SL_SUM_SHARED_SLOPES] += shared;
}
