/* Moving, merging and summing pixels. */
#pragma once

#include "kernels/runtime/common.h"

/* Result pixel (x, y) reads the source at (xx x + xy y + x0, yx x + yy y + y0). */
typedef struct {
    double xx, xy, x0, yx, yy, y0;
} SlAffine;

/* Bilinear, blending with zeros outside; or the nearest pixel's bits, which suits labels too. */
typedef struct {
    const float *source;
    float *result;
    int64_t planes;
    int width, height, result_width, result_height;
    SlAffine map;
    bool is_nearest;
} SlWarpAffine;

SL_INLINE float sl_pixel_or_zero(const SlWarpAffine *job, const float *plane, int x, int y)
{
    return x >= 0 && y >= 0 && x < job->width && y < job->height ? plane[y * job->width + x] : 0;
}

/* A neighbour of weight 0 is left out, so whole shifts and quarter turns copy even a NaN exactly.
 */
SL_INLINE float sl_affine_blend(float first, float second, float share)
{
    return share > 0 ? (1 - share) * first + share * second : first;
}

SL_INLINE float sl_affine_sample(const SlWarpAffine *job, const float *plane, int column, int row)
{
    double x = job->map.xx * column + job->map.xy * row + job->map.x0;
    double y = job->map.yx * column + job->map.yy * row + job->map.y0;
    if (!(x > -1 && x < job->width && y > -1 && y < job->height))
        return 0;
    if (job->is_nearest) /* the nudge settles halves alike however the sums above were fused */
        return sl_pixel_or_zero(job, plane, (int)(x + 1.5000001) - 1, (int)(y + 1.5000001) - 1);
    int left = (int)(x + 1) - 1, top = (int)(y + 1) - 1;
    float share_x = (float)(x - left), share_y = (float)(y - top), near[4];
    if (left >= 0 && top >= 0 && left + 1 < job->width && top + 1 < job->height) {
        const float *above = plane + (top * job->width + left), *below = above + job->width;
        near[0] = above[0], near[1] = above[1], near[2] = below[0], near[3] = below[1];
    } else {
        for (int i = 0; i < 4; i++)
            near[i] = sl_pixel_or_zero(job, plane, left + i % 2, top + i / 2);
    }
    return sl_affine_blend(sl_affine_blend(near[0], near[1], share_x),
                           sl_affine_blend(near[2], near[3], share_x), share_y);
}

typedef enum {
    SL_REDUCE_MAX, /* NaN if any is */
    SL_REDUCE_MIN,
    SL_REDUCE_SUM,
} SlReduction;

SL_INLINE double sl_reduce(SlReduction reduction, double so_far, float value)
{
    if (reduction == SL_REDUCE_SUM)
        return so_far + value;
    bool wins = reduction == SL_REDUCE_MAX ? value > so_far : value < so_far;
    return wins || value != value ? value : so_far;
}

/* Folds slices of `count` values into `totals`, one by one, so that batches change nothing. */
typedef struct {
    const float *source;
    int64_t count, slices;
    SlReduction reduction;
    double *totals;
    bool starts;   /* the totals are unset */
    float *result; /* gets totals / divisor */
    double divisor;
} SlReduceSlices;

SL_INLINE float sl_reduce_column(const SlReduceSlices *job, int64_t index)
{
    double total = job->starts ? job->source[index] : job->totals[index];
    for (int64_t slice = job->starts; slice < job->slices; slice++)
        total = sl_reduce(job->reduction, total, job->source[slice * job->count + index]);
    job->totals[index] = total;
    return (float)(total / job->divisor);
}

/* Each result is the sum of a block of factor x factor x depth samples, over `divisor`. The source
 * is (slice, channel, row, column); what is left over at its ends is dropped. */
typedef struct {
    const float *source;
    float *result;
    int width, height, channels; /* of the source */
    int64_t result_slices;
    int factor_x, factor_y, depth;
    double divisor;
} SlBinPixels;

/* Over some columns of the source, for row y of a plane of the result. */
SL_INLINE double sl_bin_sum(const SlBinPixels *job, int64_t plane, int left, int columns, int y)
{
    int64_t area = (int64_t)job->width * job->height;
    int64_t first = plane / job->channels * job->depth * job->channels + plane % job->channels;
    const float *corner = job->source + first * area + (y * job->factor_y * job->width + left);
    double sum = 0;
    for (int k = 0; k < job->depth; k++, corner += job->channels * area)
        for (int j = 0; j < job->factor_y; j++)
            for (int i = 0; i < columns; i++)
                sum += corner[j * job->width + i];
    return sum;
}

SL_INLINE float sl_bin_sample(const SlBinPixels *job, int64_t plane, int x, int y)
{
    return (float)(sl_bin_sum(job, plane, x * job->factor_x, job->factor_x, y) / job->divisor);
}

typedef struct {
    double sum, squares, count;
} SlRingTotal;

/* Ring r holds the finite pixels, inside the mask, whose distance from the centre rounds to r. At
 * the offset (u, v), that is hypot(u, aspect v) / (1 + lean_x u + lean_y v): a detector that leans
 * cuts a cone in an ellipse with the beam at a focus. */
typedef struct {
    const float *source;
    const float *mask; /* or NULL */
    int width, height;
    double center_x, center_y;
    int first_ring, rings;
    SlRingTotal *totals;   /* host */
    double aspect;         /* a pixel's height over its width */
    double lean_x, lean_y; /* their products with the rings' radii are well below 1 */
} SlRingSums;

/* The offsets along a row at which a distance is reached are middle - half and middle + half. */
typedef struct {
    double middle, half; /* `half` is 0 where the row misses it */
} SlRingCut;

SL_INLINE SlRingCut sl_cut_ring(const SlRingSums *job, double square, double down, double scale)
{
    double flat = 1 - square * job->lean_x * job->lean_x;
    double inverse = job->lean_x != 0 ? 1 / flat : 1, rest = square * scale * scale - flat * down;
    SlRingCut cut = {square * job->lean_x * scale * inverse, rest > 0 ? sqrt(rest) * inverse : 0};
    return cut;
}

/* Adds what one row has of a ring. Its columns are found loosely, then tested exactly. */
SL_INLINE void sl_add_ring_row(const SlRingSums *job, int ring, int y, SlRingTotal *total)
{
    double below = (y - job->center_y) * job->aspect, down = below * below;
    double scale = 1 + job->lean_y * (y - job->center_y);
    double inner = ring > 0 ? (ring - 0.5) * (ring - 0.5) : 0, outer = (ring + 0.5) * (ring + 0.5);
    SlRingCut far = sl_cut_ring(job, outer, down, scale);
    if (far.half == 0)
        return;
    SlRingCut near = sl_cut_ring(job, inner, down, scale);
    int x = 0;
    for (int side = 0; side < 2; side++) {
        double from = job->center_x + (side ? near.middle + near.half : far.middle - far.half),
               to = job->center_x + (side ? far.middle + far.half : near.middle - near.half);
        int last = sl_min((int)floor(to) + 1, job->width - 1);
        for (x = sl_max(x, (int)floor(from)); x <= last; x++) {
            double across = (x - job->center_x) * (x - job->center_x);
            double gain = scale + job->lean_x * (x - job->center_x);
            int at = y * job->width + x;
            if (across >= inner * (gain * gain) - down && across < outer * (gain * gain) - down &&
                sl_is_finite(job->source[at]) && (!job->mask || fabsf(job->mask[at]) > 0)) {
                total->sum += job->source[at];
                total->squares += (double)job->source[at] * job->source[at];
                total->count += 1;
            }
        }
    }
}
