/* The noise and the random field under which a sinogram is most likely. They come from some of its
 * rows, on the host, and so are the same on both back ends. */
#pragma once

#include "core/ops/tomography/sinogram-statistics.h"

/* The field has the covariance amplitude^2 exp(-r / length). Paths and lengths count in pixels. */
typedef struct {
    double noise, amplitude, length;
} SlPrior;

/* Fills in the members that are NaN. */
SlStatus sl_prior_fit(SlRun *run, const SlScanGeometry *geometry, SlSinogram sinogram,
                      const SlSinogramStatistics *statistics, SlPrior *prior);
