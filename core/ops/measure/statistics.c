#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"

#define PARAMS(P) SL_MASK_PARAM(P, N_("Only the pixels inside are counted"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    return sl_node_prepare_selection(node, ((const Params *)node->params)->mask, error);
}

static SlStatus add_slab(SlRun *run, const SlSelection *slab, void *data)
{
    SlShape shape = run->node->info.shape;
    SlSummary summary = *(SlSummary *)data;
    SlVoxels channel = slab->voxels;
    for (int64_t c = 0; c < shape.c; c++) {
        channel.values = (const float *)slab->voxels.values + c * sl_plane_pixels(shape);
        SL_TRY(sl_summarize(run, &channel, &summary));
    }
    *(SlSummary *)data = summary;
    return SL_OK;
}

static SlStatus fit_statistics(SlRun *run)
{
    SlSummary all = sl_summary_empty();
    SL_TRY(sl_visit_all(run, add_slab, &all));
    if (all.count == 0)
        return sl_run_fail_as_empty(run);
    double count = (double)all.count;
    sl_findings_add_value(run->findings, "count", count, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "sum", all.sum, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "mean", all.sum / count, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "std", sqrt(all.squares / count), SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "min", all.min, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "max", all.max, SL_MERGE_SAME);
    sl_run_note_not_finite(run, all.not_finite);
    sl_run_read_as_whole(run);
    return SL_OK;
}

const SlOp sl_op_statistics = {
    .id = "statistics",
    .version = 2,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Statistics"),
    .summary = N_("Gives the count, sum, mean, standard deviation and range of the values"),
    .keywords = SL_KEYWORDS({N_("mean, standard deviation, minimum, maximum, sum"), NULL}),
    .help = N_("The image passes through unchanged. The values count, sum, mean, std, min and max "
               "cover all channels, slices and time points, whichever are shown or exported; crop "
               "first for a part. They are added up in double precision, and std divides by the "
               "count, as NumPy's does. Values that are not finite are left out, with a warning."),
    SL_OP_PARAMS,
    .inputs = {SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_LEFT_OUT,
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_statistics,
};
