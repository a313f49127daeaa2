#include "kernels/point/formula.h"

/* Noise below 0 takes the linear term alone, so the polynomial rises there too. */
SL_FORMULA(polynomial)
{
    float p = sl_maxf(value, 0);
    return value * (constants[0] + p * (constants[1] + p * (constants[2] + p * constants[3])));
}

#ifndef __CUDACC__
#include "core/data/number.h"
#include "core/io/text/text.h"
#include "core/ops/common/planes.h"
#include "core/ops/tomography/cupping.h"
#include "core/ops/tomography/scan.h"

#define TERMS 4

extern const SlOp sl_op_reconstruct;

static bool is_auto(const char *text)
{
    return !*text || g_ascii_strcasecmp(text, "auto") == 0;
}

static bool parse(const char *text, float *coefficients, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ",; ", 0);
    int count = 0;
    for (char **word = words; *word; word++) {
        double value;
        if (**word && (count == TERMS || !sl_number_parse(*word, &value) || fabs(value) > 1e30))
            return sl_fail(error, SL_ERROR_USAGE,
                           _("coefficients: '%s' is not auto, or up to four numbers, as 1,0.2"),
                           text);
        if (**word)
            coefficients[count++] = (float)value;
    }
    return (count > 0 && coefficients[0] > 0) ||
           sl_fail(error, SL_ERROR_USAGE,
                   _("coefficients: the first, of p itself, must be above 0"));
}

static bool check(const char *text, GError **error)
{
    float coefficients[TERMS];
    return is_auto(text) || parse(text, coefficients, error);
}

#define PARAMS(P)                                                                                  \
    P(TEXT, coefficients, "coefficients", .label = N_("Coefficients"), .initial = "auto",          \
      .choices = SL_CHOICES("auto"), .check = check,                                               \
      .help = N_("Of p, p², p³ and p⁴, as 1,0.2; auto fits them to a sample of one material"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare_powers(SlNode *node, G_GNUC_UNUSED GError **error)
{
    sl_node_set_channels(node, SL_CUPPING_POWERS);
    return true;
}

static SlStatus run_powers(SlRun *run)
{
    int64_t pixels = run->region.output.y.count * run->node->info.shape.x;
    for (int64_t plane = 0; plane < run->region.output.z.count * SL_CUPPING_POWERS; plane++) {
        SlFormula job = {run->input + plane / SL_CUPPING_POWERS * pixels,
                         (float *)run->output + plane * pixels, .count = pixels};
        job.constants[plane % SL_CUPPING_POWERS] = 1;
        SL_TRY(SL_KERNEL(run, polynomial, &job));
    }
    return SL_OK;
}

static const SlOp powers_op = {
    .id = "powers",
    .prepare = prepare_powers,
    .region = sl_region_pointwise,
    .run = run_powers,
};

static bool prepare(SlNode *node, GError **error)
{
    if (node->info.flats)
        return sl_fail(error, SL_ERROR_DATA,
                       _("these are raw counts; put flat-field and minus-log first"));
    sl_node_forget_range(node);
    if (!is_auto(((const Params *)node->params)->coefficients))
        return true;
    if (node->info.shape.c > 1)
        return sl_fail(
            error, SL_ERROR_DATA,
            _("coefficients: each channel has its own spectrum; put channel first, or type them"));
    SlNode *powers = sl_node_new_helper(node, &powers_op, NULL, node->input);
    const SlNode *slices = sl_node_prepare_helper(powers, error)
                               ? sl_scan_reconstruct_ahead(node, &sl_op_reconstruct, powers, error)
                               : NULL;
    return slices && sl_node_use_upstream(node, "slices", slices);
}

static SlStatus fit_slice(SlRun *run, const SlNode *slices, int64_t z, SlCupping *cupping)
{
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_to_host(run, slices, sl_box_slice(slices->info.shape, 0, z), &block));
    SlShape shape = run->node->info.shape;
    SlBox sinogram = sl_box_whole(shape, 0);
    sinogram.y = shape.z > 1 ? (SlSpan){z, 1} : sinogram.y;
    SL_BLOCK values = {0};
    SlRange range;
    SL_TRY(sl_run_fetch(run, run->node->input, sinogram, &values));
    SL_TRY(sl_run_find_range(run, values.data, sl_box_samples(sinogram, shape), &range));
    int radius = slices->slice_radii ? slices->slice_radii[z] : (int)slices->info.disc_radius;
    return sl_cupping_fit(block.data, (int)slices->info.shape.x, radius, range.max, cupping);
}

static SlStatus fit_coefficients(SlRun *run)
{
    /* Shares of the height from the slice of the source, where FDK is exact. */
    static const double heights[] = {0, -0.2, 0.2};
    static const char *const names[] = {"coefficient_1", "coefficient_2", "coefficient_3",
                                        "coefficient_4"};
    float *coefficients = run->fit = g_new0(float, TERMS);
    const SlNode *slices = sl_node_input(run->node, "slices");
    SlCupping cupping = {SL_CUPPING_EMPTY};
    if (slices) {
        double rows = (double)slices->info.shape.z;
        double central = ((const SlScan *)slices->prepared)->geometry.center_row;
        for (size_t i = 0; i < G_N_ELEMENTS(heights) && cupping.verdict == SL_CUPPING_EMPTY; i++)
            SL_TRY(fit_slice(run, slices, (int64_t)CLAMP(central + heights[i] * rows, 0, rows - 1),
                             &cupping));
        if (cupping.verdict != SL_CUPPING_FITTED)
            return sl_run_fail(
                run, cupping.verdict == SL_CUPPING_MIXED
                         ? _("coefficients: the slice shows more than one material, so type them")
                         : _("coefficients: the slice shows no solid sample with air around it, so "
                             "type them"));
        for (int i = 0; i < SL_CUPPING_POWERS; i++)
            coefficients[i] = (float)cupping.coefficients[i];
    } else {
        parse(((const Params *)run->params)->coefficients, coefficients, NULL);
    }
    for (int i = 0; i < (slices ? SL_CUPPING_POWERS : 0); i++)
        sl_findings_add_value(run->findings, names[i], cupping.coefficients[i], SL_MERGE_SAME);
    return SL_OK;
}

static SlStatus run_correction(SlRun *run)
{
    SlFormula job = {run->input, run->output,
                     .count = sl_box_samples(run->region.output, run->node->info.shape)};
    memcpy(job.constants, run->fit, sizeof job.constants);
    SlRange range;
    SL_TRY(sl_run_find_range(run, job.source, job.count, &range));
    const double terms[] = {job.constants[0], job.constants[1], job.constants[2], job.constants[3]};
    if (!sl_polynomial_rises(terms, TERMS, range.max))
        sl_findings_add_note(
            run->findings,
            _("the polynomial falls before the largest value, so the densest rays lose contrast"));
    return SL_KERNEL(run, polynomial, &job);
}

const SlOp sl_op_beam_hardening = {
    .id = "beam-hardening",
    .version = 1,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Beam hardening"),
    .summary = N_("Removes the cupping that a tube's broad spectrum causes"),
    .keywords = SL_KEYWORDS(
        {N_("cupping correction, linearisation, linearization, polychromatic, BHC"), NULL}),
    .help = N_("Replaces each line integral p by c1 p + c2 p² + c3 p³ + c4 p⁴. It belongs after "
               "minus-log.\n\n"
               "With auto, c1 is 1 and c4 is 0. The powers of p are reconstructed in the central "
               "slice, with the geometry of the reconstruction that follows, and mixed so that the "
               "material is even and the air 0 (Kachelrieß, Sourbelle and Kalender 2006). A slice "
               "with several materials, or no air around the sample, is refused. The values "
               "coefficient_1 to coefficient_3 can be typed for other scans of that material."),
    SL_OP_PARAMS,
    .inputs = {{"slices", NULL}},
    .nan_rule = SL_NAN_SPREADS,
    .example = "beam-hardening coefficients=1,0.2",
    SL_TAKES_SCAN,
    .scan_order = 5,
    .tolerance = {.error = 1e-4},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_coefficients,
    .run = run_correction,
};
#endif
