/* What a volume needs before rays are cast through it: the range of each brick of cells, by which
 * rays skip empty space, and a smaller copy where it does not fit. */
#pragma once

#include "kernels/runtime/common.h"

#define SL_BRICK_SIDE 8

/* One channel of a volume. */
typedef struct {
    const void *voxels; /* float, or uint32_t for labels */
    int width, height, depth;
    int64_t stride; /* from slice to slice */
    bool holds_labels;
} SlVoxelGrid;

typedef union {
    float value;
    uint32_t label;
} SlSample32;

/* Brick i spans the voxels 8i to 8i + 8 on each axis, which are all that its cells interpolate.
 * Values that are not finite are left out, so low > high if there is no other. */
typedef struct {
    SlSample32 low, high;
} SlBrick;

typedef struct {
    SlVoxelGrid grid;
    SlBrick *bricks;
    /* Unless it holds labels: the same, of the values that two neighbours in a row both reach. A
     * hot pixel has no part in these. */
    SlBrick *pairs;
} SlFindBricks;

SL_INLINE int sl_bricks_along(int length)
{
    return (length - 1) / SL_BRICK_SIDE + 1;
}

SL_INLINE int64_t sl_brick_count(const SlVoxelGrid *grid)
{
    return (int64_t)sl_bricks_along(grid->width) * sl_bricks_along(grid->height) *
           sl_bricks_along(grid->depth);
}

SL_INLINE float sl_finite_or(float value, float other)
{
    return sl_is_finite(value) ? value : other;
}

/* Arrays are (z, channel, y, x). Blocks at the far ends may be incomplete. */
typedef struct {
    const float *source;
    float *result;
    int width, height, depth, channels; /* of the source */
    int factor_x, factor_y, factor_z;
    bool picks; /* the middle voxel with its bits, in place of the mean of the finite ones */
} SlShrinkVolume;

/* `plane` counts the result's channels and slices. */
SL_INLINE float sl_shrunk_voxel(const SlShrinkVolume *job, int x, int y, int64_t plane)
{
    int64_t pixels = (int64_t)job->width * job->height;
    const float *channel = job->source + plane % job->channels * pixels;
    int left = x * job->factor_x, right = sl_min(left + job->factor_x, job->width);
    int top = y * job->factor_y, bottom = sl_min(top + job->factor_y, job->height);
    int front = (int)(plane / job->channels) * job->factor_z;
    int back = sl_min(front + job->factor_z, job->depth);
    if (job->picks)
        return channel[(front + back) / 2 * pixels * job->channels +
                       (int64_t)((top + bottom) / 2) * job->width + (left + right) / 2];
    float sum = 0, count = 0;
    for (int slice = front; slice < back; slice++) {
        for (int row = top; row < bottom; row++) {
            const float *values =
                channel + slice * pixels * job->channels + (int64_t)row * job->width;
            for (int column = left; column < right; column++) {
                sum += sl_finite_or(values[column], 0);
                count += sl_is_finite(values[column]) ? 1.0F : 0.0F;
            }
        }
    }
    return count > 0 ? sum / count : NAN;
}
