#pragma once

#include "kernels/geometry/resample.h"

/* The radius of the ring that stands out most from the profile on both its sides: the centroid of
 * what it has above half its height. NaN if there is none. */
double sl_strongest_ring(const SlRingSums *job);
