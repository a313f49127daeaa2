/* Resamples a volume on a grid with other axes. */
#pragma once

#include "kernels/runtime/common.h"

/* Along one axis of the source, voxel (i, j, k) of the result lies at start + i x + j y + k z. */
typedef struct {
    double start, x, y, z;
    int length;      /* of the whole volume; what lies beyond its voxels is 0 */
    int first, held; /* the voxels that the source has; with one, it serves for all */
} SlResliceAxis;

/* Arrays are (z, channel, y, x). The result starts at row `top` of slice `front`. */
typedef struct {
    const float *source;
    float *result;
    SlResliceAxis x, y, z;
    int channels;
    int result_width, result_height, result_slices, top, front;
    bool is_nearest; /* a voxel keeps its bits, which may be a label's */
} SlReslice;

typedef struct {
    int first;
    float share; /* of the next */
    bool is_inside;
} SlResliceTap;

SL_INLINE double sl_reslice_position(const SlResliceAxis *axis, int i, int j, int k)
{
    return axis->start + i * axis->x + j * axis->y + k * axis->z;
}

/* Between the outer voxels' centres and the volume's faces, their values go on. */
SL_INLINE SlResliceTap sl_reslice_tap(const SlResliceAxis *axis, int i, int j, int k,
                                      bool is_nearest)
{
    double position = sl_reslice_position(axis, i, j, k);
    SlResliceTap tap = {0, 0, position >= -0.5 && position < axis->length - 0.5};
    position = is_nearest ? position + 0.5 : position;
    position = position > axis->first ? position - axis->first : 0;
    position = position < axis->held - 1 ? position : axis->held - 1;
    tap.first = (int)position;
    tap.share = is_nearest ? 0 : (float)(position - tap.first);
    return tap;
}

/* A neighbour without weight is not read, so a NaN there does not spread. */
SL_INLINE float sl_reslice_row(const float *row, SlResliceTap x)
{
    return x.share > 0 ? (1 - x.share) * row[0] + x.share * row[1] : row[0];
}

SL_INLINE float sl_reslice_plane(const float *row, int width, SlResliceTap x, SlResliceTap y)
{
    float upper = sl_reslice_row(row, x);
    return y.share > 0 ? (1 - y.share) * upper + y.share * sl_reslice_row(row + width, x) : upper;
}

/* `plane` counts the result's channels and slices. */
SL_INLINE float sl_resliced_voxel(const SlReslice *job, int column, int row, int64_t plane)
{
    int j = job->top + row, k = job->front + (int)(plane / job->channels);
    SlResliceTap x = sl_reslice_tap(&job->x, column, j, k, job->is_nearest);
    SlResliceTap y = sl_reslice_tap(&job->y, column, j, k, job->is_nearest);
    SlResliceTap z = sl_reslice_tap(&job->z, column, j, k, job->is_nearest);
    if (!x.is_inside || !y.is_inside || !z.is_inside)
        return 0;
    int width = job->x.held;
    int64_t pixels = (int64_t)width * job->y.held;
    const float *corner = job->source +
                          ((int64_t)z.first * job->channels + plane % job->channels) * pixels +
                          (int64_t)y.first * width + x.first;
    float near = sl_reslice_plane(corner, width, x, y);
    if (!(z.share > 0))
        return near;
    return (1 - z.share) * near +
           z.share * sl_reslice_plane(corner + job->channels * pixels, width, x, y);
}
