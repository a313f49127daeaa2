/* Cuts endless lines down to the stretches that have edges. */
#pragma once

#include "core/ops/detect/line-search.h"

typedef struct {
    double x0, y0, x1, y1; /* the centres of its first and last pixels */
    double length;         /* to their outer sides, in the unit of the pixel size */
    double direction;      /* degrees counter-clockwise on screen from x, from 0 up to 180 */
} SlSegment;

/* Points `*segments`, which is NULL, at one for each line. Free with g_free(). */
SlStatus sl_find_segments(SlRun *run, const SlVoteLines *vote, const SlLines *lines,
                          SlSegment **segments);
