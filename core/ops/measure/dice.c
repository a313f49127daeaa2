#include "core/ops/common/histogram-bins.h"
#include "core/ops/common/selection.h"
#include "core/ops/measure/truth.h"
#include "kernels/measure/kernels.h"

/* Most images have few classes, and counting is quicker for them. */
#define FEW_CLASSES 256
#define MAX_CLASSES 65536

#define PARAMS(P)                                                                                  \
    P(TEXT, truth, "truth", .label = N_("Truth"), .initial = "", .role = sl_role_image,            \
      .help = N_("The right mask or classes, on the same pixels"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    return sl_node_prepare_truth(node, ((const Params *)node->params)->truth, error);
}

static SlStatus count_trial(SlRun *run, SlTrial trial, void *data)
{
    SlCountOverlaps *job = data;
    job->trial = trial;
    return SL_KERNEL(run, count_overlaps, job);
}

static SlStatus count_classes(SlRun *run, int classes, GArray *overlaps)
{
    SL_SCRATCH counts = {0};
    SL_TRY(sl_allocate_counts(run, 3 * (int64_t)(classes + 2), &counts));
    SL_TRY(sl_visit_trials(run, count_trial,
                           &(SlCountOverlaps){.classes = classes, .overlaps = counts.data}));
    g_array_set_size(overlaps, classes + 2);
    return sl_device_copy(run->device, overlaps->data, counts.data, counts.bytes);
}

static double size_of_union(SlOverlap overlap)
{
    return (double)(overlap.both + overlap.only_result + overlap.only_truth);
}

static double dice_of(SlOverlap overlap)
{
    double all = size_of_union(overlap);
    return all > 0 ? 2 * (double)overlap.both / (all + (double)overlap.both) : 1;
}

static double jaccard_of(SlOverlap overlap)
{
    double all = size_of_union(overlap);
    return all > 0 ? (double)overlap.both / all : 1;
}

/* True when neither image has two classes besides 0, as a mask of 1 and one of 255. */
static bool are_masks(const SlOverlap *overlaps, int classes)
{
    int in_result = 0, in_truth = 0;
    for (int k = 1; k <= classes; k++) {
        in_result += overlaps[k].both + overlaps[k].only_result > 0;
        in_truth += overlaps[k].both + overlaps[k].only_truth > 0;
    }
    return in_result <= 1 && in_truth <= 1;
}

static void score_classes(SlFindings *findings, const SlOverlap *overlaps, int classes)
{
    findings->table =
        sl_table_new(SL_CHOICES("class", "dice", "jaccard", "size", "truth_size", "overlap"));
    double shared = 0, total = 0, sum = 0, present = 0;
    for (int k = 0; k < classes; k++) {
        SlOverlap each = overlaps[k];
        double size = (double)(each.both + each.only_result),
               truth = (double)(each.both + each.only_truth);
        if (size + truth > 0)
            sl_table_add_row(findings->table, (double[]){k, dice_of(each), jaccard_of(each), size,
                                                         truth, (double)each.both});
        if (truth == 0)
            continue;
        shared += 2 * (double)each.both / (truth * truth);
        total += (size + truth) / (truth * truth);
        sum += dice_of(each);
        present++;
    }
    sl_findings_add_value(findings, "generalized_dice", shared / total, SL_MERGE_SAME);
    sl_findings_add_value(findings, "mean_dice", sum / present, SL_MERGE_SAME);
}

static SlStatus fit_dice(SlRun *run)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(SlOverlap));
    int classes = FEW_CLASSES;
    SL_TRY(count_classes(run, classes, counts));
    if (size_of_union(g_array_index(counts, SlOverlap, classes)) > 0) {
        classes = MAX_CLASSES;
        SL_TRY(count_classes(run, classes, counts));
    }
    SlOverlap *overlaps = &g_array_index(counts, SlOverlap, 0), any = overlaps[classes + 1];
    if (size_of_union(any) + size_of_union(overlaps[0]) == 0)
        return sl_run_fail_as_empty(run, NULL);
    sl_findings_add_value(run->findings, "dice", dice_of(any), SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "jaccard", jaccard_of(any), SL_MERGE_SAME);
    bool has_others = size_of_union(overlaps[classes]) > 0;
    if (has_others)
        sl_findings_add_note(run->findings, _("some values are no whole numbers from 0 to 65535, "
                                              "so all that is not 0 is one class"));
    if (has_others || are_masks(overlaps, classes)) {
        overlaps[1] = any;
        classes = 2;
    }
    score_classes(run->findings, overlaps, classes);
    return SL_OK;
}

const SlOp sl_op_dice = {
    .id = "dice",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Dice score"),
    .summary = N_("Scores a segmentation against the truth"),
    .help =
        N_("The image passes through unchanged. The values dice and jaccard compare what is not "
           "0 in it with what is not 0 in the truth, over the whole stack. Two empty masks "
           "score 1, and one empty mask 0. Pixels that are NaN in either are left out.\n\n"
           "The table class,dice,jaccard,size,truth_size,overlap compares equal numbers, 0 "
           "included; two masks count as class 1 whatever their values. Over the classes in "
           "the truth, mean_dice is the mean, and generalized_dice weights each by 1 / "
           "truth_size²."),
    SL_OP_PARAMS,
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_dice,
    .run = sl_run_pass_through,
};
