/* A Gaussian random field as the prior of a slice, and what it takes to sample its posterior. The
 * slice lies in the corner of a periodic square, where the prior's precision is a convolution. */
#pragma once

#include "kernels/runtime/common.h"

/* Number `counter` of the standard normal sequence `seed`, by Box and Muller's method. */
SL_INLINE float sl_random_normal(uint64_t seed, uint64_t counter)
{
    uint64_t bits = sl_random_bits(seed, counter);
    float uniform = ((float)(int32_t)(bits >> 41) + 0.5F) * 0x1p-23F;
    float angle = (float)(int32_t)(bits & 0xffffff) * (float)(2 * SL_PI * 0x1p-24);
    return sqrtf(-2 * logf(uniform)) * cosf(angle);
}

typedef enum {
    /* Q = (1 - length^2 Laplacian)^(3/2) / (2 pi amplitude^2 length^2), whose inverse approaches
     * the covariance amplitude^2 exp(-r / length). */
    SL_GAIN_PRECISION,
    SL_GAIN_ROOT,           /* of the precision */
    SL_GAIN_PRECONDITIONER, /* 1 / (Q + an estimate of A'A) */
    SL_GAIN_COUNT,
} SlFieldGain;

/* Fills a half spectrum, of side x (side / 2 + 1) gains, for each SlFieldGain. They include the
 * 1 / side^2 of the transforms. */
typedef struct {
    float *gains;
    int side;
    float amplitude, length;
    /* The views' angles modulo pi, rising. The last less pi stands before them, and the first plus
     * pi after them. */
    const float *angles;
    int views;
    float step;     /* the mean gap between the angles, where there are any */
    float radius;   /* of the slice */
    float cut_from; /* above 0: the projector fades from this frequency to 0.5 cycles a bin */
} SlFieldGains;

SL_INLINE int64_t sl_field_frequencies(int side)
{
    return (int64_t)side * (side / 2 + 1);
}

/* A view measures a line through the spectrum, which the slice's finite size widens to about a
 * Lorentzian. The nearest view on each side counts as it is, and those beyond as an even fan. This
 * follows the best circulant approximation of A'A (T. Chan 1988) into sparse views and wedges. */
SL_INLINE float sl_view_coverage(const SlFieldGains *job, float across, float up)
{
    float angle = atan2f(up, across);
    angle += angle < 0 ? (float)SL_PI : 0;
    int low = 0, high = job->views + 1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        low = job->angles[middle] <= angle ? middle : low;
        high = job->angles[middle] <= angle ? high : middle;
    }
    float rate = sl_maxf(2 * (float)SL_PI * job->radius * sqrtf(across * across + up * up), 1e-6F);
    float sum = 0, stride = rate * job->step;
    for (int side = 0; side < 2; side++) {
        float gap = rate * fabsf(job->angles[side ? high : low] - angle);
        sum += 1 / (1 + gap * gap) + atan2f(1, gap + stride / 2) / stride;
    }
    return 2 * job->radius * sl_minf(sum, (float)job->views);
}

SL_INLINE void sl_field_gains_at(const SlFieldGains *job, int u, int row)
{
    int v = row > job->side / 2 ? row - job->side : row;
    float across = (float)u / (float)job->side, down = (float)v / (float)job->side;
    float half_x = (float)SL_PI * across, half_y = (float)SL_PI * down;
    float sine_x = sinf(half_x), sine_y = sinf(half_y), square = job->length * job->length;
    float base = 1 + 4 * square * (sine_x * sine_x + sine_y * sine_y);
    float precision =
        base * sqrtf(base) / (2 * (float)SL_PI * job->amplitude * job->amplitude * square);

    float response = (u ? sine_x / half_x : 1) * (v ? sine_y / half_y : 1);
    if (job->cut_from > 0) {
        float left = (0.5F - sqrtf(across * across + down * down)) / (0.5F - job->cut_from);
        left = sl_minf(sl_maxf(left, 0), 1);
        response = left * left * (3 - 2 * left);
    }
    /* In the Nyquist row and column a frequency is its own mirror image. */
    float coverage = sl_view_coverage(job, across, -down);
    if (2 * u == job->side || 2 * v == job->side)
        coverage = (coverage + sl_view_coverage(job, across, down)) / 2;

    int64_t plane = sl_field_frequencies(job->side), at = (int64_t)row * (job->side / 2 + 1) + u;
    float scale = 1 / ((float)job->side * (float)job->side);
    job->gains[SL_GAIN_PRECISION * plane + at] = scale * precision;
    job->gains[SL_GAIN_ROOT * plane + at] = scale * sqrtf(precision);
    job->gains[SL_GAIN_PRECONDITIONER * plane + at] =
        scale / (precision + response * response * coverage);
}

/* Convolves a slice, which is 0 outside its disc, or else white noise over the whole square. The
 * result is 0 outside the disc. */
typedef struct {
    const float *source; /* NULL for the noise */
    uint64_t seed;
    const float *gains;
    int side; /* even, and at least the size */
    int size, radius;
    float *result;
    bool adds;       /* to what the result holds */
    double *product; /* host: the sum of source x result is added to it; or NULL */
} SlFilterField;

SL_INLINE float sl_field_sample(const SlFilterField *job, int x, int y)
{
    if (!job->source)
        return sl_random_normal(job->seed, (uint64_t)y * (uint64_t)job->side + (uint64_t)x);
    return x < job->size && y < job->size ? job->source[y * job->size + x] : 0;
}

/* Returns the pixel's part of the product. */
SL_INLINE double sl_field_store(const SlFilterField *job, int x, int y, float value)
{
    int at = y * job->size + x;
    value += job->adds ? job->result[at] : 0;
    value = sl_in_disc(x, y, job->size, job->size, job->radius) ? value : 0;
    job->result[at] = value;
    return job->source ? (double)value * job->source[at] : 0;
}

/* result = kept x result + scale x measured + noise x a normal number, or 0 where the measurement
 * is not finite. The result's rows have no gaps between them. */
typedef struct {
    const float *measured;
    int bins, rows;
    int64_t stride;
    float *result;
    bool is_kept;
    double scale;
    bool has_noise;
    uint64_t seed;
} SlPerturbData;

SL_INLINE float sl_perturb_datum(const SlPerturbData *job, int64_t row, int bin)
{
    int64_t at = row * job->bins + bin;
    float measured = job->measured[row * job->stride + bin];
    if (!sl_is_finite(measured))
        return 0;
    return (job->is_kept ? job->result[at] : 0) + (float)(job->scale * measured) +
           (job->has_noise ? sl_random_normal(job->seed, (uint64_t)at) : 0);
}

/* result = first + factor x second. `first` may be NULL for 0, and either may be the result. */
typedef struct {
    float *result;
    const float *first, *second;
    float factor;
    int64_t count;
} SlAddScaled;

/* squares += values^2, and then root = scale x sqrt(squares). */
typedef struct {
    const float *values;
    float *squares, *root;
    float scale;
    int64_t count;
} SlAddSquares;
