#include "core/ops/geometry/polar-mapping.h"

#include <math.h>

typedef struct {
    SlMapping base;
    SlPolar polar;
} Mapping;

static const SlPolar *polar_of(const SlMapping *mapping)
{
    return &((const Mapping *)mapping)->polar;
}

static SlPoint coordinates(const SlMapping *mapping, int column, int row)
{
    const SlPolar *polar = polar_of(mapping);
    return (SlPoint){360.0 * row / polar->angles, sl_polar_distance(polar, column)};
}

static void trace_in_picture(const SlMapping *mapping, SlPoint place, GArray *curve)
{
    const SlPolar *polar = polar_of(mapping);
    double angle = place.x * G_PI / 180;
    sl_curve_add_point(curve, polar->center_x + place.y * cos(angle),
                       polar->center_y + place.y * sin(angle));
}

static void trace_in_transform(const SlMapping *mapping, SlPoint pixel, GArray *curve)
{
    const SlPolar *polar = polar_of(mapping);
    double dx = pixel.x - polar->center_x, dy = pixel.y - polar->center_y;
    double distance = hypot(dx, dy), turns = atan2(dy, dx) / (2 * G_PI);
    double share =
        polar->is_logarithmic ? log(distance) / log(polar->radius) : distance / polar->radius;
    if (share >= 0 && share < 1)
        sl_curve_add_point(curve, share * polar->radii, (turns - floor(turns)) * polar->angles);
}

static char *describe(const char *x, const char *y, bool is_in_transform)
{
    return g_strdup_printf(is_in_transform
                               ? _("This pixel comes from %s°, %s px from the centre.")
                               : _("The pixel at %s, %s goes to the row of its angle and the "
                                   "column of its distance."),
                           x, y);
}

/* A cell's row and column, which are a ray and a ring in the picture. */
static int find_guides(const SlMapping *mapping, SlPoint point, bool is_in_transform,
                       SlGuide guides[SL_MAX_GUIDES])
{
    const SlPolar *polar = polar_of(mapping);
    if (is_in_transform) {
        guides[0] = (SlGuide){false, {-1, point.y}, {polar->radii, point.y}};
        guides[1] = (SlGuide){false, {point.x, -1}, {point.x, polar->angles}};
        return 2;
    }
    SlPoint center = {polar->center_x, polar->center_y};
    double dx = point.x - center.x, dy = point.y - center.y, distance = hypot(dx, dy);
    if (distance == 0)
        return 0;
    double longer = polar->radius / distance;
    guides[0] = (SlGuide){false, center, {center.x + dx * longer, center.y + dy * longer}};
    guides[1] = (SlGuide){true, center, point};
    return 2;
}

SlMapping *sl_polar_mapping_new(const SlPolar *polar, bool is_inverse)
{
    static const SlMappingClass methods = {
        .picture_title = N_("Picture"),
        .transform_title = N_("Unwrapped: distance across, angle down"),
        .coordinates = coordinates,
        .trace_in_picture = trace_in_picture,
        .trace_in_transform = trace_in_transform,
        .describe = describe,
        .guides = find_guides,
    };
    Mapping *mapping = g_new(Mapping, 1);
    mapping->base = (SlMapping){.methods = &methods,
                                .picture = {.x = polar->width, .y = polar->height},
                                .transform = {.x = polar->radii, .y = polar->angles},
                                .makes_picture = is_inverse};
    mapping->polar = *polar;
    return &mapping->base;
}
