/* polar and log-polar, which differ only in how the columns are spaced. */
#include "core/engine/validity.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/ring-center.h"
#include "core/ops/geometry/polar-mapping.h"
#include "kernels/geometry/kernels.h"

static bool is_forward(const void *params);

#define PARAMS(P)                                                                                  \
    SL_CENTER_PARAM(P, N_("The point to unwrap about, or rings to find it; auto is where an "      \
                          "earlier step found rings, or else the middle"))                         \
    P(REAL, radius, "radius", .label = N_("Radius"), .initial = "auto", .allows_auto = true,       \
      .min = 1.5, .max = 1e7, .slider_min = 2, .slider_max = 1024, .is_length = true,              \
      .help = N_("The distance at the right edge; auto is half the diagonal"))                     \
    P(INTEGER, angles, "angles", .label = N_("Angles"), .initial = "360", .min = 1,                \
      .max = SL_MAX_SIDE, .slider_min = 90, .slider_max = 4096, .is_logarithmic = true,            \
      .applies = is_forward, .help = N_("The number of rows, over a whole turn"))                  \
    P(INTEGER, radii, "radii", .label = N_("Radii"), .initial = "auto", .allows_auto = true,       \
      .min = 1, .max = SL_MAX_SIDE, .slider_min = 64, .slider_max = 4096, .is_logarithmic = true,  \
      .applies = is_forward, .help = N_("The number of columns; auto is the radius"))              \
    P(BOOLEAN, inverse, "inverse", .label = N_("Inverse"), .initial = "false",                     \
      .help = N_("Wraps an unwrapped image back into a disc"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    SlPolar job;
    bool has_rings; /* they gave the centre */
} Setup;

extern const SlOp sl_op_log_polar;

static bool is_forward(const void *params)
{
    return !((const Params *)params)->inverse;
}

static double given_or(double given, double fallback)
{
    return isnan(given) ? fallback : given;
}

static void prepare_forward(SlNode *node, SlPoint center, SlPolar *job)
{
    const Params *params = node->params;
    SlImageInfo input = node->info;
    job->width = (int)input.shape.x;
    job->height = (int)input.shape.y;
    job->center_x = given_or(center.x, (job->width - 1) / 2.0);
    job->center_y = given_or(center.y, (job->height - 1) / 2.0);
    job->radius = given_or(params->radius, hypot(job->width / 2.0, job->height / 2.0));
    job->angles = (int)params->angles;
    job->radii = params->radii == SL_AUTO_INTEGER ? (int)ceil(job->radius) : (int)params->radii;
    sl_node_set_grid(node, job->radii, job->angles);
    node->info.polar = (SlPolarOrigin){job->width,    job->height, job->center_x,
                                       job->center_y, job->radius, input.pixel_size};
}

static void prepare_inverse(SlNode *node, SlPolar *job)
{
    const Params *params = node->params;
    SlPolarOrigin origin = node->info.polar;
    job->radii = (int)node->info.shape.x;
    job->angles = (int)node->info.shape.y;
    job->radius = given_or(params->radius, origin.width > 0 ? origin.radius : job->radii);
    if (origin.width == 0) {
        origin.width = origin.height = 2 * (int64_t)ceil(job->radius);
        origin.center_x = origin.center_y = (double)(origin.width - 1) / 2;
    }
    job->width = (int)origin.width;
    job->height = (int)origin.height;
    SlPoint center =
        isnan(params->center.x) ? (SlPoint){origin.center_x, origin.center_y} : params->center;
    job->center_x = center.x;
    job->center_y = center.y;
    sl_node_set_grid(node, job->width, job->height);
    node->info.pixel_size = origin.pixel_size;
}

static bool prepare(SlNode *node, GError **error)
{
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    SlPolar *job = &setup->job;
    node->prepared = setup;
    *job = (SlPolar){.planes = node->info.shape.c,
                     .is_logarithmic = node->op == &sl_op_log_polar,
                     .low = -INFINITY,
                     .high = INFINITY};
    node->fills_in = true;
    if (node->leader) {
        *job = *(const SlPolar *)node->leader->prepared;
        job->planes = node->info.shape.c;
        sl_node_set_grid(node, node->leader->info.shape.x, node->leader->info.shape.y);
    } else if (is_forward(node->params)) {
        SlRingGeometry rings;
        if (!sl_node_resolve_center(node, &rings, &setup->has_rings, error))
            return false;
        prepare_forward(node, rings.center, job);
    } else {
        prepare_inverse(node, job);
    }
    if (job->is_logarithmic && job->radius <= 1)
        return sl_fail(error, SL_ERROR_DATA, _("radius: it must be above 1 pixel"));
    return true;
}

static const SlNode *follow(const SlNode *leader, const SlNode *image, GError **error)
{
    Params params = *(const Params *)leader->params;
    const SlPolar *job = &((const Setup *)leader->prepared)->job;
    params.center =
        (SlPoint){job->center_x, job->center_y}; /* for the key, since it may be found */
    return sl_follow_with(leader, &params, image, error);
}

static bool is_within(const SlPolar *job, double x, double y, double margin)
{
    return x > -margin && y > -margin && x < job->width - 1 + margin &&
           y < job->height - 1 + margin;
}

/* scikit-image clips to the input's range, widened to 0 if a sample lies wholly outside. So it
 * matters only when some samples blend with the outside and none lies in it. */
static bool needs_clipping(const SlPolar *job)
{
    double inner = sl_polar_distance(job, 0), outer = sl_polar_distance(job, job->radii - 1);
    if (is_within(job, job->center_x - outer, job->center_y - outer, 0) &&
        is_within(job, job->center_x + outer, job->center_y + outer, 0))
        return false;
    for (int row = 0; row < job->angles; row++) {
        SlDirection ray = sl_polar_direction(job, row);
        if (!is_within(job, job->center_x + outer * ray.cosine, job->center_y + outer * ray.sine,
                       1) ||
            !is_within(job, job->center_x + inner * ray.cosine, job->center_y + inner * ray.sine,
                       1))
            return false;
    }
    return true;
}

static SlStatus record_geometry(SlRun *run, const SlPolar *job)
{
    sl_findings_add_hint(
        run->findings,
        (SlHint){"center", {job->center_x, job->center_y}, 0, MAX(job->width, job->height) - 1});
    if (((const Setup *)run->prepared)->has_rings)
        sl_run_report_center(run, (SlPoint){job->center_x, job->center_y});
    if (!is_forward(run->params)) {
        sl_run_hint(run, "radius", job->radius, 0, 0);
        return SL_OK;
    }
    sl_run_hint(run, "radius", job->radius, 2, MAX(hypot(job->width, job->height), 4));
    sl_run_hint(run, "radii", job->radii, 0, 0);
    return sl_findings_add_overlay(
        run->findings,
        (SlOverlay){SL_OVERLAY_CIRCLE, true, -1, job->center_x, job->center_y, job->radius, 0});
}

static SlStatus run_polar(SlRun *run)
{
    SlPolar job = *(const SlPolar *)run->prepared;
    SL_TRY(record_geometry(run, &job));
    int64_t slices = run->region.output.z.count;
    job.source = run->input;
    job.result = run->output;
    if (!is_forward(run->params) || run->node->input->is_valid_region || !needs_clipping(&job)) {
        job.planes *= slices;
        return is_forward(run->params) ? SL_KERNEL(run, warp_polar, &job)
                                       : SL_KERNEL(run, unwarp_polar, &job);
    }
    int64_t samples = job.planes * job.width * job.height;
    for (int64_t z = 0; z < slices; z++) {
        SlRange range;
        SL_TRY(sl_run_find_range(run, job.source, samples, &range));
        job.low = range.min;
        job.high = range.max;
        SL_TRY(SL_KERNEL(run, warp_polar, &job));
        job.source += samples;
        job.result += job.planes * job.radii * job.angles;
    }
    return SL_OK;
}

static SlMapping *new_mapping(const SlNode *node, G_GNUC_UNUSED const SlFindings *findings)
{
    return sl_polar_mapping_new(node->prepared, !is_forward(node->params));
}

const SlOp sl_op_polar = {
    .id = "polar",
    .version = 1,
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Polar"),
    .summary = N_("Unwraps about a centre, so that rings become columns"),
    .keywords = SL_KEYWORDS({N_("polar transform, warp_polar, unwrap, polar coordinates"), NULL},
                            {N_("inverse polar transform, polar to Cartesian"), "inverse=true"}),
    .help = N_("Equals skimage.transform.warp_polar. Row i lies at 360 i / angles degrees, "
               "clockwise on screen from x, and column j at the distance radius j / radii. "
               "Sampling is bilinear, with zeros outside the image.\n\n"
               "After a forward step, the inverse returns to that step's picture, centre and "
               "radius. On any other image it makes a square that holds the disc."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_SPREADS,
    .tolerance = {.error = 1e-4},
    .hooks.mapping = new_mapping,
    .prepare = prepare,
    .region = sl_region_planes,
    .follow = follow,
    .run = run_polar,
};

const SlOp sl_op_log_polar = {
    .id = "log-polar",
    .version = 1,
    .family = SL_FAMILY_GEOMETRY,
    .title = N_("Log-polar"),
    .summary = N_("Unwraps so that rotation and scaling become shifts"),
    .keywords = SL_KEYWORDS({N_("log-polar transform, logarithmic polar coordinates"), NULL}),
    .help = N_("As polar, but column j lies at the distance radius^(j / radii). A shift of d "
               "columns is a scale of radius^(d / radii). Equals skimage.transform.warp_polar "
               "with scaling='log'."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_SPREADS,
    .tolerance = {.error = 1e-4},
    .hooks.mapping = new_mapping,
    .prepare = prepare,
    .region = sl_region_planes,
    .follow = follow,
    .run = run_polar,
};
