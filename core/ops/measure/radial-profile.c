#include "core/ops/common/mask.h"
#include "core/ops/common/planes.h"
#include "kernels/geometry/kernels.h"

#define PARAMS(P)                                                                                  \
    P(POINT, center, "center", .label = N_("Centre"), .initial = "auto", .allows_auto = true,      \
      .min = -1e7, .max = 1e7, .slider_min = 0, .slider_max = 1024, .is_length = true,             \
      .help = N_("Of the rings; auto is the middle, or a spectrum's frequency 0"))                 \
    SL_MASK_PARAM(P, N_("Only the pixels inside are counted"))                                     \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    SlRingSums job;
    double pixel_size; /* 0 unless it is known, and the same along both axes */
} Setup;

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    SlRingSums *job = &setup->job;
    job->width = (int)node->info.shape.x;
    job->height = (int)node->info.shape.y;
    SlPoint center = params->center, last = {job->width - 1, job->height - 1};
    if (isnan(center.x))
        center = node->info.is_spectrum ? (SlPoint){ceil(last.x / 2), ceil(last.y / 2)}
                                        : (SlPoint){last.x / 2, last.y / 2};
    job->center_x = center.x;
    job->center_y = center.y;
    job->first_ring =
        (int)hypot(center.x - CLAMP(center.x, 0, last.x), center.y - CLAMP(center.y, 0, last.y));
    double farthest = hypot(fmax(center.x, last.x - center.x), fmax(center.y, last.y - center.y));
    job->rings = (int)farthest + 2 - job->first_ring;
    SlPixelSize size = node->info.pixel_size;
    setup->pixel_size = size.x == size.y ? size.x : 0;
    return sl_node_open_mask(node, params->mask, error);
}

static SlStatus record_rings(SlRun *run, int64_t z, const SlRingSums *job)
{
    double pixel_size = ((const Setup *)run->prepared)->pixel_size;
    for (ptrdiff_t i = 0; i < job->rings; i++) {
        double radius = (double)(job->first_ring + i), count = job->sums[2 * i + 1];
        if (count > 0)
            SL_TRY(sl_run_add_row(
                run, z, (double[]){radius, job->sums[2 * i] / count, count, radius * pixel_size},
                pixel_size > 0 ? 4 : 3));
    }
    return SL_OK;
}

static SlStatus run_radial_profile(SlRun *run)
{
    const Setup *setup = run->prepared;
    const SlImageInfo *info = &run->node->info;
    SlSpan slices = run->region.output.z;
    int64_t samples = info->shape.c * sl_plane_pixels(info->shape), mask_stride;
    SlRingSums job = setup->job;
    g_autofree double *sums = NULL;
    SL_TRY(SL_ALLOCATE(sums, 2 * (int64_t)job.rings));
    job.sums = sums;
    SL_BLOCK mask = {0};
    SL_SCRATCH gray = {0};
    SL_TRY(sl_fetch_mask(run, run->region.input, &mask, &mask_stride));
    const SlColumn columns[] = {
        {"radius", SL_CELL_INTEGER, SL_UNIT_PIXELS, .plot = SL_PLOT_X},
        {"mean", .unit = SL_UNIT_VALUE, .plot = SL_PLOT_Y},
        {"count", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
        {setup->pixel_size > 0 ? "radius_um" : NULL, .unit = SL_UNIT_UM},
    };
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    for (int64_t i = 0; i < slices.count; i++) {
        SL_TRY(sl_gray_plane(run, info, run->input + i * samples, &gray, &job.source));
        job.mask = mask.data ? (const float *)mask.data + i * mask_stride : NULL;
        SL_TRY(SL_KERNEL(run, ring_sums, &job));
        SL_TRY(record_rings(run, slices.start + i, &job));
        SL_TRY(sl_findings_add_overlay(run->findings,
                                       (SlOverlay){SL_OVERLAY_POINT, false, slices.start + i,
                                                   job.center_x, job.center_y, 0, 0}));
    }
    sl_findings_add_hint(
        run->findings,
        (SlHint){"center", {job.center_x, job.center_y}, 0, MAX(job.width, job.height) - 1});
    return SL_OK;
}

const SlOp sl_op_radial_profile = {
    .id = "radial-profile",
    .version = 2,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_MEASURE,
    .title = N_("Radial profile"),
    .summary = N_("Averages over rings about a centre"),
    .keywords = SL_KEYWORDS({N_("azimuthal integration, azimuthal average, radial average"), NULL}),
    .help = N_("The image passes through unchanged. The table radius,mean,count has a row for each "
               "whole radius: the finite pixels whose distance rounds to it. Empty rings are left "
               "out. With square pixels of known size, the column radius_um follows. A colour "
               "image is taken by its luminance, and other channels by their mean."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .nan_rule = SL_NAN_LEFT_OUT,
    .tolerance = {.error = 1e-6},
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_radial_profile,
};
