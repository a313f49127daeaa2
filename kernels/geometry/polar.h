/* Polar and log-polar resampling, with the geometry of scikit-image's warp_polar. */
#pragma once

#include "kernels/runtime/common.h"

/* Polar pixel (row i, column j) lies at the angle 2 pi i / angles, clockwise on screen from the x
 * axis, and at the distance radius^(j / radii) or radius j / radii. */
typedef struct {
    const float *source;
    float *result;
    int64_t planes;
    int width, height; /* of the Cartesian image */
    int radii, angles; /* of the polar one */
    double center_x, center_y, radius;
    bool is_logarithmic;
    float low, high; /* warp_polar clips its result to these */
} SlPolar;

SL_INLINE double sl_polar_distance(const SlPolar *job, int column)
{
    double share = (double)column / job->radii;
    return job->is_logarithmic ? pow(job->radius, share) : job->radius * share;
}

SL_INLINE SlDirection sl_polar_direction(const SlPolar *job, int row)
{
    double angle = 2 * SL_PI * row / job->angles;
    SlDirection direction = {cos(angle), sin(angle)};
    return direction;
}

SL_INLINE float sl_blend(float first, float second, float share)
{
    return (1 - share) * first + share * second;
}

/* Bilinear, blending with zeros outside. Positions stay in double: at 4096 pixels, float32 would
 * move them by 2e-4. */
SL_INLINE float sl_polar_sample(const SlPolar *job, const float *plane, double distance,
                                SlDirection direction)
{
    double x = job->center_x + distance * direction.cosine;
    double y = job->center_y + distance * direction.sine;
    if (!(x > -1 && x < job->width && y > -1 && y < job->height))
        return 0;
    int column = (int)(x + 1) - 1, row = (int)(y + 1) - 1;
    float share_x = (float)(x - column), share_y = (float)(y - row);
    bool left = column >= 0 && column < job->width, right = column + 1 < job->width;
    bool top = row >= 0 && row < job->height, bottom = row + 1 < job->height;
    int at = row * job->width + column, below = at + job->width;
    float value =
        sl_blend(sl_blend(top && left ? plane[at] : 0, top && right ? plane[at + 1] : 0, share_x),
                 sl_blend(bottom && left ? plane[below] : 0, bottom && right ? plane[below + 1] : 0,
                          share_x),
                 share_y);
    return value < job->low ? job->low : (value > job->high ? job->high : value);
}

/* Columns per unit of distance, or of its logarithm. */
SL_INLINE float sl_polar_column_scale(const SlPolar *job)
{
    return (float)(job->radii / (job->is_logarithmic ? log(job->radius) : job->radius));
}

/* Bilinear, round the angle, at a column of at least 0 and a row within a turn of 0. */
SL_INLINE float sl_unwarp_at(const SlPolar *job, const float *plane, float column, float row)
{
    float whole_row = floorf(row);
    int left = sl_min((int)column, job->radii - 1), right = sl_min(left + 1, job->radii - 1);
    int top = (int)whole_row + (whole_row < 0 ? job->angles : 0);
    int bottom = top + 1 < job->angles ? top + 1 : 0;
    float share = sl_minf(column - (float)left, 1);
    return sl_blend(
        sl_blend(plane[top * job->radii + left], plane[top * job->radii + right], share),
        sl_blend(plane[bottom * job->radii + left], plane[bottom * job->radii + right], share),
        row - whole_row);
}
