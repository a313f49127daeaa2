#include "core/engine/mapping.h"

#include "core/data/number.h"

#include <math.h>

#define READOUT_DIGITS 4

void sl_curve_add_point(GArray *curve, double x, double y)
{
    g_array_append_vals(curve, &(SlPoint){x, y}, 1);
}

void sl_curve_add_line(GArray *curve, SlShape picture, SlPoint origin, double radians,
                       double distance)
{
    double reach = hypot((double)picture.x, (double)picture.y);
    for (int side = -1; side <= 1; side += 2)
        sl_curve_add_point(curve, origin.x + distance * cos(radians) - side * reach * sin(radians),
                           origin.y + distance * sin(radians) + side * reach * cos(radians));
}

/* Of the nearest cell. */
static SlPoint coordinates_of(const SlMapping *mapping, SlPoint point)
{
    int column = (int)CLAMP(round(point.x), 0, (double)mapping->transform.x - 1);
    int row = (int)CLAMP(round(point.y), 0, (double)mapping->transform.y - 1);
    return mapping->methods->coordinates(mapping, column, row);
}

GArray *sl_mapping_trace(const SlMapping *mapping, SlPoint point, bool is_in_transform)
{
    GArray *curve = g_array_new(FALSE, FALSE, sizeof(SlPoint));
    if (is_in_transform)
        mapping->methods->trace_in_picture(mapping, coordinates_of(mapping, point), curve);
    else
        mapping->methods->trace_in_transform(mapping, point, curve);
    return curve;
}

char *sl_mapping_describe(const SlMapping *mapping, SlPoint point, bool is_in_transform)
{
    SlPoint place = is_in_transform ? coordinates_of(mapping, point) : point;
    SlNumberText x = sl_number_format_digits(place.x, READOUT_DIGITS);
    SlNumberText y = sl_number_format_digits(place.y, READOUT_DIGITS);
    return mapping->methods->describe(x.text, y.text, is_in_transform);
}
