#include "core/engine/validity.h"
#include "core/ops/common/planes.h"
#include "core/ops/geometry/similarity-transform.h"
#include "kernels/geometry/kernels.h"

enum {
    FLIP_NONE,
    FLIP_X,
    FLIP_Y
};
enum {
    EXTENT_SAME,
    EXTENT_FULL
};

#define PARAMS(P)                                                                                  \
    P(REAL, angle, "angle", .label = N_("Angle"), .initial = "0", .min = -3600, .max = 3600,       \
      .slider_min = -180, .slider_max = 180, .unit = "°",                                          \
      .help = N_("Counter-clockwise on screen, about the middle"))                                 \
    P(REAL, scale, "scale", .label = N_("Scale"), .initial = "1", .min = 1e-3, .max = 1e3,         \
      .slider_min = 0.25, .slider_max = 4, .is_logarithmic = true, .help = N_("About the middle")) \
    P(REAL, dx, "dx", .label = N_("Shift in x"), .initial = "0", .min = -1e7, .max = 1e7,          \
      .slider_min = -100, .slider_max = 100, .is_length = true, .help = N_("To the right"))        \
    P(REAL, dy, "dy", .label = N_("Shift in y"), .initial = "0", .min = -1e7, .max = 1e7,          \
      .slider_min = -100, .slider_max = 100, .is_length = true, .help = N_("Downwards"))           \
    P(CHOICE, flip, "flip", .label = N_("Flip"), .initial = "none",                                \
      .choices = SL_CHOICES("none", "x", "y"), .help = N_("x swaps left and right"))               \
    P(CHOICE, extent, "extent", .label = N_("Extent"), .initial = "same",                          \
      .choices = SL_CHOICES("same", "full"),                                                       \
      .help = N_("full resizes the result to hold the rotated and scaled image"))                  \
    P(CHOICE, is_nearest, "interpolation", .label = N_("Interpolation"), .initial = "linear",      \
      .choices = SL_CHOICES("linear", "nearest"), .is_advanced = true,                             \
      .help = N_("Labels and masks always take the nearest pixel"))
SL_DECLARE_PARAMS(PARAMS);

static SlPixelSize turn_pixel_size(SlPixelSize size, SlDirection turn, double scale)
{
    if (turn.cosine == 0)
        return (SlPixelSize){size.y / scale, size.x / scale, size.z};
    if (turn.sine == 0 || size.x == size.y)
        return (SlPixelSize){size.x / scale, size.y / scale, size.z};
    return (SlPixelSize){0}; /* oblong pixels at a slant have no size along the new axes */
}

static void flip_source(int flip, SlWarpAffine *job)
{
    SlAffine map = job->map;
    if (flip == FLIP_X)
        job->map = (SlAffine){-map.xx, -map.xy, job->width - 1 - map.x0, map.yx, map.yy, map.y0};
    if (flip == FLIP_Y)
        job->map = (SlAffine){map.xx, map.xy, map.x0, -map.yx, -map.yy, job->height - 1 - map.y0};
}

/* The map leads from the result to the source. */
static SlShift to_result(SlAffine map, double x, double y)
{
    double determinant = map.xx * map.yy - map.xy * map.yx;
    return (SlShift){(map.yy * x - map.xy * y) / determinant,
                     (map.xx * y - map.yx * x) / determinant};
}

/* The central ray of a scan, and the shifts of its projections, move with the pixels. */
static bool move_beam(SlNode *node, SlAffine map, GError **error)
{
    SlBeam *beam = &node->info.beam;
    SlShape from = node->input->info.shape, to = node->info.shape;
    if (to.z == 1) {
        *beam = (SlBeam){0};
        return true;
    }
    beam->row_offset = to_result(map, (double)(from.x - 1) / 2 - map.x0,
                                 (double)(from.y - 1) / 2 + beam->row_offset - map.y0)
                           .y -
                       (double)(to.y - 1) / 2;
    if (!beam->shifts)
        return true;
    SlShift *shifts = NULL;
    if (SL_ALLOCATE(shifts, to.z) != SL_OK)
        return sl_fail_for_memory(error);
    for (int64_t z = 0; z < to.z; z++)
        shifts[z] = to_result(map, beam->shifts[z].x, beam->shifts[z].y);
    beam->shifts = sl_node_keep(node, shifts, g_free);
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    const SlImageInfo *input = &node->input->info;
    SlDirection turn = sl_direction_of(params->angle);
    SlShape *shape = &node->info.shape;
    if (params->extent == EXTENT_FULL) {
        double along = fabs(turn.cosine) * params->scale, across = fabs(turn.sine) * params->scale;
        double width = (double)shape->x, height = (double)shape->y;
        shape->x = (int64_t)ceil(along * width + across * height - 1e-6);
        shape->y = (int64_t)ceil(along * height + across * width - 1e-6);
    }
    if (!sl_shape_check(*shape, "scale", error))
        return false;
    SlWarpAffine *job = sl_node_allocate(node, 1, sizeof *job);
    node->prepared = job;
    *job = (SlWarpAffine){
        .width = (int)input->shape.x,
        .height = (int)input->shape.y,
        .result_width = (int)shape->x,
        .result_height = (int)shape->y,
        .is_nearest = params->is_nearest || sl_kind_is_segmentation(input->kind),
    };
    sl_similarity_apply((SlSimilarity){params->angle, params->scale, params->dx, params->dy}, job);
    flip_source(params->flip, job);

    sl_node_leave_frame(node);
    node->reads_labels = true;
    node->info.kind = input->kind == SL_KIND_SINOGRAM ? SL_KIND_INTENSITY : input->kind;
    node->info.angles = shape->z > 1 ? input->angles : NULL;
    node->info.pixel_size = turn_pixel_size(input->pixel_size, turn, params->scale);
    node->fills_in = true;
    return move_beam(node, job->map, error);
}

static const SlNode *follow(const SlNode *leader, const SlNode *image, GError **error)
{
    Params params = *(const Params *)leader->params;
    /* Objects that took the nearest pixels are measured on those very pixels. */
    params.is_nearest = ((const SlWarpAffine *)leader->prepared)->is_nearest;
    return sl_follow_with(leader, &params, image, error);
}

static SlStatus run_transform(SlRun *run)
{
    SlWarpAffine job = *(const SlWarpAffine *)run->prepared;
    job.source = run->input;
    job.result = run->output;
    job.planes = run->region.output.z.count * run->node->info.shape.c;
    return SL_KERNEL(run, warp_affine, &job);
}

const SlOp sl_op_transform = {
    .id = "transform",
    .version = 1,
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Transform"),
    .summary = N_("Flips, rotates, scales and shifts"),
    .keywords = SL_KEYWORDS({N_("rotate, rotation, translate, shift"), NULL},
                            {N_("scale, rescale, resize, zoom"), "extent=full"},
                            {N_("flip, flip horizontally, mirror, fliplr"), "flip=x"},
                            {N_("flip vertically, flipud"), "flip=y"}),
    .help = N_("Works on each plane, in that order, with zeros outside, which are no part of the "
               "valid region. The values of register map "
               "its reference to its input. Whole shifts and rotations by multiples of 90° copy "
               "values exactly. "
               "Shrinking skips pixels, so use bin or gaussian first where that matters."),
    SL_OP_PARAMS,
    .suits_objects = true,
    .nan_rule = SL_NAN_SPREADS,
    .example = "transform angle=10",
    .tolerance = {.error = 1e-6},
    .prepare = prepare,
    .region = sl_region_planes,
    .follow = follow,
    .run = run_transform,
};
