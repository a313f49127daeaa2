#include "core/ops/common/formula.h"
#include "core/ops/common/key-sort.h"
#include "core/ops/common/objects.h"
#include "core/ops/measure/object-table.h"

/* An empty formula keeps all. */
static GArray *parse(const char *text, GPtrArray *words, GError **error)
{
    return sl_formula_parse_columns("where", *text ? text : "1", words, error);
}

static bool check_formula(const char *text, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) terms = parse(text, words, error);
    return terms != NULL;
}

#define PARAMS(P)                                                                                  \
    P(TEXT, where, "where", .label = N_("Where"), .initial = "", .placeholder = N_("All objects"), \
      .check = check_formula, .names_columns = true,                                               \
      .help = N_("A condition on the table's columns, as size > 50 && circularity > 0.8"))
SL_DECLARE_PARAMS(PARAMS);

/* Each word is a column, or else a number that goes into `values`. */
static SlStatus resolve_words(SlRun *run, const SlTable *table, const GPtrArray *words,
                              int *columns, double *values)
{
    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        columns[i] = -1;
        if (!g_ascii_isalpha(*word))
            values[i] = g_ascii_strtod(word, NULL);
        else if (g_str_equal(word, "pi"))
            values[i] = G_PI;
        else
            SL_TRY(sl_run_find_column(run, table, "where", word, &columns[i]));
    }
    return SL_OK;
}

static uint32_t label_of(const void *pair, G_GNUC_UNUSED const void *data)
{
    return ((const SlLabelPair *)pair)->label;
}

typedef SL_LIST(SlLabelPair) Pairs;

/* Objects that were found once have a row for each time point, and stay if any is left. */
static SlStatus list_kept(const SlRun *run, const SlTable *table, int64_t t, Pairs *pairs)
{
    SlSpan rows =
        run->node->info.shape.t > 1 ? sl_rows_of_time(table, t) : (SlSpan){0, table->rows};
    int column = sl_table_find_role(table, SL_COLUMN_LABEL);
    SL_TRY(SL_LIST_RESIZE(pairs, rows.count));
    for (int64_t i = 0; i < rows.count; i++) {
        uint32_t label = (uint32_t)sl_table_row(table, rows.start + i)[column];
        pairs->items[i] = (SlLabelPair){label, label};
    }
    SL_TRY(sl_sort_by_key(pairs->items, rows.count, sizeof *pairs->items, label_of, NULL));
    pairs->count = 0;
    for (int64_t i = 0; i < rows.count; i++)
        if (i == 0 || pairs->items[i].label != pairs->items[i - 1].label)
            pairs->items[pairs->count++] = pairs->items[i];
    return SL_OK;
}

static SlStatus count_objects(const SlRun *run, const SlTable *table, double *count)
{
    SL_LOCAL Pairs pairs = {0};
    bool repeats = run->node->info.shape.t == 1 && sl_table_find_role(table, SL_COLUMN_T) >= 0;
    if (repeats)
        SL_TRY(list_kept(run, table, 0, &pairs));
    *count = (double)(repeats ? pairs.count : table->rows);
    return SL_OK;
}

static SlStatus fit_select(SlRun *run)
{
    g_autoptr(SlTable) all = NULL;
    SL_TRY(sl_run_fetch_objects(run, &all));
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) terms = parse(((const Params *)run->params)->where, words, NULL);
    int columns[SL_MAX_TERMS];
    double values[SL_MAX_TERMS];
    SL_TRY(resolve_words(run, all, words, columns, values));
    SlTable *kept = run->findings->results.table = sl_table_copy(all, 0, 0);
    if (!kept)
        return SL_OUT_OF_MEMORY;
    kept->whole = sl_table_ref(all);
    for (int64_t row = 0; row < all->rows; row++) {
        for (guint i = 0; i < words->len; i++)
            if (columns[i] >= 0)
                values[i] = sl_table_row(all, row)[columns[i]];
        if (fabs(sl_formula_evaluate(terms, values)) > 0)
            SL_TRY(sl_table_append(kept, all, row, 1));
    }
    double count, total;
    SL_TRY(count_objects(run, kept, &count));
    SL_TRY(count_objects(run, all, &total));
    sl_findings_add_value(run->findings, "count", count, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "share", total > 0 ? count / total : NAN, SL_MERGE_SAME);
    return SL_OK;
}

static SlStatus run_select(SlRun *run)
{
    SL_LOCAL Pairs pairs = {0};
    SL_TRY(list_kept(run, run->fitted->results.table, run->region.output.t, &pairs));
    return sl_run_map_objects(run, pairs.items, pairs.count);
}

const SlOp sl_op_select = {
    .id = "select",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Select objects"),
    .summary = N_("Keeps the objects whose measurements meet a condition"),
    .keywords = SL_KEYWORDS(
        {N_("filter objects, gate, gating, size filter, remove objects, keep objects"), NULL}),
    .help = N_("The objects and rows that pass keep their numbers. The value count is how many "
               "they are, and share their part of all. The columns are those of the measure before "
               "it, in the table's units; without one, the objects are measured here.\n\n"
               "The operators and functions are those of expression, and the words and and or "
               "stand for && and ||. A comparison with NaN fails. In the window, a drag over the "
               "plot beside the table writes the formula.\n\n"
               "Each time point is judged on its own. Objects that were found once and measured "
               "through a series stay if any of their rows passes."),
    SL_OP_PARAMS,
    .inputs = {SL_OBJECTS_INPUT},
    .expects = SL_KIND_MASK,
    .lists_objects = true,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "threshold label measure select where=solidity>0.5&&major>2",
    .hooks.where_key = "where",
    .prepare = sl_node_prepare_object_map,
    .region = sl_region_pointwise,
    .fit = fit_select,
    .run = run_select,
};
