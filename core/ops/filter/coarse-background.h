/* The background of a grid of block means, on the host. NaN means no data. */
#pragma once

#include "core/engine/run.h"
#include "kernels/runtime/voxels.h"

typedef struct {
    SlExtent extent;
    double radii[3]; /* of the ball, in blocks along x, y and z */
    bool is_light;   /* the objects are darker than the background */
} SlBackgroundGrid;

/* Replaces the values by their background, which is finite everywhere. */
SlStatus sl_estimate_background(SlRun *run, const SlBackgroundGrid *grid, float *values);

/* Adds the count, and the sums of the squares and the cubes, of a plane's details. It overwrites
 * the values. Bright objects make the cubes positive. */
SlStatus sl_add_detail_moments(SlExtent extent, float *values, double moments[3]);
