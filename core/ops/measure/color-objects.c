#include "core/ops/common/objects.h"
#include "core/ops/common/planes.h"
#include "core/ops/measure/object-table.h"

#define PARAMS(P)                                                                                  \
    P(TEXT, column, "column", .label = N_("Column"), .initial = "size", .names_columns = true,     \
      .help = N_("The measurement that each object is filled with"))
SL_DECLARE_PARAMS(PARAMS);

typedef struct {
    const char *unit; /* interned */
    double low, high;
} Scale;

static SlStatus fit_scale(SlRun *run)
{
    Scale *scale = run->fit = g_new(Scale, 1);
    SL_TRY(sl_run_fetch_objects(run, &run->findings->results.table));
    const SlTable *table = run->findings->results.table;
    int column;
    SL_TRY(
        sl_run_find_column(run, table, "column", ((const Params *)run->params)->column, &column));
    g_autofree char *title = sl_table_column_title(table, column);
    *scale = (Scale){g_intern_string(title), INFINITY, -INFINITY};
    for (int64_t row = 0; row < table->rows; row++) {
        scale->low = fmin(scale->low, sl_table_row(table, row)[column]);
        scale->high = fmax(scale->high, sl_table_row(table, row)[column]);
    }
    return SL_OK;
}

/* All slices and time points get the same colours, so the range is found here. */
static bool prepare(SlNode *node, GError **error)
{
    Scale scale;
    if (!sl_node_prepare_object_map(node, error) || !sl_node_fit(node, &scale, sizeof scale, error))
        return false;
    sl_node_set_channels(node, 1);
    node->info.kind = SL_KIND_INTENSITY;
    node->info.unit = scale.unit;
    if (scale.low < scale.high) {
        node->info.black = scale.low;
        node->info.white = scale.high;
    }
    node->valid = sl_valid_within(NULL, node->input);
    return true;
}

static SlStatus run_color_objects(SlRun *run)
{
    const SlTable *table = run->fitted->results.table;
    SlSpan rows = sl_rows_of_time(table, run->region.output.t);
    int label = sl_table_find_role(table, SL_COLUMN_LABEL);
    int column = sl_table_find(table, ((const Params *)run->params)->column);
    g_autofree SlLabelPair *pairs = NULL;
    SL_TRY(SL_ALLOCATE(pairs, rows.count));
    for (int64_t i = 0; i < rows.count; i++) {
        const double *cells = sl_table_row(table, rows.start + i);
        float value = (float)cells[column];
        pairs[i].label = (uint32_t)cells[label];
        memcpy(&pairs[i].word, &value, sizeof value);
    }
    return sl_run_map_objects(run, pairs, rows.count);
}

const SlOp sl_op_color_objects = {
    .id = "color-objects",
    .version = 1,
    .family = SL_FAMILY_MEASURE,
    .title = N_("Colour objects"),
    .summary = N_("Fills each object with one of its measurements"),
    .keywords = SL_KEYWORDS(
        {N_("colour by, color by, parametric image, measurement map, colour coding, color coding"),
         NULL}),
    .help = N_(
        "Each object's pixels get its value in the column, so a colour map and a colour bar show "
        "that measurement. The background is 0, and lies outside the valid region; pictures show "
        "the image that the objects were found in there. The table passes through unchanged."),
    SL_OP_PARAMS,
    .inputs = {SL_OBJECTS_INPUT},
    .expects = SL_KIND_MASK,
    .lists_objects = true,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "threshold label measure color-objects",
    .hooks.color_key = "column",
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_scale,
    .run = run_color_objects,
};
