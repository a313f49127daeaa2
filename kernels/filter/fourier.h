/* Spectra and correlations of whole planes. */
#pragma once

#include "kernels/runtime/common.h"

/* (source - level) times a window, in the top left corner of a plane of zeros. */
typedef struct {
    const float *source;
    float *result;
    int width, height, result_width, result_height;
    float level;
    float fade_x, fade_y; /* the share of each half that fades: 0 for none, 1 for Hann's window */
    bool is_round;        /* fades by fade_x towards the inscribed ellipse */
} SlTaper;

/* `distance` is 0 in the middle and 1 at the edge. */
SL_INLINE float sl_fade(float distance, float share)
{
    if (distance <= 1 - share)
        return 1;
    return distance < 1 ? 0.5F - 0.5F * cosf((float)SL_PI * (1 - distance) / share) : 0;
}

SL_INLINE float sl_taper_sample(const SlTaper *job, int x, int y)
{
    if (x >= job->width || y >= job->height)
        return 0;
    float across = fabsf((float)(2 * x + 1 - job->width)) / (float)job->width;
    float down = fabsf((float)(2 * y + 1 - job->height)) / (float)job->height;
    float window = job->is_round ? sl_fade(sqrtf(across * across + down * down), job->fade_x)
                                 : sl_fade(across, job->fade_x) * sl_fade(down, job->fade_y);
    return window * (job->source[y * job->width + x] - job->level);
}

typedef enum {
    SL_SPECTRUM_LOG, /* ln(1 + |F|) */
    SL_SPECTRUM_MAGNITUDE,
    SL_SPECTRUM_POWER,
    SL_SPECTRUM_SLOPE, /* |F| times the frequency in cycles per pixel */
} SlSpectrumScale;

/* Of the unscaled transform, with frequency 0 at (width / 2, height / 2). */
typedef struct {
    float *source; /* aligned as a buffer is */
    float *result;
    int width, height;
    SlSpectrumScale scale;
} SlSpectrum;

/* `half` holds the columns from frequency 0 up, as pairs of real and imaginary parts. */
SL_INLINE float sl_spectrum_sample(const SlSpectrum *job, const float *half, int x, int y)
{
    int u = x - job->width / 2, v = y - job->height / 2;
    int row = ((u < 0 ? -v : v) + job->height) % job->height;
    const float *value = half + 2 * ((int64_t)row * (job->width / 2 + 1) + (u < 0 ? -u : u));
    float magnitude = hypotf(value[0], value[1]);
    if (job->scale == SL_SPECTRUM_SLOPE)
        return magnitude * hypotf((float)u / (float)job->width, (float)v / (float)job->height);
    if (job->scale == SL_SPECTRUM_LOG)
        return log1pf(magnitude);
    return job->scale == SL_SPECTRUM_POWER ? magnitude * magnitude : magnitude;
}

/* Peaks at (width / 2, height / 2) + the shift that turns `first` into `second`. The sides are even
 * and the planes aligned as buffers are. */
typedef struct {
    float *first, *second;
    float *result; /* may be either */
    int width, height;
    float blur; /* the sigma that a peak is widened by */
} SlCorrelate;

/* Leaves second conj(first) in `second`. Each spectrum keeps the fourth root of its magnitude: with
 * phases alone, a smooth image's empty frequencies would outvote the others. */
SL_INLINE void sl_cross_spectra(const SlCorrelate *job, const float *first, float *second,
                                int64_t index)
{
    int u = (int)(index % (job->width / 2 + 1)), v = (int)(index / (job->width / 2 + 1));
    float across = (float)u / (float)job->width;
    float down = (float)sl_min(v, job->height - v) / (float)job->height;
    float gain =
        expf(-2 * (float)(SL_PI * SL_PI) * job->blur * job->blur * (across * across + down * down));
    const float *a = first + 2 * index;
    float *b = second + 2 * index;
    float a_size = sqrtf(hypotf(a[0], a[1])), b_size = sqrtf(hypotf(b[0], b[1]));
    float a_gain = a_size > 1e-12F ? ((u + v) % 2 ? -gain : gain) / (a_size * sqrtf(a_size)) : 0;
    float b_gain = b_size > 1e-12F && index > 0 ? 1 / (b_size * sqrtf(b_size)) : 0;
    float a_real = a[0] * a_gain, a_imaginary = a[1] * a_gain;
    float b_real = b[0] * b_gain, b_imaginary = b[1] * b_gain;
    b[0] = b_real * a_real + b_imaginary * a_imaginary;
    b[1] = b_imaginary * a_real - b_real * a_imaginary;
}
