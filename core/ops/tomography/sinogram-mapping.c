#include "core/ops/tomography/sinogram-mapping.h"

#include "core/ops/tomography/scan.h"

#include <math.h>
#include <string.h>

typedef struct {
    SlMapping base;
    double center;    /* on the detector */
    double spread;    /* see SlScanGeometry */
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
    double tangent = place.y * ((const Mapping *)mapping)->spread;
    sl_curve_add_line(curve, mapping->picture, axis_of(mapping),
                      atan(tangent) - place.x * G_PI / 180, place.y / hypot(1, tangent));
}

static void trace_in_transform(const SlMapping *mapping, SlPoint pixel, GArray *curve)
{
    const Mapping *own = (const Mapping *)mapping;
    SlPoint axis = axis_of(mapping);
    for (int64_t row = 0; row < mapping->transform.y; row++) {
        double angle = own->degrees[row] * G_PI / 180;
        double x = pixel.x - axis.x, y = axis.y - pixel.y;
        double depth = fmax(1 + own->spread * (y * cos(angle) - x * sin(angle)), SL_MIN_DEPTH);
        sl_curve_add_point(curve, own->center + (x * cos(angle) + y * sin(angle)) / depth,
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

/* The rows of a tilted view are no sinograms of slices. */
static SlMapping *new_mapping(SlShape slice, const SlScanGeometry *geometry)
{
    if (geometry->tilt != 0)
        return NULL;
    SlShape sinogram = {1, 1, 1, geometry->angles.count, geometry->bins};
    static const SlMappingClass methods = {
        .picture_title = N_("Slice"),
        .transform_title = N_("Sinogram: detector across, angle down"),
        .coordinates = coordinates,
        .trace_in_picture = trace_in_picture,
        .trace_in_transform = trace_in_transform,
        .describe = describe,
    };
    size_t bytes = (size_t)sinogram.y * sizeof(double);
    Mapping *mapping = g_malloc(sizeof *mapping + bytes);
    mapping->base = (SlMapping){.methods = &methods, .picture = slice, .transform = sinogram};
    mapping->center = geometry->center;
    mapping->spread = geometry->spread;
    memcpy(mapping->degrees, geometry->angles.degrees, bytes);
    return &mapping->base;
}

SlMapping *sl_projection_mapping(const SlNode *node, G_GNUC_UNUSED const SlFindings *findings)
{
    return node->info.shape.z > 1
               ? NULL
               : new_mapping(node->input->info.shape, &((const SlScan *)node->prepared)->geometry);
}

SlMapping *sl_reconstruction_mapping(const SlNode *node, G_GNUC_UNUSED const SlFindings *findings)
{
    const SlScanGeometry *geometry = &((const SlScan *)node->prepared)->geometry;
    SlMapping *mapping = node->info.shape.c > 1 ? NULL : new_mapping(node->info.shape, geometry);
    if (mapping)
        mapping->makes_picture = mapping->reads_sinogram = true;
    return mapping;
}
