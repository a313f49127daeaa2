#include "core/ops/common/histogram-bins.h"
#include "core/ops/common/objects.h"
#include "core/ops/common/selection.h"
#include "core/ops/measure/truth.h"
#include "kernels/measure/kernels.h"

/* Most images have few classes, and counting is quicker for them. */
#define FEW_CLASSES 256
#define MAX_CLASSES 65536

#define PARAMS(P)                                                                                  \
    P(TEXT, truth, "truth", .label = N_("Truth"), .initial = "", .role = sl_role_image,            \
      .help = N_("The ground truth: a mask or classes, on the same pixels"))
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"class", SL_CELL_INTEGER, .role = SL_COLUMN_LABEL},
    {"dice", .type = SL_CELL_REAL},
    {"jaccard", .type = SL_CELL_REAL},
    {"size", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
    {"truth_size", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
    {"overlap", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
};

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

typedef SL_LIST(SlOverlap) Overlaps;

static SlStatus count_classes(SlRun *run, int classes, Overlaps *overlaps)
{
    SL_SCRATCH counts = {0};
    SL_TRY(sl_allocate_counts(run, 3 * (int64_t)(classes + 2), &counts));
    SL_TRY(sl_visit_trials(run, count_trial,
                           &(SlCountOverlaps){.classes = classes, .overlaps = counts.data}));
    SL_TRY(SL_LIST_RESIZE(overlaps, classes + 2));
    return sl_device_copy(run->device, overlaps->items, counts.data, counts.bytes);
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

static SlStatus score_classes(SlRun *run, const SlOverlap *overlaps, int classes)
{
    SlFindings *findings = run->findings;
    SlTable *table = sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    double shared = 0, total = 0, sum = 0, present = 0;
    for (int k = 0; k < classes; k++) {
        SlOverlap each = overlaps[k];
        double size = (double)(each.both + each.only_result),
               truth = (double)(each.both + each.only_truth);
        if (size + truth > 0)
            SL_TRY(sl_table_add_row(table, (double[]){k, dice_of(each), jaccard_of(each), size,
                                                      truth, (double)each.both}));
        if (truth == 0)
            continue;
        shared += 2 * (double)each.both / (truth * truth);
        total += (size + truth) / (truth * truth);
        sum += dice_of(each);
        present++;
    }
    sl_findings_add_value(findings, "generalized_dice", shared / total, SL_MERGE_SAME);
    sl_findings_add_value(findings, "mean_dice", sum / present, SL_MERGE_SAME);
    return SL_OK;
}

static SlStatus refuse_grey(SlRun *run)
{
    if (sl_kind_is_segmentation(run->node->info.kind))
        return SL_OK;
    SlSummary values = sl_summary_empty();
    SL_TRY(sl_visit_all(run, sl_add_to_summary, &values));
    if (values.fractional > 0 && !sl_is_two_valued(&values))
        return sl_run_fail(run, _("the values are not classes; put threshold or gmm first"));
    return SL_OK;
}

static SlStatus fit_dice(SlRun *run)
{
    SL_LOCAL Overlaps counts = {0};
    int classes = FEW_CLASSES;
    SL_TRY(count_classes(run, classes, &counts));
    if (size_of_union(counts.items[classes]) > 0) {
        classes = MAX_CLASSES;
        SL_TRY(count_classes(run, classes, &counts));
    }
    SlOverlap *overlaps = counts.items, any = overlaps[classes + 1];
    if (size_of_union(any) + size_of_union(overlaps[0]) == 0)
        return sl_run_fail_as_empty(run);
    sl_findings_add_value(run->findings, "dice", dice_of(any), SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "jaccard", jaccard_of(any), SL_MERGE_SAME);
    bool has_others = size_of_union(overlaps[classes]) > 0;
    if (has_others) {
        SL_TRY(refuse_grey(run));
        sl_findings_add_note(run->findings, _("some values are no whole numbers from 0 to 65535, "
                                              "so all that is not 0 is one class"));
    }
    if (has_others || are_masks(overlaps, classes)) {
        overlaps[1] = any;
        classes = 2;
    }
    return score_classes(run, overlaps, classes);
}

const SlOp sl_op_dice = {
    .id = "dice",
    .version = 2,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Dice score"),
    .summary = N_("Scores a segmentation against the truth"),
    .keywords = SL_KEYWORDS(
        {N_("Jaccard index, IoU, intersection over union, F1 score, ground truth"), NULL}),
    .help =
        N_("The image passes through unchanged. The values dice and jaccard compare what is not "
           "0 in it with what is not 0 in the truth, over the whole stack. Two empty masks "
           "score 1, and one empty mask 0. Pixels that are NaN in either are left out.\n\n"
           "The table class,dice,jaccard,size,truth_size,overlap compares equal numbers, 0 "
           "included; two masks count as class 1 whatever their values. Over the classes in "
           "the truth, mean_dice is the mean, and generalized_dice weights each by 1 / "
           "truth_size²."),
    SL_OP_PARAMS,
    .inputs = {{"truth", NULL}, SL_FIT_MASK_INPUT},
    .nan_rule = SL_NAN_COMPARED,
    .example = "threshold as=truth threshold from=input value=100 dice truth=@truth",
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_dice,
};
