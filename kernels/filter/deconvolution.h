/* The parts of Richardson-Lucy deconvolution. Arrays are (z, channel, y, x). */
#pragma once

#include "kernels/filter/filter.h"
#include "kernels/runtime/device.h"

/* A correlation along three axes through one FFT of each channel. The source must be finite. */
typedef struct {
    const float *source;
    float *result;
    int channels;
    SlFilterAxis x, y, z;
    SlBorder border;
    const float *weights; /* host; plane after plane */
    /* The weights' spectrum. An empty buffer is filled, and then serves calls that differ only in
     * their source and result. The caller releases it. */
    SlBuffer *response;
} SlVolumeFilter;

/* The length of the FFT. Zeros at both ends of a circle may be the same ones. */
SL_INLINE int sl_circle_length(SlFilterAxis axis, SlBorder border)
{
    int read = axis.result_length + axis.taps - 1;
    int overlapped = sl_max(sl_max(axis.before + axis.length, read - axis.before),
                            sl_max(axis.result_length, axis.taps));
    return sl_fft_length(border == SL_BORDER_CONSTANT ? sl_min(read, overlapped) : read);
}

/* A job whose source is the weights, with zeros after them. */
SL_INLINE SlVolumeFilter sl_weights_as_source(const SlVolumeFilter *job, const float *weights)
{
    SlVolumeFilter padded = {weights,
                             NULL,
                             1,
                             {job->x.taps, 0, 0, 0},
                             {job->y.taps, 0, 0, 0},
                             {job->z.taps, 0, 0, 0},
                             SL_BORDER_CONSTANT,
                             NULL,
                             NULL};
    return padded;
}

/* Replaces a blurred estimate b by (y + e) / (b + e) - 1, with y and b clipped at 0. A measurement
 * y that is not finite is missing, and gives 0. */
typedef struct {
    const float *measured;
    float *blurred;
    int64_t count;
    float background; /* e, above 0 */
} SlBlurResidual;

SL_INLINE float sl_blur_residual(float measured, float blurred, float background)
{
    float mean = sl_maxf(blurred, 0);
    return sl_is_finite(measured) ? (sl_maxf(measured, 0) - mean) / (mean + background) : 0;
}

/* estimate *= 1 + the corrections over the coverage. The axes are those of the blur, whose borders
 * reflect. Both arrays hold all that the blur reads, length + taps - 1 along each axis, and are
 * folded back first. That completes the blur's exact transpose. */
typedef struct {
    float *estimate;
    const float *corrections, *coverage;
    int channels;
    SlFilterAxis x, y, z;
} SlBlurUpdate;

SL_INLINE int sl_reach_length(SlFilterAxis axis)
{
    return axis.length + axis.taps - 1;
}

/* The first place in the extended axis that reflects to `index`. */
SL_INLINE int sl_first_image(SlFilterAxis axis, int index)
{
    if (index >= axis.before)
        return index + axis.before;
    int period = 2 * axis.length;
    return sl_min((index + axis.before) % period, (axis.before - 1 - index) % period);
}

/* The next one: images mirror each other about the next end of a copy of the axis. */
SL_INLINE int sl_next_image(SlFilterAxis axis, int index, int place)
{
    bool is_upright =
        place == index + axis.before || (place - axis.before - index) % (2 * axis.length) == 0;
    return place + 1 + 2 * (is_upright ? axis.length - 1 - index : index);
}

/* A zero never recovers, so a step stops short of it, and of the slow subnormal numbers. A pixel
 * that the blur all but ignores stays as it is. */
SL_INLINE float sl_blur_step(float value, float correction, float coverage)
{
    float gain = coverage > 1e-3F ? sl_maxf(1 + correction / coverage, 1e-6F) : 1;
    return value > 0 ? sl_maxf(value * gain, 1e-30F) : 0;
}

SL_INLINE float sl_updated_sample(const SlBlurUpdate *job, int z, int channel, int y, int x,
                                  float value)
{
    int64_t width = sl_reach_length(job->x), height = sl_reach_length(job->y);
    float correction = 0, coverage = 0;
    for (int k = sl_first_image(job->z, z); k < sl_reach_length(job->z);
         k = sl_next_image(job->z, z, k)) {
        for (int j = sl_first_image(job->y, y); j < height; j = sl_next_image(job->y, y, j)) {
            int64_t row = (((int64_t)k * job->channels + channel) * height + j) * width;
            for (int i = sl_first_image(job->x, x); i < width; i = sl_next_image(job->x, x, i)) {
                correction += job->corrections[row + i];
                coverage += job->coverage[row + i];
            }
        }
    }
    return sl_blur_step(value, correction, coverage);
}

/* Whether nothing but the sample itself reflects to it. */
SL_INLINE bool sl_is_unfolded(SlFilterAxis axis, int index)
{
    return index >= axis.before && index < axis.length - (axis.taps - 1 - axis.before);
}
