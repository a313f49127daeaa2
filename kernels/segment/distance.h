/* The Euclidean distance from each voxel of an object to the background. Along each axis in turn,
 * square(i) becomes the least of square(j) + weight (i - j)^2. The squares are integers, so that
 * every way of finding that least one gives the same bits. */
#pragma once

#include "kernels/runtime/voxels.h"

/* Infinite where there is no background. */
typedef struct {
    SlVoxels voxels;
    double spacing[3]; /* along x, y and z */
    bool is_flat;      /* slices are apart */
    float *result;
} SlDistance;

/* Above every real square. The sum of two still fits. */
#define SL_FAR ((int64_t)1 << 61)

/* Sample i of line (outer, inner) is at (outer length + i) stride + inner, for inner < stride. */
typedef struct {
    int64_t length, stride, weight;
} SlDistanceAxis;

typedef struct {
    SlDistanceAxis axes[3];
    int axis_count;
    double unit_square, spacing; /* a step along x, as a square and as a length */
} SlMetric;

SL_INLINE SlMetric sl_metric_of(const SlDistance *job)
{
    SlExtent extent = job->voxels.extent;
    SlMetric metric = {{{extent.width, 1, 0},
                        {extent.height, extent.width, 0},
                        {extent.depth, sl_extent_pixels(extent), 0}},
                       job->is_flat ? 2 : 3,
                       0,
                       job->spacing[0]};
    double diagonal_square = 0;
    for (int i = 0; i < metric.axis_count; i++)
        diagonal_square +=
            pow((double)metric.axes[i].length * job->spacing[i] / metric.spacing, 2.0);
    int exponent;
    (void)frexp(diagonal_square, &exponent);
    metric.unit_square = ldexp(1.0, 60 - exponent);
    for (int i = 0; i < metric.axis_count; i++)
        metric.axes[i].weight =
            llrint(fmax(metric.unit_square * pow(job->spacing[i] / metric.spacing, 2.0), 1.0));
    return metric;
}

SL_INLINE int64_t sl_first_square(const SlDistance *job, int64_t z, int pixel)
{
    return sl_voxel_is_object(&job->voxels, z, pixel, SL_ANY_CLASS) ? SL_FAR : 0;
}

SL_INLINE float sl_distance_of(const SlMetric *metric, int64_t square)
{
    return square >= SL_FAR ? INFINITY
                            : (float)(sqrt((double)square / metric->unit_square) * metric->spacing);
}
