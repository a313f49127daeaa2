#include "core/ops/common/histogram-bins.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/measure/truth.h"
#include "kernels/measure/kernels.h"

#define PARAMS(P)                                                                                  \
    P(TEXT, truth, "truth", .label = N_("Truth"), .initial = "", .role = sl_role_image,            \
      .help = N_("Not 0 where the score should be high"))
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"threshold", .unit = SL_UNIT_VALUE},
    {"fpr", .plot = SL_PLOT_X},
    {"tpr", .plot = SL_PLOT_Y},
};

static int64_t count_samples(SlShape shape)
{
    return shape.t * shape.z * sl_plane_pixels(shape);
}

static bool prepare(SlNode *node, GError **error)
{
    if (count_samples(node->info.shape) > INT32_MAX)
        return sl_fail(error, SL_ERROR_DATA, _("at most 2^31 scores can be sorted; crop first"));
    return sl_node_prepare_truth(node, ((const Params *)node->params)->truth, error);
}

static SlStatus split_trial(SlRun *run, SlTrial trial, void *scores)
{
    return SL_KERNEL(run, split_scores, &(SlSplitScores){trial, *(const SlScores *)scores});
}

static int compare_falling(const void *first, const void *second)
{
    const SlRocPoint *a = first, *b = second;
    return (a->threshold < b->threshold) - (a->threshold > b->threshold);
}

static SlStatus record_curve(SlRun *run, const SlTraceRoc *job)
{
    SlFindings *findings = run->findings;
    double positives = (double)job->positive_count, negatives = (double)job->negative_count;
    sl_findings_add_value(findings, "auc", (double)job->summary->wins / (2 * positives * negatives),
                          SL_MERGE_SAME);
    for (int i = 0; i < SL_ROC_RATES; i++)
        sl_findings_add_value(findings, sl_roc_rate_name(i),
                              (double)job->summary->found[i] / positives, SL_MERGE_SAME);

    const SlRocPoint *points = job->points;
    qsort(job->points, job->summary->point_count, sizeof *points, compare_falling);
    SlTable *table = sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    SL_TRY(sl_table_add_row(table, (double[]){nextafterf(points[0].threshold, INFINITY), 0, 0}));
    for (uint64_t i = 0; i < job->summary->point_count; i++)
        if (i == 0 || points[i].threshold != points[i - 1].threshold)
            SL_TRY(sl_table_add_row(table, (double[]){points[i].threshold,
                                                      points[i].false_count / negatives,
                                                      points[i].true_count / positives}));
    return SL_OK;
}

static SlStatus fit_roc(SlRun *run)
{
    int64_t capacity = count_samples(run->node->info.shape), counts[2];
    SL_SCRATCH ranks = {0};
    SL_SCRATCH counters = {0};
    SL_TRY(sl_buffer_allocate(&ranks, run->device, capacity, sizeof(uint32_t)));
    SL_TRY(sl_allocate_counts(run, 2, &counters));
    SlScores scores = {ranks.data, capacity, counters.data};
    SL_TRY(sl_visit_trials(run, split_trial, &scores));
    SL_TRY(sl_device_copy(run->device, counts, counters.data, sizeof counts));
    if (counts[0] == 0 || counts[1] == 0)
        return sl_run_fail(run, _("truth: it must be 0 at some scores, and not 0 at others"));

    SlRocSummary summary;
    g_autofree SlRocPoint *points = NULL;
    SL_TRY(SL_ALLOCATE(points, SL_ROC_POINTS));
    SlTraceRoc job = {
        scores.ranks, scores.ranks + capacity - counts[1], counts[0], counts[1], &summary, points};
    SL_TRY(SL_KERNEL(run, trace_roc, &job));
    return record_curve(run, &job);
}

const SlOp sl_op_roc = {
    .id = "roc",
    .version = 2,
    .family = SL_FAMILY_MEASURE,
    .title = N_("ROC curve"),
    .summary = N_("Shows how well every threshold would find the truth"),
    .keywords =
        SL_KEYWORDS({N_("AUC, receiver operating characteristic, true positive rate"), NULL}),
    .help = N_("The image, whose values are the scores, passes through unchanged. The value auc is "
               "exact over the whole stack, with ties counting half, and equals scikit-learn's "
               "roc_auc_score. tpr_1e-1 to tpr_1e-6 are the best true-positive rates whose "
               "false-positive rate stays within that.\n\n"
               "The table threshold,fpr,tpr gives the shares at or above each score. Of more than "
               "32768 different scores it lists a few thousand, each exact. Pixels that are NaN in "
               "either image are left out."),
    SL_OP_PARAMS,
    .inputs = {{"truth", NULL}, SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_COMPARED,
    .example = "threshold as=truth roc from=input truth=@truth",
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_roc,
};
