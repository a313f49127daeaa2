#include "core/ops/common/selection.h"
#include "kernels/measure/kernels.h"

#define PARAMS(P)                                                                                  \
    SL_CLASS_PARAM(P, N_("The value or label to count; auto counts all but 0"))                    \
    SL_MASK_PARAM(P, N_("The sample: what lies outside is neither counted nor part of the total"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    return sl_node_require_one_channel(node, error) &&
           sl_node_prepare_selection(node, ((const Params *)node->params)->mask, error);
}

static SlStatus add_slab(SlRun *run, const SlSelection *slab, void *all)
{
    const Params *params = run->params;
    SlTable *table = run->findings->results.table;
    g_autofree SlSummary *of_slices = NULL;
    SL_TRY(SL_ALLOCATE(of_slices, slab->box.z.count));
    SlSummarize job = {slab->voxels, sl_class_of_param(params->object_class), of_slices};
    job.voxels.disc_radius = (int)run->node->info.disc_radius;
    SL_TRY(SL_KERNEL(run, summarize_slices, &job));
    SL_TRY(sl_table_reserve(table, slab->box.z.count));
    for (int64_t i = 0; i < slab->box.z.count; i++) {
        double count = (double)of_slices[i].of_class, total = (double)of_slices[i].count;
        double row[] = {(double)(slab->box.z.start + i), total > 0 ? count / total : NAN, count,
                        total, (double)slab->box.t};
        SL_TRY(sl_table_add_row(table, row));
        sl_summary_merge(all, &of_slices[i]);
    }
    return SL_OK;
}

static SlStatus fit_fraction(SlRun *run)
{
    const SlColumn columns[] = {
        {"z", SL_CELL_INTEGER, SL_UNIT_PIXELS, SL_COLUMN_Z, SL_PLOT_X},
        {"fraction", .plot = SL_PLOT_Y},
        {"count", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
        {"total", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
        {run->node->info.shape.t > 1 ? "t" : NULL, SL_CELL_INTEGER, .role = SL_COLUMN_T},
    };
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    SlSummary all = sl_summary_empty();
    SL_TRY(sl_visit_all(run, add_slab, &all));
    if (all.count == 0)
        return sl_run_fail_as_empty(run);
    double count = (double)all.of_class, total = (double)all.count;
    sl_findings_add_value(run->findings, "fraction", count / total, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "counted", count, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "total", total, SL_MERGE_SAME);
    if (all.fractional > 0)
        sl_findings_add_note(run->findings,
                             _("the values are not classes; put threshold or gmm first"));
    sl_run_note_not_finite(run, all.not_finite);
    sl_run_read_as_whole(run);
    return SL_OK;
}

const SlOp sl_op_fraction = {
    .id = "fraction",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Fraction"),
    .summary = N_("Gives the share of the sample that one class takes, such as its porosity"),
    .keywords = SL_KEYWORDS({N_("porosity, volume fraction, area fraction"), NULL}),
    .help = N_("The image passes through unchanged. The value fraction is counted / total, where "
               "total is the number of finite pixels inside the mask and inside a reconstruction's "
               "circle. The table z,fraction,count,total has a row for each slice, with a fraction "
               "of nan where the mask is empty. Both cover all slices and time points, whichever "
               "are shown or exported; crop first for a part."),
    SL_OP_PARAMS,
    .inputs = {SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_LEFT_OUT,
    .example = "threshold fraction",
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_fraction,
};
