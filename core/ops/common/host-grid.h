/* Small images on the host, in which NaN means no data. */
#pragma once

#include "core/data/list.h"
#include "kernels/runtime/voxels.h"

/* Replaces each value by the mean of the finite ones up to reach[axis] away along x, y and z; NaN
 * where there are none. */
SL_MUST_CHECK SlStatus sl_grid_blur(float *values, SlExtent extent, const int reach[3]);

#define SL_MAX_UNKNOWNS 10

/* Solves the first `count` normal equations, whose right side is the last column. An unknown that
 * they do not decide becomes 0. */
void sl_solve_normal_equations(double equations[][SL_MAX_UNKNOWNS + 1], int count,
                               double *unknowns);
