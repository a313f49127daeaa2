/* Finds the centre of concentric rings, on the host. */
#pragma once

#include "core/ops/common/ring-center.h"

typedef struct {
    float *values; /* NaN where there are no data */
    int width, height;
    double aspect; /* a pixel's height over its width */
} SlRingImage;

/* It overwrites the image. The centre is NaN if there are no rings. */
SlStatus sl_fit_rings(SlDevice *host, const SlRingImage *image, SlRingGeometry *geometry);

/* How well the image's own radial profile about a centre fits it. */
typedef struct {
    SlRingGeometry geometry;
    double share; /* of the image's sum of squares, that the profile explains */
    /* What the profiles of two halves of the pixels agree on, over what a profile explains of
     * noise. */
    double agreed;
} SlRingFit;

/* Improves the fit. `blur` is that of the profile, in pixels: a wide one reaches further. */
SlStatus sl_refine_rings(const SlRingImage *details, bool leans, int blur, int iterations,
                         SlRingFit *fit);
