#include "core/ops/common/objects.h"
#include "core/ops/common/selection.h"
#include "kernels/measure/kernels.h"

#define PARAMS(P)                                                                                  \
    SL_CLASS_PARAM(P, N_("The value or label to count; auto counts all but 0"))                    \
    SL_MASK_PARAM(P, N_("The sample: what lies outside is neither counted nor part of the total"))
SL_DECLARE_PARAMS(PARAMS);

/* With more, the classes are counted only one at a time. */
#define MAX_LISTED_CLASSES 256

enum {
    COLUMN_Z,
    COLUMN_FRACTION,
    COLUMN_COUNT,
    COLUMN_TOTAL,
    COLUMN_T,
    FIXED_COLUMNS
};

typedef struct {
    bool has_foreground; /* one class, or all but 0, is counted */
    int classes;         /* that are each given their fraction */
    SlSummary all;
    int64_t counts[MAX_LISTED_CLASSES];
} Counts;

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    return sl_node_require_class(node, params->object_class, error) &&
           sl_node_prepare_selection(node, params->mask, error);
}

static const char *class_name(int index)
{
    g_autofree char *name = g_strdup_printf("fraction_%d", index);
    return g_intern_string(name);
}

static double share_of(SlSummary summary)
{
    return summary.count > 0 ? (double)summary.of_class / (double)summary.count : NAN;
}

static SlStatus add_slab(SlRun *run, const SlSelection *slab, void *data)
{
    Counts *counts = data;
    SlTable *table = run->findings->results.table;
    int64_t depth = slab->box.z.count;
    g_autofree SlSummary *summaries = NULL; /* of the foreground's slices, then of each class's */
    SL_TRY(SL_ALLOCATE(summaries, (counts->classes + 1) * depth));
    for (int k = -1; k < counts->classes; k++) {
        int64_t counted =
            k < 0 ? sl_class_of_param(((const Params *)run->params)->object_class) : k;
        SL_TRY(SL_KERNEL(run, summarize_slices,
                         &(SlSummarize){slab->voxels, counted, summaries + (k + 1) * depth}));
    }
    double *cells;
    SL_TRY(sl_table_add_rows(table, depth, &cells));
    for (int64_t i = 0; i < depth; i++) {
        *cells++ = (double)(slab->box.z.start + i);
        if (counts->has_foreground) {
            *cells++ = share_of(summaries[i]);
            *cells++ = (double)summaries[i].of_class;
        }
        *cells++ = (double)summaries[i].count;
        if (run->node->info.shape.t > 1)
            *cells++ = (double)slab->box.t;
        for (int k = 0; k < counts->classes; k++) {
            *cells++ = share_of(summaries[(k + 1) * depth + i]);
            counts->counts[k] += summaries[(k + 1) * depth + i].of_class;
        }
        sl_summary_merge(&counts->all, &summaries[i]);
    }
    return SL_OK;
}

static SlStatus choose_what_to_count(SlRun *run, Counts *counts)
{
    const SlImageInfo *info = &run->node->info;
    int64_t classes = info->kind == SL_KIND_CLASSES ? info->class_count : 0;
    if (info->kind == SL_KIND_CLASSES && classes == 0) {
        SlSummary values = sl_summary_empty();
        SL_TRY(sl_visit_all(run, sl_add_to_summary, &values));
        classes = (int64_t)fmax(values.max, 0) + 1;
    }
    counts->has_foreground = classes == 0 || classes == 2 ||
                             ((const Params *)run->params)->object_class != SL_AUTO_INTEGER;
    counts->classes = classes <= MAX_LISTED_CLASSES ? (int)classes : 0;
    if (!counts->has_foreground && counts->classes == 0)
        return sl_run_fail(run, _("class: there are more than %d; say which to count"),
                           MAX_LISTED_CLASSES);
    return SL_OK;
}

static void begin_table(SlRun *run, const Counts *counts)
{
    SlColumn columns[FIXED_COLUMNS + MAX_LISTED_CLASSES] = {
        [COLUMN_Z] = {"z", SL_CELL_INTEGER, SL_UNIT_PIXELS, SL_COLUMN_Z, SL_PLOT_X},
        [COLUMN_FRACTION] = {counts->has_foreground ? "fraction" : NULL, .plot = SL_PLOT_Y},
        [COLUMN_COUNT] = {counts->has_foreground ? "count" : NULL, SL_CELL_INTEGER,
                          .unit = SL_UNIT_PIXEL_COUNT},
        [COLUMN_TOTAL] = {"total", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT},
        [COLUMN_T] = {run->node->info.shape.t > 1 ? "t" : NULL, SL_CELL_INTEGER,
                      .role = SL_COLUMN_T},
    };
    for (int k = 0; k < counts->classes; k++)
        columns[FIXED_COLUMNS + k].name = class_name(k);
    sl_run_begin_table(run, columns, FIXED_COLUMNS + counts->classes);
}

static SlStatus fit_fraction(SlRun *run)
{
    Counts counts = {.all = sl_summary_empty()};
    SL_TRY(choose_what_to_count(run, &counts));
    begin_table(run, &counts);
    SL_TRY(sl_visit_all(run, add_slab, &counts));
    if (counts.all.count == 0)
        return sl_run_fail_as_empty(run);
    if (counts.all.fractional > 0 && run->node->info.kind != SL_KIND_MASK)
        return sl_run_fail(run, _("the values are not classes; put threshold or gmm first"));
    double total = (double)counts.all.count;
    if (counts.has_foreground) {
        sl_findings_add_value(run->findings, "fraction", share_of(counts.all), SL_MERGE_SAME);
        sl_findings_add_value(run->findings, "counted", (double)counts.all.of_class, SL_MERGE_SAME);
    }
    sl_findings_add_value(run->findings, "total", total, SL_MERGE_SAME);
    for (int k = 0; k < counts.classes; k++)
        sl_findings_add_value(run->findings, class_name(k), (double)counts.counts[k] / total,
                              SL_MERGE_SAME);
    sl_run_read_as_whole(run);
    return SL_OK;
}

const SlOp sl_op_fraction = {
    .id = "fraction",
    .version = 2,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Fraction"),
    .summary = N_("Gives the share of the sample that one class takes, such as its porosity"),
    .keywords = SL_KEYWORDS({N_("porosity, volume fraction, area fraction"), NULL}),
    .help = N_(
        "The image passes through unchanged. The value fraction is counted / total, where "
        "total is the number of pixels inside the mask and the valid region. After classes, "
        "fraction_K is the share of each class K, and fraction is given only if class is set or "
        "there are two. The table z,fraction,count,total has a row for each slice, with a fraction "
        "of nan where the mask is empty. Both cover all slices and time points, whichever "
        "are shown or exported; crop first for a part."),
    SL_OP_PARAMS,
    .inputs = {SL_FIT_MASK_INPUT},
    .expects = SL_KIND_MASK,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_LEFT_OUT,
    .example = "threshold fraction",
    .passes_image = true,
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_fraction,
};
