#include "core/ops/common/planes.h"
#include "core/ops/tomography/scan.h"
#include "core/ops/tomography/sinogram-mapping.h"
#include "kernels/tomography/kernels.h"

#define USUAL_COUNT 180

#define PARAMS(P)                                                                                  \
    P(INTEGER, count, "count", .label = N_("Projections"), .initial = "auto", .allows_auto = true, \
      .min = 1, .max = 100000, .slider_min = 2, .slider_max = 1800, .is_logarithmic = true,        \
      .help = N_("The number of angles; auto is 180, or as many as their file has"))               \
    SL_ANGLES_PARAM(P)                                                                             \
    P(CHOICE, projector, "projector", .label = N_("Projector"), .initial = "direct",               \
      .choices = SL_PROJECTOR_NAMES, .is_advanced = true, .help = SL_PROJECTOR_HELP)               \
    P(REAL, roll, "roll", .label = N_("Roll"), .unit = "°", .initial = "0", .min = -45, .max = 45, \
      .slider_min = -3, .slider_max = 3, .is_advanced = true,                                      \
      .help = N_("How far the axis leans to the right towards the detector's top"))                \
    SL_BEAM_PARAMS(P)
SL_DECLARE_PARAMS(PARAMS);

/* Whether each slice gives one row of the projections. */
static bool is_by_slices(const SlScanGeometry *geometry)
{
    return sl_geometry_is_planar(geometry) && geometry->roll == 0;
}

static bool place_beam(SlNode *node, SlScan *scan, SlPixelSize *pitch, GError **error)
{
    const Params *params = node->params;
    SlScanGeometry *geometry = &scan->geometry;
    const SlImageInfo *input = &node->input->info;
    SlShape shape = input->shape;
    SlPixelSize size = input->pixel_size;
    *geometry = (SlScanGeometry){.bins = (int)shape.x,
                                 .rows = (int)shape.z,
                                 .center = (double)(shape.x - 1) / 2,
                                 .roll = shape.z > 1 ? params->roll : 0,
                                 .size = (int)shape.x};
    if (!sl_beam_resolve(&scan->beam, SL_BEAM_SETTINGS(params), geometry->rows, error))
        return false;
    double scale = sl_beam_scale(&scan->beam);
    *pitch =
        (SlPixelSize){size.x / scale, (shape.z > 1 && size.z > 0 ? size.z : size.x) / scale, 0};
    if (!sl_beam_apply(&scan->beam, *pitch, geometry, error) || !sl_beam_check_fan(geometry, error))
        return false;
    return hypot((double)shape.x, (double)shape.y) / 2 <= sl_geometry_max_radius(geometry) ||
           sl_fail(error, SL_ERROR_DATA,
                   _("source-axis: the source would touch the image's corners"));
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    SlScan *scan = sl_node_allocate(node, 1, sizeof *scan);
    SlAngles *angles = &scan->geometry.angles;
    node->prepared = scan;
    SlPixelSize pitch;
    if (!place_beam(node, scan, &pitch, error))
        return false;
    int64_t count = params->count;
    if (count == SL_AUTO_INTEGER)
        count = sl_angles_role(params->angles) == SL_TEXT_FILE ? 0 : USUAL_COUNT;
    bool needs_turn = !sl_geometry_is_planar(&scan->geometry) && sl_angles_are_auto(params->angles);
    scan->method = params->projector;
    if (!sl_angles_resolve(node, needs_turn ? "0:360" : params->angles, NULL, count, angles,
                           error) ||
        (params->direction == SL_DIRECTION_REVERSED && !sl_angles_reverse(node, angles, error)) ||
        !sl_projector_resolve(&scan->method, "projector", &scan->geometry, 1, error))
        return false;
    angles->origin = needs_turn ? _("assumed") : angles->origin;

    bool is_volume = shape.z > 1;
    sl_node_set_grid(node, shape.x, is_volume ? shape.z : angles->count);
    sl_node_forget_range(node);
    node->info.shape.z = is_volume ? angles->count : 1;
    node->info.kind = is_volume ? SL_KIND_PROJECTIONS : SL_KIND_SINOGRAM;
    node->info.angles = angles->degrees;
    node->info.pixel_size = pitch;
    node->info.beam = scan->beam;
    return true;
}

/* A volume's slices become the rows of its projections, unless the rays cross them. */
static SlRegion region(const SlNode *node, SlBox wanted)
{
    SlShape volume = node->input->info.shape;
    if (volume.z == 1)
        return sl_region_planes(node, wanted);
    if (!is_by_slices(&((const SlScan *)node->prepared)->geometry)) {
        SlBox views = {wanted.t, wanted.z, {0, volume.z}};
        return (SlRegion){sl_box_whole(volume, wanted.t), views, views};
    }
    SlBox output = {wanted.t, {0, node->info.shape.z}, wanted.y};
    return (SlRegion){{wanted.t, wanted.y, {0, volume.y}}, output, output};
}

static SlStatus project_across_slices(SlRun *run)
{
    const SlScanGeometry *geometry = &((const SlScan *)run->prepared)->geometry;
    SlShape shape = run->node->input->info.shape;
    SlSpan views = shape.z > 1 ? run->region.output.z : run->region.output.y;
    g_autofree SlConeView *poses = NULL;
    SL_TRY(SL_ALLOCATE(poses, views.count));
    for (int64_t i = 0; i < views.count; i++)
        poses[i] = sl_geometry_view(geometry, (int)(views.start + i), 0);
    SL_SCRATCH uploaded = {0};
    SL_TRY(sl_buffer_upload(&uploaded, run->device, poses, views.count, sizeof *poses));
    SlConePair job =
        sl_cone_pair(geometry, uploaded.data, (int)views.count, sl_path_length(run->node));
    int64_t plane = run->region.output.y.count * shape.x;
    job.height = (int)shape.y;
    job.slice_stride = shape.c * sl_plane_pixels(shape);
    job.view_stride = shape.z > 1 ? shape.c * plane : shape.x;
    for (int64_t channel = 0; channel < shape.c; channel++) {
        job.volume = (float *)run->input + channel * sl_plane_pixels(shape);
        job.views = (float *)run->output + channel * plane;
        SL_TRY(SL_KERNEL(run, project_cone, &job));
    }
    return SL_OK;
}

static SlStatus run_radon(SlRun *run)
{
    const SlScan *scan = run->prepared;
    const SlAngles *angles = &scan->geometry.angles;
    sl_angles_describe(angles, run);
    sl_run_hint(run, "count", angles->count, 0, 0);
    sl_beam_describe(run, &scan->beam, &scan->geometry, run->node->input->info.pixel_size.x);
    if (!is_by_slices(&scan->geometry))
        return project_across_slices(run);
    SlShape shape = run->node->input->info.shape;
    SlRange range;
    SL_TRY(sl_run_find_range(run, run->input, sl_box_samples(run->region.input, shape), &range));
    SlProjectorMethod projector = scan->method;
    if (range.not_finite > 0 && projector != SL_METHOD_DIRECT) {
        sl_findings_add_note(run->findings,
                             _("values are not finite, so the direct projector was used"));
        projector = SL_METHOD_DIRECT;
    }

    SL_SCRATCH directions = {0};
    SL_TRY(sl_buffer_upload(&directions, run->device, angles->directions, angles->count,
                            sizeof(SlDirection)));
    int64_t plane = run->region.output.y.count * shape.x;
    SlProjection job = {
        .width = (int)shape.x,
        .height = (int)shape.y,
        .sinogram = {NULL, (int)shape.x, angles->count, shape.z > 1 ? shape.c * plane : shape.x},
        .directions = directions.data,
        .host_directions = angles->directions,
        .center = (double)(shape.x - 1) / 2,
        .scale = (float)sl_path_length(run->node),
        .is_fine = true,
        .slices = (int)run->region.input.z.count,
        .image_slice_stride = shape.c * sl_plane_pixels(shape),
        .sinogram_slice_stride = shape.x,
    };
    for (int64_t channel = 0; channel < shape.c; channel++) {
        job.image = (float *)run->input + channel * sl_plane_pixels(shape);
        job.sinogram.data = (float *)run->output + channel * plane;
        SL_TRY(sl_project(run->device, projector, &job));
    }
    return SL_OK;
}

const SlOp sl_op_radon = {
    .id = "radon",
    .version = 1,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Radon transform"),
    .summary = N_("Projects a slice into a sinogram"),
    .keywords = SL_KEYWORDS({N_("forward projection, sinogram, simulate a scan"), NULL}),
    .help = N_(
        "Gives the line integrals through each slice, on a detector as wide as the image "
        "with the axis in its middle: a sinogram (angle, detector) for a plane, and "
        "projections (angle, row, detector) for a volume. Paths count in pixels, or in "
        "centimetres once the pixel size is known, so reconstruct returns the same values. "
        "Corners that pass outside the detector are lost at those angles.\n\n"
        "With source-axis and source-detector the beam diverges, and the angles are by default a "
        "full turn. The result keeps that geometry for reconstruct."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_SPREADS,
    .preview = SL_PREVIEW_IMAGE,
    .tolerance = {.error = 1e-4},
    .hooks.mapping = sl_projection_mapping,
    .prepare = prepare,
    .region = region,
    .run = run_radon,
};
