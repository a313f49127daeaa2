/* The convex hull of an object, as scikit-image draws it: that of the middles of its voxels' faces.
 */
#pragma once

#include "core/ops/measure/shape.h"

typedef struct {
    double voxels; /* whose centres lie in it or on it */
    double feret;  /* the greatest distance between two of its points, in the voxels' unit */
} SlHull;

/* `corners` are sorted by label, and `hulls` gets one for each label among them, in that order. */
SlStatus sl_find_hulls(SlRun *run, const SlShapeScale *scale, const SlCorner *corners,
                       int64_t count, SlHull *hulls);
