/* Opposite projections mirror each other, whatever the sample. Offsets o(x) of the detector add
 * o(x) - o(mirrored x) to their difference, which so shows wide stripes of any shape. */
#pragma once

#include "core/ops/tomography/angles.h"

/* Projections to which a straight line is fitted, at each of the two angles. */
#define SL_OPPOSITE_ROWS 4

/* Two projections half a turn apart, each as a weighted sum of measured ones. */
typedef struct {
    int rows[2][SL_OPPOSITE_ROWS];
    float weights[2][SL_OPPOSITE_ROWS];
} SlOpposites;

/* False if the angles have a missing wedge, or lie too far apart. */
bool sl_find_opposites(const SlAngles *angles, SlOpposites *opposites);

/* All on the host. */
typedef struct {
    int bins, segments, max_width;
    double center;
    const float *opposites[2];
    const float *profiles; /* the means over runs of angles, column after column */
    /* Those known are in the opposites, but no longer in the profiles. Those found are added. */
    float *offsets;
} SlMirroredStripes;

SlStatus sl_find_mirrored_stripes(const SlMirroredStripes *job);
