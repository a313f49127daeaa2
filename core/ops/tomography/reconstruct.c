#include "core/ops/tomography/fdk.h"
#include "core/ops/tomography/gaps.h"
#include "core/ops/tomography/scan.h"
#include "core/ops/tomography/sinogram-mapping.h"

/* Between two reports of progress. */
#define SLICES_AT_ONCE 16

enum {
    PADDING_EDGE,
    PADDING_ZERO
};

#define PARAMS(P)                                                                                  \
    SL_AXIS_PARAMS(P)                                                                              \
    P(CHOICE, filter, "filter", .label = N_("Filter"), .initial = "ramp",                          \
      .choices = SL_RAMP_NAMES, .skips_fit = true,                                                 \
      .help = N_("From the sharpest to the smoothest; none is plain back-projection"))             \
    SL_ANGLES_PARAM(P)                                                                             \
    P(CHOICE, method, "method", .label = N_("Method"), .initial = "auto",                          \
      .choices = SL_PROJECTOR_NAMES, .is_advanced = true, .skips_fit = true,                       \
      .help = SL_PROJECTOR_HELP)                                                                   \
    P(CHOICE, padding, "padding", .label = N_("Padding"), .initial = "edge",                       \
      .choices = SL_CHOICES("edge", "zero"), .is_advanced = true, .skips_fit = true,               \
      .help = N_("Beyond the detector; edge avoids a bright rim when the sample is wider than "    \
                 "the view"))                                                                      \
    P(BOOLEAN, circle, "circle", .label = N_("Circular mask"), .initial = "true",                  \
      .is_advanced = true, .skips_fit = true,                                                      \
      .help = N_("Sets the corners, which only some angles see, to 0"))                            \
    SL_ADVANCED_SCAN_PARAMS(P)
SL_DECLARE_PARAMS(PARAMS);

static SlFbpOptions options_of(const SlNode *node)
{
    const Params *params = node->params;
    return (SlFbpOptions){params->filter, params->padding == PADDING_EDGE,
                          .scale = 1 / ((const SlScan *)node->prepared)->geometry.path_length};
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlScanSettings settings = SL_SCAN_SETTINGS(params);
    settings.takes_any_pose = true;
    SlScan *scan = sl_scan_prepare(node, settings, error);
    if (!scan)
        return false;
    if (!params->circle) {
        node->info.disc_radius = scan->geometry.radius = 0;
        node->slice_radii = NULL;
    }
    if (!sl_geometry_is_planar(&scan->geometry))
        sl_fdk_prepare(node, &scan->geometry, options_of(node));
    scan->method = params->method;
    return sl_projector_resolve(&scan->method, "method", &scan->geometry, 1, error);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const SlScanGeometry *geometry = &((const SlScan *)node->prepared)->geometry;
    return sl_scan_region(
        node, wanted, sl_geometry_is_planar(geometry) ? wanted.z : sl_fdk_rows(geometry, wanted.z));
}

static SlStatus run_reconstruct(SlRun *run)
{
    const SlScan *scan = run->prepared;
    if (!sl_geometry_is_planar(&scan->geometry))
        return sl_fdk_run(run, &scan->geometry);
    SlShape input = run->node->input->info.shape;
    SL_SCRATCH filled = {0};
    SL_TRY(sl_fill_gaps(run, &run->input, sl_box_samples(run->region.input, input) / input.x,
                        (int)input.x, &filled));
    g_auto(SlProjector) projector = {0};
    SL_TRY(sl_projector_init(&projector, run->device, scan->method, &scan->geometry));
    SlFbpOptions options = options_of(run->node);
    SlShape shape = run->node->info.shape;
    int64_t slices = run->region.output.z.count, pixels = shape.x * shape.y;
    for (int64_t first = 0; first < slices; first += SLICES_AT_ONCE) {
        int64_t count = MIN(SLICES_AT_ONCE, slices - first);
        for (int64_t channel = 0; channel < shape.c; channel++)
            SL_TRY(sl_fbp(run, &projector, options, sl_scan_sinogram(run, first, channel), count,
                          (float *)run->output + (first * shape.c + channel) * pixels,
                          shape.c * pixels));
        SL_TRY(sl_run_progress(run, (double)(first + count) / (double)slices));
    }
    return SL_OK;
}

const SlOp sl_op_reconstruct = {
    .id = "reconstruct",
    .version = 2,
    .version_1_settings = "roll=0",
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Reconstruct"),
    .summary = N_("Makes slices from projections by filtered back-projection"),
    .keywords = SL_KEYWORDS(
        {N_("FBP, filtered back-projection, recon, reconstruction, iradon, inverse Radon "
            "transform, CT, find center, find centre, center of rotation, centre of rotation"),
         NULL},
        {N_("FDK, Feldkamp, cone beam, fan beam, CBCT, lab CT, micro-CT, laminography"), NULL},
        {N_("gridrec, gridding"), "method=gridding"},
        {N_("lprec, log-polar reconstruction"), "method=log-polar"},
        {N_("Ram-Lak, ramp filter"), "filter=ramp"},
        {N_("Shepp-Logan filter"), "filter=shepp-logan"},
        {N_("unfiltered back-projection"), "filter=none"}),
    .help =
        N_("A plane is read as a sinogram (angle, detector) and a stack as projections (angle, "
           "row, detector). Each row gives a square slice with the axis in its middle, "
           "oriented as by skimage.transform.iradon. Values are per pixel, or per centimetre "
           "once the pixel size is known.\n\n"
           "Each angle is weighted by the gaps beside it, so the angles may be uneven, "
           "repeated or in any order. The values center and roll give the axis that was used.\n\n"
           "With source-axis and source-detector, or a tilt, the method is FDK. The pixel size is "
           "then the detector's, and a voxel is smaller by the magnification. What leaves the "
           "detector at some angle is outside the valid region."),
    SL_OP_PARAMS,
    SL_RECONSTRUCTION,
    .inputs = {{"filtered", sl_input_aligned}},
    .tolerance = {.error = 1e-4},
    .hooks.mapping = sl_reconstruction_mapping,
    .prepare = prepare,
    .region = region,
    .run = run_reconstruct,
};
