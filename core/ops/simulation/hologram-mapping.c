#include "core/ops/simulation/hologram-mapping.h"

#include "core/ops/common/planes.h"
#include "kernels/simulation/kernels.h"

/* The direction and the period of the grating. */
static SlPoint coordinates(const SlMapping *mapping, int column, int row)
{
    int64_t u = column - mapping->picture.x / 2, v = row - mapping->picture.y / 2;
    double across = (double)u / (double)mapping->picture.x;
    double down = (double)v / (double)mapping->picture.y;
    return (SlPoint){atan2(down, across) * 180 / G_PI, 1 / fmax(hypot(across, down), 1e-9)};
}

/* One of its lines. */
static void trace_in_picture(const SlMapping *mapping, SlPoint grating, GArray *curve)
{
    SlPoint middle = {(double)mapping->picture.x / 2, (double)mapping->picture.y / 2};
    sl_curve_add_line(curve, mapping->picture, middle, grating.x * G_PI / 180, 0);
}

static void trace_nothing(G_GNUC_UNUSED const SlMapping *mapping, G_GNUC_UNUSED SlPoint pixel,
                          G_GNUC_UNUSED GArray *curve)
{
}

static char *describe(const char *x, const char *y, bool is_in_transform)
{
    return g_strdup_printf(is_in_transform
                               ? _("Light comes here from a grating at %s° with a period of %s px.")
                               : _("The pixel at %s, %s sends light to every trap."),
                           x, y);
}

SlMapping *sl_hologram_mapping_new(SlShape shape, bool gives_phase)
{
    static const SlMappingClass methods = {
        .picture_title = N_("Phase pattern"),
        .transform_title = N_("Far field"),
        .coordinates = coordinates,
        .trace_in_picture = trace_in_picture,
        .trace_in_transform = trace_nothing,
        .describe = describe,
    };
    SlMapping *mapping = g_new(SlMapping, 1);
    *mapping = (SlMapping){&methods, shape, shape, .makes_picture = gives_phase};
    return mapping;
}

static bool prepare_far_field(SlNode *node, G_GNUC_UNUSED GError **error)
{
    sl_node_forget_range(node);
    node->info.is_spectrum = true;
    return true;
}

static SlStatus run_far_field(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    for (int64_t z = 0; z < run->region.output.z.count; z++) {
        int64_t start = z * sl_plane_pixels(shape);
        SlFarField job = {run->input + start, (float *)run->output + start, (int)shape.x,
                          (int)shape.y, 0};
        SL_TRY(SL_KERNEL(run, far_field, &job));
    }
    return SL_OK;
}

const SlNode *sl_far_field_of(const SlNode *phase)
{
    static const SlOp far_field = {.id = "far-field",
                                   .prepare = prepare_far_field,
                                   .region = sl_region_planes,
                                   .run = run_far_field};
    SlNode *node = sl_node_new_helper(phase, &far_field, NULL, phase);
    return sl_node_prepare_helper(node, NULL) ? node : NULL;
}
