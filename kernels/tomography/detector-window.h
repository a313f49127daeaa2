/* The stretch of the detector that the Fourier and log-polar projectors see: the shadow of the
 * image and a margin over which it fades, so that the cut does not ring. It moves with the axis
 * while its size stays, which is why their plans do not depend on the centre. */
#pragma once

#include "kernels/tomography/projection.h"

#define SL_WINDOW_FADE 8
#define SL_WINDOW_MARGIN (2 + SL_WINDOW_FADE)

typedef struct {
    int radius;     /* of the image, plus the margin */
    int length;     /* the axis lies at the sample length / 2 + fraction */
    int first_bin;  /* under sample 0 */
    float fraction; /* in [0, 1] */
} SlDetectorWindow;

SL_INLINE int sl_window_radius(const SlProjection *job)
{
    int whole = (int)ceil(hypot(1.0 * job->width, 1.0 * job->height) / 2);
    return (job->disc_radius > 0 ? sl_min(job->disc_radius, whole) : whole) + SL_WINDOW_MARGIN;
}

SL_INLINE SlDetectorWindow sl_detector_window(const SlProjection *job, int length)
{
    double center = fmin(fmax(job->center, -1.0 * length), 1.0 * job->sinogram.bins + length);
    SlDetectorWindow window = {sl_window_radius(job), length, (int)floor(center) - length / 2,
                               (float)(center - floor(center))};
    return window;
}

/* From the axis, in bins. */
SL_INLINE float sl_window_offset(SlDetectorWindow window, int sample)
{
    int whole = sample - window.length / 2;
    return (float)whole - window.fraction;
}

SL_INLINE float sl_window_weight(SlDetectorWindow window, int sample)
{
    float inside = (float)window.radius - fabsf(sl_window_offset(window, sample));
    float share = sl_minf(sl_maxf(inside / SL_WINDOW_FADE, 0), 1);
    return share * share * (3 - 2 * share);
}

SL_INLINE float sl_window_sample(SlDetectorWindow window, const float *row, int bins, int sample)
{
    int bin = window.first_bin + sample;
    float weight = sl_window_weight(window, sample);
    return bin >= 0 && bin < bins && weight > 0 ? weight * row[bin] : 0;
}

/* The transpose of sl_window_sample(). */
SL_INLINE float sl_window_bin(SlDetectorWindow window, const float *samples, int bin)
{
    int sample = bin - window.first_bin;
    float weight = sl_window_weight(window, sample);
    return weight > 0 ? weight * samples[sample] : 0;
}
