/* The roll of a cone beam's detector, from the plane of the source. There each ray is measured
 * twice, but the two agree only along the line on the detector that the plane really cuts. */
#pragma once

#include "core/engine/run.h"
#include "core/ops/tomography/geometry.h"

/* Degrees and pixels to add to the geometry's. Both are 0 without clear evidence, as where the
 * sample does not change with height. */
typedef struct {
    double roll, center;
} SlRollCorrection;

/* For a fit() whose input is projections in the geometry, which has no roll. */
SlStatus sl_fan_roll_find(SlRun *run, const SlScanGeometry *geometry, SlRollCorrection *correction);
