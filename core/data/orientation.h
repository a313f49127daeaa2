/* Directions in a volume. x runs along a row, y down a slice and z through the slices. */
#pragma once

#include "core/data/base.h"

typedef struct {
    double x, y, z;
} SlVector;

/* Where a viewer stands, in degrees. The first slice is the top of the volume. At 0, 0 the viewer
 * sees the last row's side, as in an XZ cut, and the azimuth takes them round to the right. An
 * elevation of 90 looks down on the slices as they are. */
typedef struct {
    double azimuth, elevation;
} SlOrientation;

/* Of length 1, and right-handed in this order. */
typedef struct {
    SlVector right, down, forward;
} SlViewAxes;

/* Exact at multiples of 90 degrees. */
SlViewAxes sl_orientation_axes(SlOrientation orientation);

/* The one that looks along `forward`. Straight up or down, it has the azimuth given. */
SlOrientation sl_orientation_of(SlVector forward, double azimuth);

/* With the azimuth from -180 to 180, and the elevation stopped at the poles. */
SlOrientation sl_orientation_turn(SlOrientation orientation, double azimuth, double elevation);

static inline double sl_vector_dot(SlVector a, SlVector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* from + distance x direction */
static inline SlVector sl_vector_advance(SlVector from, SlVector direction, double distance)
{
    return (SlVector){from.x + distance * direction.x, from.y + distance * direction.y,
                      from.z + distance * direction.z};
}

static inline SlVector sl_vector_scale(SlVector vector, double factor)
{
    return (SlVector){factor * vector.x, factor * vector.y, factor * vector.z};
}

/* These two work on each component. */
static inline SlVector sl_vector_multiply(SlVector a, SlVector b)
{
    return (SlVector){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline SlVector sl_vector_divide(SlVector a, SlVector b)
{
    return (SlVector){a.x / b.x, a.y / b.y, a.z / b.z};
}

/* The length of a box with these sides along a direction. */
double sl_box_length_along(SlVector sides, SlVector direction);
