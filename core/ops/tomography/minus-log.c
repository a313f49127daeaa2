#include "kernels/point/formula.h"

/* The floor bounds the attenuation at 13.8, and NaN stays NaN. */
SL_FORMULA(minus_log)
{
    return 0 - sl_formula_log(sl_maxf(1e-6F, value));
}

#ifndef __CUDACC__
#include "core/ops/common/planes.h"

static bool prepare(SlNode *node, GError **error)
{
    if (node->info.flats)
        return sl_fail(error, SL_ERROR_DATA, _("these are raw counts; put flat-field first"));
    sl_node_forget_range(node);
    node->info.darks = NULL;
    return true;
}

static SlStatus run_minus_log(SlRun *run)
{
    int64_t count = sl_box_samples(run->region.output, run->node->info.shape);
    SlRange range;
    SL_TRY(sl_run_find_range(run, run->input, count, &range));
    if (range.min <= 0)
        sl_findings_add_note(run->findings, _("values of 0 or less were taken as 1e-6"));
    return SL_KERNEL(run, minus_log, &(SlFormula){run->input, run->output, .count = count});
}

const SlOp sl_op_minus_log = {
    .id = "minus-log",
    .version = 1,
    .family = SL_FAMILY_TOMOGRAPHY,
    .title = N_("Minus log"),
    .summary = N_("Turns transmission into attenuation"),
    .keywords =
        SL_KEYWORDS({N_("negative logarithm, Beer-Lambert law, absorbance, attenuation"), NULL}),
    .help = N_("Takes -ln of each value, which by the Beer-Lambert law is the line integral that "
               "reconstruction needs. Values below 1e-6 count as 1e-6, so the result is at most "
               "13.8."),
    .nan_rule = SL_NAN_SPREADS,
    .nan_remark = "clips minus infinity like any value below its floor",
    .expects = SL_KIND_PROJECTIONS,
    .scan_order = 4,
    .tolerance = {.error = 1e-6},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .run = run_minus_log,
};
#endif
