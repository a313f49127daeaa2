/* What a solver reads off a sinogram, so that its defaults suit any unit, noise and sample. They
 * come from some of its rows, on the host, and so are the same on both back ends. */
#pragma once

#include "core/engine/run.h"
#include "core/ops/tomography/geometry.h"
#include "kernels/tomography/projection.h"

typedef struct {
    double level;    /* the median where there is signal */
    double noise;    /* the standard deviation there */
    double negative; /* the root mean square of the values below 0 */
    /* The radius that holds the sample, in pixels: at least the geometry's. */
    int radius;
    /* For a sample wider than the view, the even disc that explains the outer columns; else 0. */
    double disc_radius, disc_value;
} SlSinogramStatistics;

SlStatus sl_sinogram_statistics(SlRun *run, const SlScanGeometry *geometry, SlSinogram sinogram,
                                SlSinogramStatistics *statistics);

/* Copies some evenly spaced rows, of any array on the device, into `sample`. Free its data with
 * g_free(). */
SlStatus sl_sample_rows(SlDevice *device, SlSinogram array, SlSinogram *sample);
