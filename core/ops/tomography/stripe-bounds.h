/* How far each column of a sinogram may be corrected: by what persists there through the angles,
 * unless that is the sample's own. */
#pragma once

#include "kernels/runtime/device.h"

/* Runs of angles. A stripe must last through most of five neighbouring ones. */
#define SL_STRIPE_SEGMENTS 9

/* All on the host. The arrays hold a row of `bins` for each segment, `stride` apart. */
typedef struct {
    int segments, bins;
    int64_t stride;
    int window, large_window;
    double center; /* of the rotation; NaN if not known */
    const float *means;
    const float *opposites[2]; /* see mirrored-stripes.h; NULL if there are none */
    float *lows, *highs;
} SlStripeBounds;

SlStatus sl_find_stripe_bounds(SlDevice *host, const SlStripeBounds *job);
