#include "core/ops/common/planes.h"
#include "core/ops/tomography/scan.h"
#include "kernels/tomography/kernels.h"

/* Planck's constant times the speed of light, in keV um. */
#define PLANCK_LIGHT 1.23984198e-3
#define UM_PER_MM 1000
/* Pixels. The padding is 10 times as wide on each side. */
#define MAX_LENGTH 400

#define PARAMS(P)                                                                                  \
    P(REAL, energy, "energy", .label = N_("Energy"), .unit = N_("keV"), .initial = "auto",         \
      .allows_auto = true, .min = 0.01, .max = 1e4, .slider_min = 5, .slider_max = 150,            \
      .is_logarithmic = true, .help = N_("Of the beam; auto takes the file's"))                    \
    P(REAL, distance, "distance", .label = N_("Distance"), .unit = N_("mm"), .initial = "auto",    \
      .allows_auto = true, .min = 0, .max = 1e6, .slider_min = 1, .slider_max = 2000,              \
      .is_logarithmic = true,                                                                      \
      .help = N_("From the sample to the detector; auto takes the file's"))                        \
    P(REAL, delta_beta, "delta-beta", .label = N_("Delta / beta"), .initial = "100", .min = 0,     \
      .max = 1e6, .slider_min = 1, .slider_max = 3000, .is_logarithmic = true,                     \
      .help = N_("The material's refraction over its absorption; more smooths more"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    double energy, distance;
    double length_x, length_y; /* pixels */
} Optics;

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    const SlImageInfo *info = &node->info;
    if (!(info->pixel_size.x > 0))
        return sl_fail(error, SL_ERROR_DATA,
                       _("the pixel size is not known; give it, as with --pixel-size 0.65um"));
    if (isnan(params->energy) && !(info->energy_kev > 0))
        return sl_fail(error, SL_ERROR_DATA, _("energy: the file has none; give it in keV"));
    if (isnan(params->distance) && !(info->distance_mm > 0))
        return sl_fail(error, SL_ERROR_DATA, _("distance: the file has none; give it in mm"));

    Optics *optics = sl_node_allocate(node, 1, sizeof *optics);
    node->prepared = optics;
    optics->energy = isnan(params->energy) ? info->energy_kev : params->energy;
    optics->distance = isnan(params->distance) ? info->distance_mm : params->distance;
    double wavelength = PLANCK_LIGHT / optics->energy;
    double length =
        sqrt(wavelength * optics->distance * UM_PER_MM * params->delta_beta / (4 * SL_PI));
    optics->length_x = length / info->pixel_size.x;
    if (info->kind != SL_KIND_SINOGRAM && info->shape.y > 1)
        optics->length_y = info->pixel_size.y > 0 ? length / info->pixel_size.y : optics->length_x;
    double longest = fmax(optics->length_x, optics->length_y);
    if (!(longest <= MAX_LENGTH))
        return sl_fail(error, SL_ERROR_DATA,
                       _("delta-beta: this would smooth over %.0f pixels, and the maximum is %d; "
                         "check the energy (keV), the distance (mm) and the pixel size"),
                       longest, MAX_LENGTH);
    return true;
}

/* A preview reads no further than the exact result. */
static int min_reach(const SlNode *node)
{
    return MAX(SL_PAGANIN_RIPPLE / node->downsampling, 1);
}

static SlRegion region(const SlNode *node, SlBox wanted)
{
    const Optics *optics = node->prepared;
    int reach = optics->length_y > 0 ? sl_paganin_reach(optics->length_y, min_reach(node)) : 0;
    return (SlRegion){sl_region_halo(node, wanted, 0, reach).input, wanted, wanted};
}

/* One sample that is not finite spreads over its whole projection. */
static SlStatus fill_gaps(SlRun *run, SlPaganin *job, SlBuffer *filled)
{
    int64_t area = (int64_t)job->width * job->height;
    SL_TRY(sl_buffer_allocate(filled, run->device, job->planes * area, sizeof(float)));
    for (int64_t plane = 0; plane < job->planes; plane++) {
        SlGapCounts counts;
        SlFillGaps gaps = {{job->height, job->width, 1, job->width},
                           job->source + plane * area,
                           (float *)filled->data + plane * area,
                           .counts = &counts};
        SL_TRY(SL_KERNEL(run, fill_gaps, &gaps));
        if (counts.filled > 0)
            sl_findings_add_note(
                run->findings, _("samples that are not finite were interpolated along their rows"));
        if (counts.empty_rows > 0)
            return sl_run_fail(run, _("a whole row of slice %d is not finite"),
                               (int)(run->region.input.z.start + plane / run->node->info.shape.c));
    }
    job->source = filled->data;
    return SL_OK;
}

static SlStatus run_paganin(SlRun *run)
{
    const Optics *optics = run->prepared;
    SlShape shape = run->node->info.shape;
    SlRegion boxes = run->region;
    SlPaganin job = {
        .source = run->input,
        .result = run->output,
        .planes = boxes.output.z.count * shape.c,
        .width = (int)shape.x,
        .height = (int)boxes.input.y.count,
        .first_row = (int)(boxes.output.y.start - boxes.input.y.start),
        .rows = (int)boxes.output.y.count,
        .length_x = optics->length_x,
        .length_y = optics->length_y,
        .least_reach = min_reach(run->node),
    };
    sl_run_hint(run, "energy", optics->energy, 0, 0);
    sl_run_hint(run, "distance", optics->distance, 0, 0);
    sl_findings_add_value(run->findings, "energy", optics->energy, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "distance", optics->distance, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "length", optics->length_x, SL_MERGE_SAME);
    if (run->node->input->info.flats)
        sl_findings_add_note(run->findings, _("these are raw counts; put flat-field first"));
    SL_TRY(SL_KERNEL(run, paganin, &job));
    SlRange range; /* of the result, which for a slice is far smaller than the input */
    SL_TRY(sl_run_find_range(run, job.result, job.planes * job.rows * job.width, &range));
    if (range.not_finite == 0)
        return SL_OK;
    SL_SCRATCH filled = {0};
    SL_TRY(fill_gaps(run, &job, &filled));
    return SL_KERNEL(run, paganin, &job);
}

const SlOp sl_op_paganin = {
    .id = "paganin",
    .version = 1,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Paganin phase retrieval"),
    .summary = N_("Turns the edge fringes of phase contrast into contrast of areas"),
    .keywords = SL_KEYWORDS({N_("retrieve_phase, phase contrast, TIE-Hom"), NULL}),
    .help = N_("Divides the spectrum of each projection by 1 + (2 pi length f)², with f in cycles "
               "per pixel and length² = wavelength x distance x delta-beta / (4 pi), after "
               "Paganin et al. (2002). It goes between flat-field and minus-log, and needs the "
               "pixel size. Edges are repeated outwards. The values energy, distance and length "
               "(in pixels, at most 400) give what was used.\n\n"
               "A row depends on the rows within about 10 lengths of it, or 64 rows if that is "
               "more, and only those are read. "
               "A 2-D image is one projection, unless its file or an earlier step marks it as a "
               "sinogram: that is filtered along the detector alone. Samples that are not finite "
               "are first interpolated along their row."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_REPLACED,
    .example = "paganin energy=20 distance=30",
    .preview = SL_PREVIEW_IMAGE,
    SL_TAKES_SCAN,
    .scan_order = 3,
    .tolerance = {.error = 3e-6},
    .prepare = prepare,
    .region = region,
    .run = run_paganin,
};
