#include "core/ops/common/histogram-bins.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/selection.h"
#include "core/ops/common/volume.h"
#include "core/ops/measure/distribution.h"
#include "core/ops/measure/object-table.h"

static bool takes_column(const void *params);
static bool takes_pixels(const void *params);

#define PARAMS(P)                                                                                  \
    P(TEXT, column, "column", .label = N_("Column"), .initial = "",                                \
      .placeholder = N_("The pixels"), .names_columns = true,                                      \
      .help = N_("Of the table before; if empty, the pixels are counted"))                         \
    P(INTEGER, bins, "bins", .label = N_("Bins"), .initial = "auto", .allows_auto = true,          \
      .min = 1, .max = SL_MAX_DISTRIBUTION_BINS, .slider_min = 2, .slider_max = 256,               \
      .is_logarithmic = true, .help = N_("auto follows the number and the spread of the values"))  \
    P(TEXT, weight, "weight", .label = N_("Weight"), .initial = "auto", .names_columns = true,     \
      .choices = SL_CHOICES("auto", "none"), .applies = takes_column,                              \
      .help = N_("A column that each row counts by; auto is the length for directions of lines, "  \
                 "and else none"))                                                                 \
    P(REAL, low, "min", .label = N_("Minimum"), .initial = "auto", .allows_auto = true,            \
      .min = -1e30, .max = 1e30, .slider_min = 0, .slider_max = 255, .is_advanced = true,          \
      .help = N_("The first bin's lower edge"))                                                    \
    P(REAL, high, "max", .label = N_("Maximum"), .initial = "auto", .allows_auto = true,           \
      .min = -1e30, .max = 1e30, .slider_min = 0, .slider_max = 255, .is_advanced = true,          \
      .help = N_("The last bin's upper edge"))                                                     \
    SL_MASK_PARAM(P, N_("Only the pixels inside are counted"), .applies = takes_pixels)            \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static bool takes_column(const void *params)
{
    return *((const Params *)params)->column != '\0';
}

static bool takes_pixels(const void *params)
{
    return !takes_column(params);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (params->low >= params->high)
        return sl_fail(error, SL_ERROR_DATA, _("max: it must be above min"));
    if (takes_pixels(params))
        return sl_node_prepare_selection(node, params->mask, error);
    if (*params->mask)
        return sl_fail(
            error, SL_ERROR_DATA,
            _("mask: it limits pixels, not rows; give it to the step that makes the table"));
    const SlNode *before = node->input;
    while (before->op == node->op)
        before = before->input;
    sl_node_use_upstream(node, "table", before);
    if (!sl_kind_is_segmentation(before->info.kind))
        return true;
    /* The objects are a second choice where the step before may have a table of its own. */
    const SlNode *input = node->input;
    bool is_optional =
        before->op && (before->passes_image || before->op->family == SL_FAMILY_DETECT);
    bool is_open = sl_node_open_objects(node, is_optional ? NULL : error);
    node->input = input;
    node->info = input->info;
    return is_open || is_optional;
}

static SlBinRule rule_of(const Params *params)
{
    return (SlBinRule){params->bins == SL_AUTO_INTEGER ? 0 : (int)params->bins, params->low,
                       params->high};
}

static SlStatus explain_range(SlRun *run, SlStatus status)
{
    if (status != SL_FAILED)
        return status;
    return sl_run_fail(run, isnan(((const Params *)run->params)->low)
                                ? _("max: all values lie above it")
                                : _("min: all values lie below it"));
}

static SlStatus count_slab(SlRun *run, const SlSelection *slab, void *data)
{
    SlDistribution *bins = data;
    SL_SCRATCH scratch = {0};
    SlVoxels gray;
    SL_TRY(sl_select_channel(run, slab, &scratch, &gray));
    return sl_count_in_bins(run, &gray, bins->low, bins->high, bins->count, bins->counts);
}

static SlStatus count_pixels(SlRun *run, SlDistribution *bins)
{
    const SlImageInfo *info = &run->node->info;
    SlSummary all = sl_summary_empty();
    SL_TRY(sl_visit_all(run, sl_add_channel_to_summary, &all));
    if (all.count == 0)
        return sl_run_fail_as_empty(run);
    /* Lengths on a lattice take few values, and finer bins would show only those. */
    bool is_length = g_strcmp0(info->unit, "µm") == 0 || g_strcmp0(info->unit, "px") == 0;
    double grain = is_length ? sl_voxel_size(info).x : 0;
    SL_TRY(explain_range(run, sl_distribution_begin(bins, rule_of(run->params), &all, grain)));
    SL_TRY(sl_visit_all(run, count_slab, bins));
    sl_findings_add_value(run->findings, "mean", all.sum / (double)all.count, SL_MERGE_SAME);
    sl_run_note_not_finite(run, all.not_finite);
    sl_run_read_as_whole(run);
    const char *name = run->node->input->op ? run->node->input->op->quantity : NULL;
    name = name ? _(name) : _("value");
    g_autofree char *subject =
        info->unit ? g_strdup_printf("%s (%s)", name, info->unit) : g_strdup(name);
    SlTable *table = run->findings->results.table =
        sl_distribution_tabulate(bins, subject, SL_UNIT_VALUE, NULL, -1);
    if (table)
        table->value_unit = g_intern_string(info->unit);
    return table ? SL_OK : SL_OUT_OF_MEMORY;
}

/* All rows of a step that finds them slice by slice. */
static SlStatus gather_rows(SlRun *run, const SlNode *step, SlTable **all)
{
    SlShape shape = step->info.shape;
    for (int64_t t = 0; t < shape.t; t++)
        for (int64_t z = 0; z < shape.z;) {
            SlBox box = step->op->region(step, sl_box_slice(shape, t, z)).valid;
            g_autoptr(SlTable) part = NULL;
            SL_TRY(sl_run_fetch_table(run, step, box, &part));
            if (!part)
                return SL_OK;
            *all = *all ? *all : sl_table_copy(part, 0, 0);
            SL_TRY(*all ? sl_table_append(*all, part, 0, part->rows) : SL_OUT_OF_MEMORY);
            z = sl_span_end(box.z);
        }
    return SL_OK;
}

/* That of the step before, or if it lacks the column, that of the objects. */
static SlStatus fetch_table(SlRun *run, SlTable **table)
{
    const SlNode *before = sl_node_input(run->node, "table");
    SL_TRY(sl_run_fetch_fitted_table(run, before, table));
    if (!*table && before->op)
        SL_TRY(gather_rows(run, before, table));
    if (sl_node_input(run->node, "objects") &&
        !(*table && sl_table_find(*table, ((const Params *)run->params)->column) >= 0)) {
        g_clear_pointer(table, sl_table_unref);
        SL_TRY(sl_run_fetch_objects(run, table));
    }
    return *table
               ? SL_OK
               : sl_run_fail(run, _("column: the step before makes no table; put measure first"));
}

static SlStatus count_rows(SlRun *run, SlDistribution *bins)
{
    const Params *params = run->params;
    g_autoptr(SlTable) table = NULL;
    int column, weight = -1;
    SL_TRY(fetch_table(run, &table));
    SL_TRY(sl_run_find_column(run, table, "column", params->column, &column));
    if (g_ascii_strcasecmp(params->weight, "auto") == 0)
        weight = sl_natural_weight(table, column);
    else if (*params->weight && g_ascii_strcasecmp(params->weight, "none") != 0)
        SL_TRY(sl_run_find_column(run, table, "weight", params->weight, &weight));
    SL_TRY(explain_range(run, sl_distribution_of_column(bins, rule_of(params), table, column,
                                                        weight, run->findings)));
    g_autofree char *title = sl_table_column_title(table, column);
    run->findings->results.table =
        sl_distribution_tabulate(bins, title, table->schema[column].unit, table, weight);
    return run->findings->results.table ? SL_OK : SL_OUT_OF_MEMORY;
}

static SlStatus fit_histogram(SlRun *run)
{
    g_auto(SlDistribution) bins = {0};
    SL_TRY((takes_column(run->params) ? count_rows : count_pixels)(run, &bins));
    double count = 0;
    for (int i = 0; i < bins.count; i++)
        count += (double)bins.counts[i];
    sl_findings_add_value(run->findings, "count", count, SL_MERGE_SAME);
    sl_run_hint(run, "bins", bins.count, 0, 0);
    sl_run_hint(run, "min", bins.low, bins.low, bins.high);
    sl_run_hint(run, "max", bins.high, bins.low, bins.high);
    return SL_OK;
}

const SlOp sl_op_histogram = {
    .id = "histogram",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Histogram"),
    .summary = N_("Counts the pixels, or the rows of a table, in bins"),
    .keywords =
        SL_KEYWORDS({N_("distribution, frequencies, grey levels"), NULL},
                    {N_("size distribution, grain sizes, particle sizes"), "column=diameter"},
                    {N_("directionality, rose diagram, directions of lines"), "column=direction"}),
    .help = N_(
        "The image passes through unchanged. The table from,to,count covers all slices and time "
        "points, and with a number of bins it equals numpy.histogram: a bin holds its lower edge, "
        "and the last one its upper edge too. With a weight, the column weight has the sums. share "
        "is each bin's part of all counts or weights, and cumulative their running sum.\n\n"
        "The value count is the number of values in the bins. mean and, of a column, median are of "
        "all values, by their weights. Directions are binned from 0° to 180°, and their mean is "
        "that of the doubled angles.\n\n"
        "Automatic bins of whole numbers are whole numbers wide, and those of directions are "
        "centred on every 10°."),
    SL_OP_PARAMS,
    .inputs = {SL_FIT_MASK_INPUT, SL_OBJECTS_INPUT, {"table", NULL}},
    .nan_rule = SL_NAN_LEFT_OUT,
    .passes_image = true,
    .tolerance = {.error = 1e-6},
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_histogram,
};
