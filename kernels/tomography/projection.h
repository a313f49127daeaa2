/* Parallel-beam projection of slices.
 *
 * Pixel (column, row) lies at x = column - (width - 1) / 2, y = (height - 1) / 2 - row. At the
 * angle phi it falls on the detector position center + x cos phi + y sin phi. */
#pragma once

#include "kernels/runtime/common.h"

/* Rows of `bins` values, `stride` apart. */
typedef struct {
    float *data;
    int bins, rows;
    int64_t stride;
} SlSinogram;

/* Projection writes the sinogram: the line integrals. Back-projection writes the image: the sum of
 * the rows, which are 0 off the detector. Both multiply by `scale`.
 *
 * The direct projectors interpolate linearly, forwards by Joseph's method. Gridding interpolates by
 * a tapered sinc and log-polar by cubic splines, so both ring at sharp edges; they also spread a
 * value that is not finite over the whole slice. */
typedef struct {
    float *image;
    int width, height;
    int disc_radius; /* above 0: the image is, or must be, 0 outside this disc */
    SlSinogram sinogram;
    const SlDirection *directions; /* one per row of the sinogram */
    double center;
    float scale;
    const SlDirection *host_directions; /* the same on the host; not for the direct projectors */
    bool is_fine; /* log-polar only: the grid that long EM runs need, at three times the cost */
    /* Direct back-projection only: the exact transpose of Joseph's method, whose tent is
     * max(|cos|, |sin|) bins to either side. Solvers need it; alone it would draw a moire. */
    bool is_transpose;
    int slices; /* 0 counts as 1. A slice's result does not depend on the others. */
    int64_t image_slice_stride, sinogram_slice_stride;
} SlProjection;

SL_BEGIN_C
/* Whether the angles are evenly spaced, to 0.0014 degrees, by a step that some multiple of half a
 * turn is a multiple of. Order, start, range and repeats are free. The log-polar projectors take
 * such angles, and any subset of them. */
bool sl_log_polar_accepts(const SlDirection *host_directions, int count);
SL_END_C

SL_INLINE int sl_slice_count(const SlProjection *job)
{
    return sl_max(job->slices, 1);
}

SL_INLINE SlProjection sl_projection_slice(const SlProjection *job, int index)
{
    SlProjection slice = *job;
    slice.image += index * job->image_slice_stride;
    slice.sinogram.data += index * job->sinogram_slice_stride;
    slice.slices = 1;
    return slice;
}

SL_INLINE bool sl_is_projected(const SlProjection *job, int column, int row)
{
    return job->disc_radius <= 0 ||
           sl_in_disc(column, row, job->width, job->height, job->disc_radius);
}

/* A ray crosses line k of the image (a row, or a column if not `is_steep`) at the position
 * start + bin_step (bin - center) + line_step k along that line, over the given length. */
typedef struct {
    bool is_steep;
    double start, bin_step, line_step, length;
} SlRayFamily;

SL_INLINE SlRayFamily sl_ray_family(SlDirection direction, int width, int height)
{
    SlRayFamily rays;
    rays.is_steep = fabs(direction.cosine) >= fabs(direction.sine);
    double along = rays.is_steep ? direction.cosine : -direction.sine;
    double across = rays.is_steep ? -direction.sine : direction.cosine;
    int line_length = rays.is_steep ? width : height, lines = rays.is_steep ? height : width;
    rays.bin_step = 1 / along;
    rays.line_step = -across / along;
    rays.start = (line_length - 1) / 2.0 - rays.line_step * (lines - 1) / 2.0;
    rays.length = fabs(rays.bin_step);
    return rays;
}

/* Convolves each row through an FFT of `length`. Values that are not finite count as 0. */
typedef struct {
    SlSinogram source, result;
    int first_bin; /* the source's bin under the result's bin 0; may be negative */
    int length;
    int margin;                  /* bins over which each edge value fades to 0 */
    const float *response;       /* length / 2 + 1 real gains, including 1 / length */
    const float *row_weights;    /* one per row, or NULL for ones */
    const float *column_weights; /* one per bin of the source */
} SlSinogramFilter;

SL_INLINE float sl_row_weight(const SlSinogramFilter *job, int row)
{
    return job->row_weights ? job->row_weights[row] : 1;
}

/* The FFT's input at `index`: the circle of `length` samples starts at the result's bin 0. */
SL_INLINE float sl_padded_bin(const SlSinogramFilter *job, const float *row, int index)
{
    int bins = job->source.bins;
    int bin = index + job->first_bin;
    if (bin >= bins + job->margin)
        bin -= job->length;
    else if (bin < -job->margin)
        bin += job->length;
    int nearest = sl_clamp(bin, 0, bins - 1);
    int beyond = bin < 0 ? -bin : bin - nearest;
    if (beyond > job->margin || !sl_is_finite(row[nearest]))
        return 0;
    float share = (float)beyond / (float)(job->margin + 1);
    return row[nearest] * job->column_weights[nearest] * (1 - share * share * (3 - 2 * share));
}
