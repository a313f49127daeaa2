#include "core/data/orientation.h"

#include <math.h>

#define DEGREE (G_PI / 180)

static double cosine(double degrees)
{
    double value = cos(fmod(degrees, 360) * DEGREE);
    return fmod(degrees, 90) == 0 ? round(value) : value;
}

SlViewAxes sl_orientation_axes(SlOrientation orientation)
{
    double cos_a = cosine(orientation.azimuth), sin_a = cosine(orientation.azimuth - 90);
    double cos_e = cosine(orientation.elevation), sin_e = cosine(orientation.elevation - 90);
    return (SlViewAxes){{cos_a, -sin_a, 0},
                        {sin_a * sin_e, cos_a * sin_e, cos_e},
                        {-sin_a * cos_e, -cos_a * cos_e, sin_e}};
}

SlOrientation sl_orientation_of(SlVector forward, double azimuth)
{
    double level = hypot(forward.x, forward.y);
    return (SlOrientation){level > 1e-9 ? atan2(-forward.x, -forward.y) / DEGREE : azimuth,
                           atan2(forward.z, level) / DEGREE};
}

SlOrientation sl_orientation_turn(SlOrientation orientation, double azimuth, double elevation)
{
    return (SlOrientation){remainder(orientation.azimuth + azimuth, 360),
                           CLAMP(orientation.elevation + elevation, -90, 90)};
}

double sl_box_length_along(SlVector sides, SlVector direction)
{
    return fabs(sides.x * direction.x) + fabs(sides.y * direction.y) + fabs(sides.z * direction.z);
}
