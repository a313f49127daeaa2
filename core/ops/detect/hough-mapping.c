#include "core/ops/detect/hough-mapping.h"

#include <math.h>

static double middle_row(const SlMapping *mapping)
{
    return (double)(mapping->transform.y - 1) / 2;
}

static SlPoint coordinates(const SlMapping *mapping, int column, int row)
{
    return (SlPoint){180.0 * column / (double)mapping->transform.x - 90, row - middle_row(mapping)};
}

static void trace_in_picture(const SlMapping *mapping, SlPoint place, GArray *curve)
{
    sl_curve_add_line(curve, mapping->picture, (SlPoint){0, 0}, place.x * G_PI / 180, place.y);
}

static void trace_in_transform(const SlMapping *mapping, SlPoint pixel, GArray *curve)
{
    for (int64_t column = 0; column < mapping->transform.x; column++) {
        double angle = G_PI * ((double)column / (double)mapping->transform.x - 0.5);
        sl_curve_add_point(curve, (double)column,
                           pixel.x * cos(angle) + pixel.y * sin(angle) + middle_row(mapping));
    }
}

static char *describe(const char *x, const char *y, bool is_in_transform)
{
    return g_strdup_printf(
        is_in_transform ? _("This cell counts the edges on the line at %s°, %s px from the corner.")
                        : _("An edge at %s, %s votes for every line through it: this curve."),
        x, y);
}

SlMapping *sl_hough_mapping(const SlNode *node, G_GNUC_UNUSED const SlFindings *findings)
{
    static const SlMappingClass methods = {
        .picture_title = N_("Picture"),
        .transform_title = N_("Accumulator: angle across, distance down"),
        .has_peaks = true,
        .coordinates = coordinates,
        .trace_in_picture = trace_in_picture,
        .trace_in_transform = trace_in_transform,
        .describe = describe,
    };
    SlMapping *mapping = g_new(SlMapping, 1);
    *mapping = (SlMapping){
        .methods = &methods, .picture = node->input->info.shape, .transform = node->info.shape};
    return mapping;
}
