#include "core/ops/tomography/sinogram-mapping.h"

#include "core/ops/tomography/scan.h"

#include <math.h>
#include <string.h>

typedef struct {
    SlMapping base;
    double center;    /* on the detector */
    double degrees[]; /* one per row */
} Mapping;

static SlPoint axis_of(const SlMapping *mapping)
{
    return (SlPoint){(double)(mapping->picture.x - 1) / 2, (double)(mapping->picture.y - 1) / 2};
}

static SlPoint coordinates(const SlMapping *mapping, int column, int row)
{
    const Mapping *own = (const Mapping *)mapping;
    return (SlPoint){own->degrees[row], column - own->center};
}

/* The angle changes its sign because a slice's y points up. */
static void trace_in_picture(const SlMapping *mapping, SlPoint place, GArray *curve)
{
    sl_curve_add_line(curve, mapping->picture, axis_of(mapping), -place.x * G_PI / 180, place.y);
}

static void trace_in_transform(const SlMapping *mapping, SlPoint pixel, GArray *curve)
{
    const Mapping *own = (const Mapping *)mapping;
    SlPoint axis = axis_of(mapping);
    for (int64_t row = 0; row < mapping->transform.y; row++) {
        double angle = own->degrees[row] * G_PI / 180;
        sl_curve_add_point(
            curve, own->center + (pixel.x - axis.x) * cos(angle) + (axis.y - pixel.y) * sin(angle),
            (double)row);
    }
}

static char *describe(const char *x, const char *y, bool is_in_transform)
{
    return g_strdup_printf(
        is_in_transform ? _("This value sums the ray at %s°, %s px from the axis.")
                        : _("The point at %s, %s casts its shadow along this curve as it turns."),
        x, y);
}

static SlMapping *new_mapping(SlShape slice, SlShape sinogram, const double *degrees, double center)
{
    static const SlMappingClass methods = {
        .picture_title = N_("Slice"),
        .transform_title = N_("Sinogram: detector across, angle down"),
        .coordinates = coordinates,
        .trace_in_picture = trace_in_picture,
        .trace_in_transform = trace_in_transform,
        .describe = describe,
    };
    size_t bytes = (size_t)sinogram.y * sizeof *degrees;
    Mapping *mapping = g_malloc(sizeof *mapping + bytes);
    mapping->base = (SlMapping){.methods = &methods, .picture = slice, .transform = sinogram};
    mapping->center = center;
    memcpy(mapping->degrees, degrees, bytes);
    return &mapping->base;
}

SlMapping *sl_projection_mapping(const SlNode *node, G_GNUC_UNUSED const SlFindings *findings)
{
    SlShape shape = node->info.shape;
    if (shape.z > 1)
        return NULL;
    return new_mapping(node->input->info.shape, shape, node->info.angles,
                       (double)(shape.x - 1) / 2);
}

SlMapping *sl_reconstruction_mapping(const SlNode *node, G_GNUC_UNUSED const SlFindings *findings)
{
    const SlScanGeometry *geometry = &((const SlScan *)node->prepared)->geometry;
    if (node->info.shape.c > 1)
        return NULL;
    SlMapping *mapping =
        new_mapping(node->info.shape, (SlShape){.x = geometry->bins, .y = geometry->angles.count},
                    geometry->angles.degrees, geometry->center);
    mapping->makes_picture = mapping->reads_sinogram = true;
    return mapping;
}
