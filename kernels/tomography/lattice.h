/* The log-polar grid needs every angle to be a whole number of steps from the first, where a whole
 * number of steps make half a turn. */
#pragma once

#include "kernels/runtime/common.h"

/* The least such number of steps. There always is one, since a fine enough lattice passes close to
 * any angle; it is small for what sl_log_polar_accepts(), and for any subset of that. */
int sl_lattice_steps(const SlDirection *directions, int count);

/* In [0, 2 steps). */
int sl_lattice_index(const SlDirection *directions, int index, int steps);
