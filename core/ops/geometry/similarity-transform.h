/* Turning, scaling and moving a plane. */
#pragma once

#include "kernels/geometry/resample.h"

/* First the turn and the scale about the middle, then the shift. */
typedef struct {
    double angle; /* degrees, counter-clockwise on screen */
    double scale, dx, dy;
} SlSimilarity;

#define SL_IDENTITY ((SlSimilarity){.scale = 1})

/* Exact at multiples of 90. */
SlDirection sl_direction_of(double degrees);

SlSimilarity sl_similarity_inverse(SlSimilarity move);
SlSimilarity sl_similarity_chain(SlSimilarity first, SlSimilarity second);

/* Sets job->map from its sizes, so that the result is the source after `move`. */
void sl_similarity_apply(SlSimilarity move, SlWarpAffine *job);
