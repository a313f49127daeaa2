/* The Euclidean distance from each voxel of an object to the background. Along each axis in turn,
 * square(i) becomes the least of square(j) + weight (i - j)^2. The squares are integers, so that
 * every way of finding that least one gives the same bits. */
#pragma once

#include "kernels/filter/morphology.h"

/* Infinite where there is no background. */
typedef struct {
    SlVoxels voxels;
    double spacing[3]; /* along x, y and z */
    bool is_flat;      /* slices are apart */
    float *result;
} SlDistance;

/* The erosion of an image of two values by a ball or a box, in a time that does not grow with the
 * radius: a voxel changes if its distance from the other value is within that. */
typedef struct {
    SlErode erosion; /* in one pass, and without chords */
    double spacing[3];
    bool is_flat, is_box;
    double radius; /* in steps along x */
    float low, high;
    bool *has_other_values; /* host; if so, there is no result */
} SlErodeMask;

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
    double diagonal_square;      /* above every real square */
} SlMetric;

SL_INLINE SlMetric sl_metric_of(const SlDistance *job)
{
    SlExtent extent = job->voxels.extent;
    SlMetric metric = {{{extent.width, 1, 0},
                        {extent.height, extent.width, 0},
                        {extent.depth, sl_extent_pixels(extent), 0}},
                       job->is_flat ? 2 : 3,
                       0,
                       job->spacing[0],
                       0};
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
    /* Without their common power of two, the squares of most grids fit in 32 bits. */
    while ((metric.axes[0].weight | metric.axes[1].weight | metric.axes[2].weight) % 2 == 0) {
        for (int i = 0; i < metric.axis_count; i++)
            metric.axes[i].weight /= 2;
        metric.unit_square /= 2;
    }
    metric.diagonal_square = diagonal_square * metric.unit_square;
    return metric;
}

SL_INLINE SlMetric sl_metric_of_erosion(const SlErodeMask *job)
{
    SlDistance distance = {job->erosion.voxels,
                           {job->spacing[0], job->spacing[1], job->spacing[2]},
                           job->is_flat,
                           NULL};
    return sl_metric_of(&distance);
}

/* The greatest square within the footprint. A box applies it along each axis alone. */
SL_INLINE int64_t sl_footprint_square(const SlErodeMask *job, const SlMetric *metric)
{
    return (int64_t)fmin(job->radius * job->radius * metric->unit_square, metric->diagonal_square);
}

/* As sl_erosion_input() gives it. */
SL_INLINE float sl_spreading_value(const SlErodeMask *job)
{
    return job->erosion.is_dilation ? -job->high : job->low;
}

SL_INLINE bool sl_is_other_value(const SlErodeMask *job, int64_t z, int pixel)
{
    const SlVoxels *voxels = &job->erosion.voxels;
    float value = ((const float *)voxels->values)[z * voxels->stride + pixel];
    /* Not fabsf(value) >= 0, which the assembler of CUDA 13.0 takes to hold for NaN too. */
    return !isnan(value) && value != job->low && value != job->high;
}

SL_INLINE float sl_eroded_mask(const SlErodeMask *job, int64_t slice, int pixel, bool is_reached)
{
    float other = job->erosion.is_dilation ? -job->low : job->high;
    return sl_erosion_output(&job->erosion, slice, pixel,
                             is_reached ? sl_spreading_value(job) : other);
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
