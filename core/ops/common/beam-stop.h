/* The shadow of a beam stop is round, but seldom centred on the beam. */
#pragma once

#include "core/ops/common/ring-fit.h"
#include "kernels/geometry/resample.h"

/* The first ring beyond the shadow, in a profile that starts at the centre; 0 if there is none. */
int sl_beam_stop_radius(const SlRingTotal *rings, int count);

/* Makes NaN of the shadow, if there is one about the centre, and gives its radius or 0. */
SlStatus sl_blank_beam_stop(const SlRingImage *image, SlPoint center, int *rim);
