#include "core/ops/tomography/ramp.h"
#include "core/ops/tomography/scan.h"
#include "core/ops/tomography/sinogram-mapping.h"
#include "kernels/tomography/detector-window.h"
#include "kernels/tomography/kernels.h"

/* Filtered together, which bounds the scratch memory. */
#define BATCH_SLICES 8

enum {
    PADDING_EDGE,
    PADDING_ZERO
};

#define PARAMS(P)                                                                                  \
    SL_CENTER_PARAM(P)                                                                             \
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
    SL_WIDTH_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    SlScan *scan = sl_scan_prepare(node, params->angles, params->center, params->width, error);
    if (!scan)
        return false;
    if (!params->circle)
        node->info.disc_radius = 0;
    scan->projector = params->method;
    return sl_projector_resolve(&scan->projector, "method", &scan->angles, 1, scan->size, error);
}

/* Then a ray is measured twice near the axis, and once further out. */
static bool is_offset_scan(const SlScan *scan)
{
    return scan->size > scan->bins && scan->angles.full_turn.is_closed;
}

/* W(s) + W(-s) = 1 about the axis. It is smooth, since the ramp would turn a kink into a ring. */
static float overlap_weight(const SlScan *scan, double center, int bin)
{
    double to_right_edge = scan->bins - 1 - center;
    double overlap = fmax(fmin(center, to_right_edge), 0.5);
    double outwards = (bin - center) * (center < to_right_edge ? 1 : -1);
    double share = CLAMP((1 + outwards / overlap) / 2, 0, 1);
    return (float)(share * share * share * (10 - share * (15 - 6 * share)));
}

/* Fills in all of the job but its sinograms' data. */
static SlStatus design_filter(SlRun *run, SlBuffer *tables, SlSinogramFilter *job)
{
    const Params *params = run->params;
    const SlScan *scan = run->prepared;
    int bins = scan->bins, rows = scan->angles.count;
    double center = sl_scan_center(run);
    int reach = (int)ceil(scan->size / (params->circle ? 2 : G_SQRT2)) + SL_WINDOW_MARGIN + 2;
    bool is_padded = params->padding == PADDING_EDGE && params->filter != SL_RAMP_NONE;
    *job = (SlSinogramFilter){
        .result = {NULL, 2 * reach, rows, 2 * (int64_t)reach},
        .first_bin = (int)floor(center) - reach + 1,
        /* Twice the longest way from a padded bin to a result, whatever the centre. */
        .length = sl_fft_length(MAX(2 * (bins + scan->size), 128)),
        .margin = is_padded ? bins / 2 : 0,
    };

    int gains = job->length / 2 + 1;
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, gains + rows + bins));
    SL_TRY(sl_ramp_response(sl_run_host(run), params->filter, job->length, values));
    bool is_offset = is_offset_scan(scan);
    for (int row = 0; row < rows; row++)
        values[gains + row] = (float)(is_offset ? 2 * SL_PI * scan->angles.full_turn.shares[row]
                                                : SL_PI * scan->angles.half_turn.shares[row]);
    for (int bin = 0; bin < bins; bin++)
        values[gains + rows + bin] = is_offset ? overlap_weight(scan, center, bin) : 1;
    SL_TRY(sl_buffer_upload(tables, run->device, values, gains + rows + bins, sizeof(float)));
    job->response = tables->data;
    job->row_weights = job->response + gains;
    job->column_weights = job->row_weights + rows;
    return SL_OK;
}

/* Makes the slices of one channel; `job` is complete but for its data. */
static SlStatus reconstruct_channel(SlRun *run, int64_t channel, SlSinogramFilter filter,
                                    SlProjection job)
{
    const SlScan *scan = run->prepared;
    int64_t slices = run->region.output.z.count;
    for (int64_t first = 0; first < slices; first += BATCH_SLICES) {
        job.slices = (int)MIN(BATCH_SLICES, slices - first);
        for (int i = 0; i < job.slices; i++) {
            filter.source = sl_scan_sinogram(run, first + i, channel);
            filter.result.data = job.sinogram.data + i * job.sinogram_slice_stride;
            SL_TRY(SL_KERNEL(run, filter_sinogram, &filter));
        }
        job.image = (float *)run->output + first * job.image_slice_stride +
                    channel * job.width * job.height;
        SL_TRY(sl_backproject(run, scan->projector, &job));
        SL_TRY(sl_run_progress(run, (double)(channel * slices + first + job.slices) /
                                        (double)(run->node->info.shape.c * slices)));
    }
    return SL_OK;
}

static SlStatus run_reconstruct(SlRun *run)
{
    const SlScan *scan = run->prepared;
    const SlImageInfo *info = &run->node->info;
    SlRange range;
    SL_TRY(sl_run_find_range(
        run, run->input, sl_box_samples(run->region.input, run->node->input->info.shape), &range));
    if (range.not_finite > 0)
        sl_findings_add_note(run->findings, _("values that are not finite were taken as 0"));

    SL_SCRATCH tables = {0};
    SL_SCRATCH directions = {0};
    SL_SCRATCH filtered = {0};
    SlSinogramFilter filter;
    SL_TRY(design_filter(run, &tables, &filter));
    SL_TRY(sl_buffer_upload(&directions, run->device, scan->angles.directions, scan->angles.count,
                            sizeof(SlDirection)));
    int64_t samples = filter.result.rows * filter.result.stride;
    SL_TRY(sl_buffer_allocate(&filtered, run->device,
                              MIN(run->region.output.z.count, BATCH_SLICES) * samples,
                              sizeof(float)));
    filter.result.data = filtered.data;
    SlProjection job = {
        .width = scan->size,
        .height = scan->size,
        .disc_radius = (int)info->disc_radius,
        .sinogram = filter.result,
        .directions = directions.data,
        .host_directions = scan->angles.directions,
        .center = sl_scan_center(run) - filter.first_bin,
        .scale = (float)(1 / scan->path_length),
        .image_slice_stride = info->shape.c * scan->size * scan->size,
        .sinogram_slice_stride = samples,
    };
    for (int64_t channel = 0; channel < info->shape.c; channel++)
        SL_TRY(reconstruct_channel(run, channel, filter, job));
    return SL_OK;
}

const SlOp sl_op_reconstruct = {
    .id = "reconstruct",
    .version = 1,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Reconstruct"),
    .summary = N_("Makes slices from projections by filtered back-projection"),
    .keywords = SL_KEYWORDS(
        {N_("FBP, filtered back-projection, recon, reconstruction, iradon, inverse Radon "
            "transform, CT, find center, find centre, center of rotation, centre of rotation"),
         NULL},
        {N_("gridrec, gridding"), "method=gridding"},
        {N_("lprec, log-polar reconstruction"), "method=log-polar"},
        {N_("Ram-Lak, ramp filter"), "filter=ramp"},
        {N_("Shepp-Logan filter"), "filter=shepp-logan"},
        {N_("unfiltered back-projection"), "filter=none"}),
    .help = N_("A plane is read as a sinogram (angle, detector) and a stack as projections (angle, "
               "row, detector). Each row gives a square slice with the axis in its middle, "
               "oriented as by skimage.transform.iradon. Values are per pixel, or per centimetre "
               "once the pixel size is known.\n\n"
               "Each angle is weighted by the gaps beside it, so the angles may be uneven, "
               "repeated or in any order. The value center is the axis that was used."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_REPLACED,
    .preview = SL_PREVIEW_SCAN,
    .expects = SL_KIND_PROJECTIONS,
    .tolerance = {.error = 1e-4},
    .hooks.mapping = sl_reconstruction_mapping,
    .prepare = prepare,
    .region = sl_scan_region,
    .fit = sl_scan_fit,
    .run = run_reconstruct,
};
