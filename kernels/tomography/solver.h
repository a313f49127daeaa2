/* The vector kernels of iterative reconstruction. None squares a float of the data's unit, so they
 * work on values from 1e-30 to 1e30. */
#pragma once

#include "kernels/tomography/projection.h"

/* Replaces a projected estimate p by (y + e) / (p + e) - 1, with y and p clipped at `lowest`. This
 * is EM for Poisson data over a known background e, which keeps the ratio tame in air. */
typedef struct {
    SlSinogram measured, estimate;
    float background;
    double *likelihoods; /* one per row: the sum of (y + e) ln(p + e) - (p + e) */
    float lowest;        /* above -e */
} SlEmResidual;

/* A measurement that is not finite is missing: it changes nothing. */
SL_INLINE float sl_em_residual(const SlEmResidual *job, float measured, float estimate,
                               double *likelihood)
{
    if (!sl_is_finite(measured))
        return 0;
    float counts = sl_maxf(measured, job->lowest) + job->background;
    float mean = sl_maxf(sl_maxf(estimate, job->lowest) + job->background, FLT_MIN);
    *likelihood += (double)counts * logf(mean) - mean;
    return (counts - mean) / mean;
}

typedef struct {
    float *image;
    const float *correction;
    int64_t count;
    const float *gains; /* of the correction; NULL for 1 */
} SlEmUpdate;

/* A zero never recovers, so one noisy subset may take at most 99% of a pixel. Air still fades, but
 * stops short of the subnormal numbers, which are slow. */
SL_INLINE float sl_em_step(float value, float correction)
{
    return value > 0 ? sl_maxf(value * sl_maxf(1 + correction, 0.01F), 1e-30F) : 0;
}

/* x <- x + momentum (x - previous), but at least `kept` of the way from `floor` to x. Then
 * `previous` holds the old x. */
typedef struct {
    float *image, *previous;
    int64_t count;
    float momentum, floor, kept;
} SlExtrapolate;

SL_INLINE float sl_extrapolate(const SlExtrapolate *job, float value, float previous)
{
    return sl_maxf(value + job->momentum * (value - previous),
                   job->floor + job->kept * (value - job->floor));
}

/* Replaces a projected estimate p by p - y - u, or by 0 where y is not finite. */
typedef struct {
    SlSinogram measured, estimate;
    const float *multipliers; /* u, laid out as the estimate; NULL for 0 */
    double *squares;          /* one per row: the sum of (p - y)^2 */
} SlMisfit;

SL_INLINE float sl_misfit(float measured, float estimate, float multiplier, double *square)
{
    float misfit = sl_is_finite(measured) ? estimate - measured : 0;
    *square += (double)misfit * misfit;
    return sl_is_finite(measured) ? misfit - multiplier : 0;
}

/* sums += terms, where the measurement is finite. Both hold whole rows with no gaps. */
typedef struct {
    SlSinogram measured;
    const float *terms;
    float *sums;
} SlAddMeasured;

/* Within the disc and the mask, the result is scale x source + addend, kept within the bounds and
 * then inverted if asked. Elsewhere it is 0. The images are square and share their middle. */
typedef struct {
    const float *source; /* NULL for ones. It may be the result. */
    int source_size;     /* at least `size`, and of its parity */
    float *result;
    int size, radius;
    float scale, low, high;
    bool inverts;
    const float *addend, *mask; /* of the result's size, or NULL */
} SlMapDisc;

SL_INLINE float sl_map_disc(const SlMapDisc *job, int x, int y)
{
    int at = y * job->size + x, margin = (job->source_size - job->size) / 2;
    if (!sl_in_disc(x, y, job->size, job->size, job->radius) ||
        (job->mask && !(fabsf(job->mask[at]) > 0)))
        return 0;
    float value = job->source ? job->source[(y + margin) * job->source_size + x + margin] : 1;
    value = job->scale * value + (job->addend ? job->addend[at] : 0);
    value = sl_minf(sl_maxf(value, job->low), job->high);
    return job->inverts ? 1 / value : value;
}

#define SL_TV_STEPS 5

/* One step of a solver with a prior of total variation. With the step length w of each pixel, it
 * seeks the x within the bounds that minimises
 *
 *     sum (x - image - w ascent)^2 / (2 w) + weight sum |gradient of x|
 *
 * by SL_TV_STEPS projected gradient steps on the dual (Chambolle 2004), which carries over from one
 * call to the next. Pixels whose gain is 0 lie outside: they become 0, and no gradient crosses to
 * them. */
typedef struct {
    int size; /* of the square images */
    const float *image, *ascent, *gains;
    /* w = gain, or for EM gain x (image + offset), which must then be positive. */
    bool is_multiplicative;
    float offset;
    float weight, low, high;
    const float *dual;         /* the plane of its x components, then that of y; at first zeros */
    float *next_dual, *result; /* neither overlaps an input */
    /* For tv_step_volume. Its dual has a third component, and `next_dual` is `dual` itself. */
    int slices;
} SlTvStep;

typedef struct {
    float target, length; /* image + w ascent, and w; the length is negative outside */
} SlTvPixel;

SL_INLINE float sl_tv_stride(const SlTvStep *job, float image, float gain)
{
    return gain * (job->is_multiplicative ? sl_maxf(image + job->offset, 0) : 1);
}

SL_INLINE float sl_tv_length(const SlTvStep *job, float image, float gain)
{
    return gain > 0 ? sl_tv_stride(job, image, gain) * job->weight : -1;
}

SL_INLINE SlTvPixel sl_tv_pixel(const SlTvStep *job, float image, float ascent, float gain)
{
    SlTvPixel pixel = {image + sl_tv_stride(job, image, gain) * ascent,
                       sl_tv_length(job, image, gain)};
    return pixel;
}

SL_INLINE float sl_tv_primal(const SlTvStep *job, float target, float length, float divergence)
{
    float value = sl_minf(sl_maxf(target + length * divergence, job->low), job->high);
    return length >= 0 ? value : 0;
}

/* The dual's step towards one neighbour, from the lengths of a pixel and of both its neighbours.
 * Gershgorin's circles bound it by 1 / (2 (own + other)). */
SL_INLINE float sl_tv_rate(float own, float towards, float other)
{
    float sum = own + sl_maxf(towards, other);
    return own >= 0 && towards >= 0 && sum > 1e-36F ? 0.4F / sum : 0;
}

/* What brings a dual vector back into the unit disc. It is 0 if the square overflows. */
SL_INLINE float sl_tv_shrinkage(float x, float y)
{
    float square = sl_maxf(x * x + y * y, 1);
#ifdef __CUDA_ARCH__
    return rsqrtf(square);
#else
    return 1 / sqrtf(square);
#endif
}

SL_INLINE float sl_tv_voxel(const SlTvStep *job, float image, float ascent, float gain,
                            float divergence)
{
    return sl_tv_primal(job, image + sl_tv_stride(job, image, gain) * ascent,
                        sl_tv_length(job, image, gain), divergence);
}

/* Moves a voxel's dual by one step, from its length, those of its three next neighbours, and the
 * rises to them. It has six neighbours where a pixel has four, so the step is two thirds as long.
 */
SL_INLINE void sl_tv_move(float *x, float *y, float *z, float own, float right, float below,
                          float next, float rise_x, float rise_y, float rise_z)
{
    float longest = sl_maxf(sl_maxf(right, below), next);
    float rate = sl_tv_rate(own, longest, longest) * (2.0F / 3);
    float a = *x + (right >= 0 ? rate : 0) * rise_x, b = *y + (below >= 0 ? rate : 0) * rise_y;
    float c = *z + (next >= 0 ? rate : 0) * rise_z;
    float shrinkage = 1 / sqrtf(sl_maxf(a * a + b * b + c * c, 1));
    *x = a * shrinkage;
    *y = b * shrinkage;
    *z = c * shrinkage;
}
