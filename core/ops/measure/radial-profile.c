#include "core/ops/common/mask.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/ring-center.h"
#include "core/ops/measure/strongest-ring.h"
#include "kernels/geometry/kernels.h"

/* h c, in keV Å. */
#define ENERGY_TIMES_WAVELENGTH 12.398419843

#define PARAMS(P)                                                                                  \
    SL_CENTER_PARAM(P, N_("Of the rings, or rings to find it; auto is where an earlier step "      \
                          "found them, or else the middle or a spectrum's frequency 0"))           \
    P(REAL, distance, "distance", .label = N_("Distance"), .unit = "mm", .initial = "auto",        \
      .allows_auto = true, .min = 1e-3, .max = 1e6, .slider_min = 10, .slider_max = 5000,          \
      .is_logarithmic = true,                                                                      \
      .help = N_(                                                                                  \
          "From the sample to the detector, along the beam; auto is the file's, if it has one"))   \
    P(REAL, wavelength, "wavelength", .label = N_("Wavelength"), .unit = "Å", .initial = "auto",   \
      .allows_auto = true, .min = 1e-4, .max = 1e5, .slider_min = 0.1, .slider_max = 3,            \
      .is_logarithmic = true, .help = N_("Of the beam; auto is the file's, if it has one"))        \
    SL_MASK_PARAM(P, N_("Only the pixels inside are counted"))                                     \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    SlRingSums job;
    bool has_rings;                          /* they gave the centre */
    double pixel_size, distance, wavelength; /* µm, µm and Å; each 0 if it is not known */
} Setup;

static bool prepare_beam(const SlNode *node, Setup *setup, GError **error)
{
    const Params *params = node->params;
    const SlImageInfo *info = &node->info;
    SlPixelSize size = info->pixel_size;
    setup->pixel_size = size.x == size.y || !info->is_spectrum ? size.x : 0;
    if (!isnan(params->distance) && !(setup->pixel_size > 0))
        return sl_fail(
            error, SL_ERROR_DATA,
            _("distance: angles need the pixel size; give it, as with --pixel-size 172um"));
    bool is_pattern =
        setup->pixel_size > 0 && info->kind == SL_KIND_INTENSITY && !info->is_spectrum;
    setup->distance =
        1000 * (isnan(params->distance) ? is_pattern * info->distance_mm : params->distance);
    if (!isnan(params->wavelength) && setup->distance == 0)
        return sl_fail(error, SL_ERROR_DATA,
                       _("wavelength: spacings also need the distance and the pixel size"));
    if (!isnan(params->wavelength))
        setup->wavelength = params->wavelength;
    else if (setup->distance > 0 && info->energy_kev > 0)
        setup->wavelength = ENERGY_TIMES_WAVELENGTH / info->energy_kev;
    return true;
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    Setup *setup = sl_node_allocate(node, 1, sizeof *setup);
    node->prepared = setup;
    SlRingGeometry rings;
    if (!prepare_beam(node, setup, error) || !sl_node_open_mask(node, params->mask, error) ||
        !sl_node_resolve_center(node, &rings, &setup->has_rings, error))
        return false;
    SlPoint center = rings.center,
            last = {(double)node->info.shape.x - 1, (double)node->info.shape.y - 1};
    if (isnan(center.x))
        center = node->info.is_spectrum ? (SlPoint){ceil(last.x / 2), ceil(last.y / 2)}
                                        : (SlPoint){last.x / 2, last.y / 2};
    double aspect = sl_pixel_aspect(&node->info);
    SlPoint far = {fmax(center.x, last.x - center.x), fmax(center.y, last.y - center.y)};
    double nearest = hypot(center.x - CLAMP(center.x, 0, last.x),
                           aspect * (center.y - CLAMP(center.y, 0, last.y)));
    double leaning = hypot(rings.lean_x, rings.lean_y) * hypot(far.x, far.y);
    double farthest = hypot(far.x, aspect * far.y) / (1 - leaning);
    if (farthest > 1e9)
        return sl_fail(error, SL_ERROR_DATA, _("the pixels are too far from square"));
    int first = (int)(nearest / (1 + leaning));
    setup->job = (SlRingSums){.width = (int)node->info.shape.x,
                              .height = (int)node->info.shape.y,
                              .center_x = center.x,
                              .center_y = center.y,
                              .first_ring = first,
                              .rings = (int)farthest + 2 - first,
                              .aspect = aspect,
                              .lean_x = rings.lean_x,
                              .lean_y = rings.lean_y};
    return true;
}

/* 2 theta, then with a wavelength q = 4 pi sin(theta) / wavelength and d = 2 pi / q. Returns their
 * number. */
static int find_scattering(const Setup *setup, double radius, double values[3])
{
    double angle = atan2(radius * setup->pixel_size, setup->distance);
    values[0] = angle * 180 / G_PI;
    values[1] = 4 * G_PI * sin(angle / 2) / setup->wavelength;
    values[2] = radius > 0 ? 2 * G_PI / values[1] : NAN;
    return setup->wavelength > 0 ? 3 : setup->distance > 0;
}

static void begin_table(SlRun *run)
{
    const Setup *setup = run->prepared;
    const SlColumn columns[] = {
        {"radius", SL_CELL_INTEGER, SL_UNIT_PIXELS,
         .plot = setup->distance > 0 ? SL_PLOT_NONE : SL_PLOT_X},
        {"mean", .unit = SL_UNIT_VALUE, .plot = SL_PLOT_Y},
        {"count", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
        {setup->pixel_size > 0 ? "radius_um" : NULL, .unit = SL_UNIT_UM},
    };
    const SlColumn scattering[] = {
        {setup->distance > 0 ? "two_theta" : NULL, .unit = SL_UNIT_DEGREES, .plot = SL_PLOT_X},
        {setup->wavelength > 0 ? "q" : NULL, .unit = SL_UNIT_PER_ANGSTROM},
        {setup->wavelength > 0 ? "d" : NULL, .unit = SL_UNIT_ANGSTROM},
    };
    sl_table_add_columns(sl_run_begin_table(run, columns, G_N_ELEMENTS(columns)), scattering,
                         G_N_ELEMENTS(scattering));
}

static SlStatus record_rings(SlRun *run, int64_t z, const SlRingSums *job)
{
    const Setup *setup = run->prepared;
    double scattering[3] = {0};
    for (ptrdiff_t i = 0; i < job->rings; i++) {
        double radius = (double)(job->first_ring + i), count = job->totals[i].count;
        if (count == 0)
            continue;
        SL_TRY(sl_run_add_row(
            run, z,
            (double[]){radius, job->totals[i].sum / count, count, radius * setup->pixel_size},
            setup->pixel_size > 0 ? 4 : 3));
        sl_table_end_row(run->findings->results.table, scattering,
                         find_scattering(setup, radius, scattering));
    }
    double peak = setup->has_rings || setup->distance > 0 ? sl_strongest_ring(job) : NAN;
    if (isnan(peak))
        return SL_OK;
    static const char *const names[] = {"peak_two_theta", "peak_q", "peak_d"};
    sl_findings_add_value(run->findings, "peak_radius", peak, SL_MERGE_SAME);
    for (int i = 0, count = find_scattering(setup, peak, scattering); i < MIN(count, 3); i++)
        sl_findings_add_value(run->findings, names[i], scattering[i], SL_MERGE_SAME);
    bool is_round = job->aspect == 1 && job->lean_x == 0 && job->lean_y == 0;
    return is_round ? sl_findings_add_overlay(run->findings,
                                              (SlOverlay){SL_OVERLAY_CIRCLE, false, z,
                                                          job->center_x, job->center_y, peak, 0})
                    : SL_OK;
}

static SlStatus run_radial_profile(SlRun *run)
{
    const Setup *setup = run->prepared;
    const SlImageInfo *info = &run->node->info;
    SlSpan slices = run->region.output.z;
    int64_t samples = info->shape.c * sl_plane_pixels(info->shape), mask_stride;
    SlRingSums job = setup->job;
    g_autofree SlRingTotal *totals = NULL;
    SL_TRY(SL_ALLOCATE(totals, job.rings));
    job.totals = totals;
    SL_BLOCK mask = {0};
    SL_SCRATCH gray = {0};
    SL_TRY(sl_fetch_mask(run, run->region.input, &mask, &mask_stride));
    begin_table(run);
    if (setup->has_rings)
        sl_run_report_center(run, (SlPoint){job.center_x, job.center_y});
    if (setup->distance > 0 && (job.lean_x != 0 || job.lean_y != 0))
        sl_findings_add_value(
            run->findings, "tilt",
            atan(hypot(job.lean_x, job.lean_y / job.aspect) * setup->distance / setup->pixel_size) *
                180 / G_PI,
            SL_MERGE_SAME);
    if (setup->distance > 0)
        sl_run_hint(run, "distance", setup->distance / 1000, 0, 0);
    if (setup->wavelength > 0)
        sl_run_hint(run, "wavelength", setup->wavelength, 0, 0);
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
    .version = 4,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_MEASURE,
    .title = N_("Radial profile"),
    .summary = N_("Averages over rings about a centre"),
    .keywords = SL_KEYWORDS({N_("azimuthal integration, azimuthal average, radial average"), NULL},
                            {N_("powder diffraction, diffraction rings, beam centre, beam center, "
                                "SAXS, WAXS, d-spacing"),
                             "center=rings"}),
    .help =
        N_("The image passes through unchanged. The table radius,mean,count has a row for each "
           "whole radius: the finite pixels whose distance rounds to it. Empty rings are left "
           "out. With a pixel size, radius_um follows, and radii count in widths of a pixel.\n\n"
           "center=rings finds the centre of a diffraction pattern, past gaps and a beam stop, and "
           "gives it as center_x and center_y. If the detector leans, the rings are taken as the "
           "ellipses that they are. Later polar steps on the same image take the centre over.\n\n"
           "With a distance the column two_theta follows, and with a wavelength also q in 1/Å and "
           "d in Å. The values peak_radius, peak_two_theta, peak_q and peak_d are those of the "
           "strongest ring, sharp or broad; single spots do not count. Means are not corrected for "
           "solid angle or polarisation."),
    SL_OP_PARAMS,
    .inputs = {SL_MASK_INPUT},
    .nan_rule = SL_NAN_LEFT_OUT,
    .tolerance = {.error = 1e-6},
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_radial_profile,
};
