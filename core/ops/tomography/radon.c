#include "core/ops/common/planes.h"
#include "core/ops/tomography/projector.h"
#include "core/ops/tomography/sinogram-mapping.h"

#define USUAL_COUNT 180

#define PARAMS(P)                                                                                  \
    P(INTEGER, count, "count", .label = N_("Projections"), .initial = "auto", .allows_auto = true, \
      .min = 1, .max = 100000, .slider_min = 2, .slider_max = 1800, .is_logarithmic = true,        \
      .help = N_("The number of angles; auto is 180, or as many as their file has"))               \
    SL_ANGLES_PARAM(P)                                                                             \
    P(CHOICE, projector, "projector", .label = N_("Projector"), .initial = "direct",               \
      .choices = SL_PROJECTOR_NAMES, .is_advanced = true, .help = SL_PROJECTOR_HELP)
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    SlAngles angles;
    SlProjectorMethod projector;
} Setup;

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlImageInfo input = node->info;
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    int64_t count = params->count;
    if (count == SL_AUTO_INTEGER)
        count = sl_angles_role(params->angles) == SL_TEXT_FILE ? 0 : USUAL_COUNT;
    setup->projector = params->projector;
    if (!sl_angles_resolve(node, params->angles, NULL, count, &setup->angles, error) ||
        !sl_projector_resolve(&setup->projector, "projector", &setup->angles, 1, input.shape.x,
                              error))
        return false;

    bool is_volume = input.shape.z > 1;
    sl_node_set_grid(node, input.shape.x, is_volume ? input.shape.z : setup->angles.count);
    sl_node_forget_range(node);
    node->info.shape.z = is_volume ? setup->angles.count : 1;
    node->info.kind = is_volume ? SL_KIND_PROJECTIONS : SL_KIND_SINOGRAM;
    node->info.angles = setup->angles.degrees;
    SlPixelSize size = input.pixel_size;
    node->info.pixel_size = (SlPixelSize){size.x, is_volume && size.z > 0 ? size.z : size.x, 0};
    return true;
}

/* A volume's slices become the rows of its projections. */
static SlRegion region(const SlNode *node, SlBox wanted)
{
    SlShape volume = node->input->info.shape;
    if (volume.z == 1)
        return sl_region_planes(node, wanted);
    SlBox output = {wanted.t, {0, node->info.shape.z}, wanted.y};
    return (SlRegion){{wanted.t, wanted.y, {0, volume.y}}, output, output};
}

static SlStatus run_radon(SlRun *run)
{
    const Setup *setup = run->prepared;
    SlShape shape = run->node->input->info.shape;
    SlRange range;
    SL_TRY(sl_run_find_range(run, run->input, sl_box_samples(run->region.input, shape), &range));
    SlProjectorMethod projector = setup->projector;
    if (range.not_finite > 0 && projector != SL_METHOD_DIRECT) {
        sl_findings_add_note(run->findings,
                             _("values are not finite, so the direct projector was used"));
        projector = SL_METHOD_DIRECT;
    }
    sl_angles_describe(&setup->angles, run);
    sl_run_hint(run, "count", setup->angles.count, 0, 0);

    SL_SCRATCH directions = {0};
    SL_TRY(sl_buffer_upload(&directions, run->device, setup->angles.directions, setup->angles.count,
                            sizeof(SlDirection)));
    int64_t plane = run->region.output.y.count * shape.x;
    SlProjection job = {
        .width = (int)shape.x,
        .height = (int)shape.y,
        .sinogram = {NULL, (int)shape.x, setup->angles.count,
                     shape.z > 1 ? shape.c * plane : shape.x},
        .directions = directions.data,
        .host_directions = setup->angles.directions,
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
    .help = N_("Gives the line integrals through each slice, on a detector as wide as the image "
               "with the axis in its middle: a sinogram (angle, detector) for a plane, and "
               "projections (angle, row, detector) for a volume. Paths count in pixels, or in "
               "centimetres once the pixel size is known, so reconstruct returns the same values. "
               "Corners that pass outside the detector are lost at those angles."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_SPREADS,
    .preview = SL_PREVIEW_IMAGE,
    .tolerance = {.error = 1e-4},
    .hooks.mapping = sl_projection_mapping,
    .prepare = prepare,
    .region = region,
    .run = run_radon,
};
