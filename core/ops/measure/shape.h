/* The axes and the surface of an object, from the sums over its voxels. */
#pragma once

#include "core/ops/measure/object-accumulator.h"

typedef struct {
    bool is_solid;
    double spacing[3];
    double per_entry[7]; /* the perimeter or surface that each of SL_SUM_ENTRIES stands for */
} SlShapeScale;

SlShapeScale sl_shape_scale(const SlImageInfo *info);

/* Of the ellipse or ellipsoid with the same second moments. An ellipse has no middle axis. */
typedef struct {
    double major, middle, minor;
    double orientation; /* degrees counter-clockwise on screen from x, from 0 up to 180 */
    double elevation;   /* degrees from there towards rising z */
} SlEllipsoid;

SlEllipsoid sl_shape_ellipsoid(const SlShapeScale *scale, const SlObject *object,
                               const SlShapeSums *shape);

/* The perimeter, or the surface of a solid. */
double sl_shape_boundary(const SlShapeScale *scale, const SlShapeSums *shape);
