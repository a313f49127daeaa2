/* Finds how far each view of a tilt series has slipped, by projection matching. */
#pragma once

#include "core/engine/run.h"
#include "core/ops/tomography/angles.h"

/* `frames` is on the host: a finite frame of width x height for each angle. `shifts` gets x and y
 * for each. They leave out what would only move the sample or the axis: the mean of y, and from x a
 * constant and a sine of the angle. */
SlStatus sl_find_view_shifts(SlRun *run, const float *frames, int width, int height,
                             const SlAngles *angles, float *shifts);
