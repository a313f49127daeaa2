/* Properties of every operation, driven by its declaration alone: each parameter is varied in turn
 * on each kind of input. */
#include "core/data/number.h"
#include "core/ops/registry.h"
#include "core/recipe/recipe-file.h"
#include "tests/core/compare.h"

/* For the reference. Settings that need more, as some ends of ranges do, are refused and left out.
 */
#define MEMORY ((size_t)48 << 20)
#define FEW_ITERATIONS 12

typedef struct Trial Trial;
/* `whole` is the result on `trial->cpu`. */
typedef bool (*Property)(Trial *trial, SlRecipe *recipe, const Result *whole);

struct Trial {
    const SlOp *op;
    Property property;
    SlEngine *cpu, *tested;
    SlSource *input;
    GRand *random;
    int runs;
};

static SlSource *new_mask(void)
{
    SlShape shape = {1, 3, 1, 37, 53};
    g_autoptr(SlSource) blobs = new_blobs(shape);
    float *samples = g_new(float, shape.z *shape.y *shape.x);
    g_assert_true(sl_source_read(blobs, sl_box_whole(shape, 0), samples, NULL));
    for (int64_t i = 0; i < shape.z * shape.y * shape.x; i++)
        samples[i] = samples[i] > 100 ? 1.0F : 0.0F;
    SlSource *mask = sl_source_new_from_memory("mask", shape, samples);
    mask->info.kind = SL_KIND_MASK;
    return mask;
}

static SlSource *new_scan(SlShape shape)
{
    SlShape fields = {1, 3, 1, shape.y, shape.x};
    SlSource *scan = new_blobs(shape);
    scan->info.kind = SL_KIND_PROJECTIONS;
    scan->info.flats = new_blobs(fields);
    scan->info.pixel_size = (SlPixelSize){2, 2, 0};
    scan->info.energy_kev = 25;
    scan->info.distance_mm = 30;
    return scan;
}

static SlSource *new_cone_scan(void)
{
    SlSource *scan = new_blobs((SlShape){1, 8, 1, 5, 15});
    double *angles = g_new(double, scan->info.shape.z);
    for (int i = 0; i < scan->info.shape.z; i++)
        angles[i] = 45 * i + 10;
    scan->info.kind = SL_KIND_PROJECTIONS;
    scan->info.angles = angles;
    scan->info.pixel_size = (SlPixelSize){4000, 5000, 0};
    scan->info.beam = (SlBeam){.source_axis_mm = 50, .source_detector_mm = 200, .row_offset = 0.5};
    return scan;
}

static GPtrArray *new_inputs(const SlOp *op)
{
    GPtrArray *inputs = g_ptr_array_new_with_free_func((GDestroyNotify)sl_source_unref);
    g_ptr_array_add(inputs, new_blobs((SlShape){1, 1, 1, 45, 67}));
    g_ptr_array_add(inputs, new_blobs((SlShape){1, 1, 3, 36, 31}));
    ((SlSource *)inputs->pdata[1])->info.is_color = true;
    g_ptr_array_add(inputs, new_blobs((SlShape){1, 12, 2, 14, 33}));
    g_ptr_array_add(inputs, new_blobs((SlShape){1, 1, 1, 1, 1}));
    g_ptr_array_add(inputs, new_mask());
    g_ptr_array_add(inputs, new_scan((SlShape){1, 24, 1, 9, 42}));
    g_ptr_array_add(inputs, new_blobs((SlShape){1, 1, 1, 17, 19}));
    g_ptr_array_add(inputs, new_scan((SlShape){1, 5, 1, 9, 11}));
    if (op->family == SL_FAMILY_TOMOGRAPHY)
        g_ptr_array_add(inputs, new_cone_scan());
    return inputs;
}

/* On the CPU alone, hundreds of iterations show nothing new. */
static bool is_tedious(const Trial *trial, const SlParam *param)
{
    return !trial->tested->device->is_cuda &&
           (param->is_resumed || g_strcmp0(param->key, trial->op->hooks.iterations_key) == 0);
}

/* Towards the low end of the slider, where steps are quick. */
static double draw_number(Trial *trial, const SlParam *param, const SlFindings *findings)
{
    const SlHint *hint = findings ? sl_findings_hint(findings, param->key) : NULL;
    bool has_range = hint && hint->slider_min < hint->slider_max;
    double low = has_range ? hint->slider_min : param->slider_min;
    double high = has_range ? hint->slider_max : param->slider_max;
    if (is_tedious(trial, param))
        high = fmin(high, FEW_ITERATIONS);
    double share = g_rand_double(trial->random) * 0.7;
    double value = param->is_logarithmic && low > 0 ? low * pow(high / low, share)
                                                    : low + (high - low) * share;
    return param->type == SL_PARAM_INTEGER ? round(value) : value;
}

static GStrv list_values(Trial *trial, const SlParam *param, const SlFindings *findings)
{
    if (param->choices)
        return g_strdupv((char **)param->choices);
    if (param->type == SL_PARAM_BOOLEAN)
        return g_strsplit("false true", " ", 0);
    if (param->takes_outline)
        return g_strsplit("rect:2,3,17,9", " ", 0);
    if (param->role && param->role("@input") == SL_TEXT_IMAGE)
        return g_strsplit("@input", " ", 0);
    GStrv values = g_new0(char *, 7);
    SlShape shape = trial->input->info.shape;
    int64_t samples = sl_box_samples(sl_box_whole(shape, 0), shape);
    if (g_str_equal(param->key, "tilt") && trial->op->hooks.iterations_key && samples > 600)
        return values; /* a tilted solver works on a whole volume, ray by ray */
    /* The upper ends are slow, so they get the small inputs. Only patience bounds the number of
     * iterations that can be resumed. */
    double ends[] = {param->slider_min, param->min, param->slider_max, param->max};
    bool is_small = shape.x > 1 && samples < 500;
    bool is_worthwhile = !is_tedious(trial, param) && !g_getenv("SLICELENS_SANITIZER");
    int count = param->type == SL_PARAM_TEXT  ? 0
                : !is_small || !is_worthwhile ? 4
                : param->is_resumed           ? 5
                                              : 6;
    for (int i = 0; i < count; i++) {
        SlNumberText x =
            sl_number_format(i < 2 ? draw_number(trial, param, findings) : ends[i - 2]);
        SlNumberText y = i < 2 ? sl_number_format(draw_number(trial, param, findings)) : x;
        values[i] = g_strconcat(x.text, param->type == SL_PARAM_POINT ? "," : NULL, y.text, NULL);
    }
    return values;
}

static void check_columns(const SlTable *table)
{
    for (int i = 0; i < table->columns; i++) {
        SlColumn column = table->schema[i];
        g_assert_true(column.role == SL_COLUMN_PLAIN ||
                      sl_table_find_role(table, column.role) == i);
        int64_t fractions = 0;
        for (int64_t row = 0; column.type == SL_CELL_INTEGER && row < table->rows; row++)
            fractions += sl_table_row(table, row)[i] != floor(sl_table_row(table, row)[i]);
        g_assert_cmpint(fractions, ==, 0);
    }
}

static bool names_a_step(const char *message, const SlRecipe *recipe)
{
    for (int step = 0; step < sl_recipe_length(recipe); step++)
        if (g_str_has_prefix(message, sl_recipe_step(recipe, step)->op->id))
            return true;
    return false;
}

static void try_recipe(Trial *trial, SlRecipe *recipe)
{
    g_auto(Result) whole = compute(trial->cpu, trial->input, recipe, NULL);
    if (whole.error) {
        g_assert_true(names_a_step(whole.error, recipe));
        return;
    }
    trial->runs++;
    if (whole.findings->results.table)
        check_columns(whole.findings->results.table);
    if (trial->property(trial, recipe, &whole))
        return;
    g_autofree char *text = sl_recipe_format(recipe, NULL);
    g_autofree char *shape = sl_shape_describe(trial->input->info.shape);
    g_test_message("on %s of %s: %s", trial->input->name, shape, text);
    g_test_fail();
}

/* The example's last step reads each input directly, unless it names an earlier step. */
static SlRecipe *new_example(const SlOp *op)
{
    g_autoptr(SlRecipe) whole = recipe_of(sl_op_example(op));
    g_autoptr(SlRecipe) alone = sl_recipe_copy(whole);
    while (sl_recipe_length(alone) > 1)
        sl_recipe_remove(alone, 0);
    return sl_recipe_ref(sl_recipe_check_names(alone, NULL) ? alone : whole);
}

static void try_settings(Trial *trial)
{
    g_autoptr(SlRecipe) defaults = new_example(trial->op);
    int last = sl_recipe_length(defaults) - 1;
    SlStep *step = sl_recipe_step(defaults, last);
    /* Iterations, so that the other settings are quick. */
    const char *few = g_getenv("SLICELENS_SANITIZER") ? "2" : "4";
    for (int i = 0; i < step->op->param_count; i++) {
        const SlParam *param = &step->op->params[i];
        if ((param->is_resumed || is_tedious(trial, param)) &&
            !(sl_param_number(param, step->params) < 4))
            sl_step_set(step, param->key, few, NULL);
    }
    g_auto(Result) usual = compute(trial->cpu, trial->input, defaults, NULL);
    try_recipe(trial, defaults);
    for (int i = 0; i < trial->op->param_count; i++) {
        const SlParam *param = &trial->op->params[i];
        g_auto(GStrv) values = list_values(trial, param, usual.findings);
        for (int j = 0; values[j]; j++) {
            g_autoptr(GError) error = NULL;
            g_autoptr(SlRecipe) recipe = sl_recipe_copy(defaults);
            sl_step_set(sl_recipe_step(recipe, last), param->key, values[j], &error);
            g_assert_no_error(error);
            try_recipe(trial, recipe);
        }
    }
}

static void check_property(const SlOp *op, SlBackend backend, Property property)
{
    g_autoptr(SlEngine) tested = open_engine(backend, 16 * MEMORY);
    if (!tested)
        return;
    /* On one thread, which must give the same results as several. */
    g_autoptr(SlEngine) cpu = sl_engine_new(
        &(SlEngineOptions){.backend = SL_BACKEND_CPU, .memory = MEMORY, .threads = 1}, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(op->id));
    g_autoptr(GPtrArray) inputs = new_inputs(op);
    Trial trial = {op, property, cpu, tested, NULL, random, 0};
    for (guint i = 0; i < inputs->len; i++) {
        trial.input = inputs->pdata[i];
        try_settings(&trial);
    }
    g_assert_cmpint(trial.runs, >, 0); /* though a setting may be impossible on an input */
}

static SlSpan draw_span(Trial *trial, int64_t length)
{
    int64_t start = g_rand_int_range(trial->random, 0, (int)length);
    return (SlSpan){start, g_rand_int_range(trial->random, 1, (int)(length - start) + 1)};
}

/* The last step's operation, with the tolerance for its settings. */
static SlOp as_set(SlRecipe *recipe)
{
    const SlStep *step = sl_recipe_step(recipe, sl_recipe_length(recipe) - 1);
    SlOp op = *step->op;
    if (op.tolerance.applies && !op.tolerance.applies(step->params))
        op.tolerance = (SlTolerance){0};
    return op;
}

/* The tested engine starts with an empty cache, so this also shows that the other's did no harm. */
static bool region_is_crop(Trial *trial, SlRecipe *recipe, const Result *whole)
{
    SlBox box = {0, draw_span(trial, whole->shape.z), draw_span(trial, whole->shape.y)};
    sl_cache_clear(&trial->tested->cache);
    g_auto(Result) part = compute(trial->tested, trial->input, recipe, &box);
    g_assert_cmpstr(part.error, ==, NULL);
    return !part.error && results_agree(&part, whole, as_set(recipe).tolerance);
}

static bool back_ends_agree(Trial *trial, SlRecipe *recipe, const Result *whole)
{
    g_auto(Result) other = compute(trial->tested, trial->input, recipe, NULL);
    g_assert_cmpstr(other.error, ==, NULL);
    if (other.error) /* assertions do not end this program, and there are no findings */
        return false;
    g_assert_true(other.findings->diagnostics.ran_on_cuda);
    SlOp op = as_set(recipe);
    return whole_results_agree(&other, whole, &op) && region_is_crop(trial, recipe, whole);
}

static void test_regions(const void *op)
{
    check_property(op, SL_BACKEND_CPU, region_is_crop);
}

static void test_cuda(const void *op)
{
    check_property(op, SL_BACKEND_CUDA, back_ends_agree);
}

static void test_declaration(const void *data)
{
    const SlOp *op = data;
    g_assert_true(op->title && op->summary && op->help && op->region &&
                  (op->run || op->passes_image) && op->version > 0);
    g_assert_cmpint(op->nan_rule, !=, SL_NAN_UNDECLARED);
    g_assert_true(!op->accepts == !op->refusal);
    g_assert_true(!op->needs || op->needs->gives == op->expects);
    for (int i = 0; i < SL_MAX_SECONDARY_INPUTS && op->inputs[i].key; i++) {
        const SlParam *param = sl_op_find_param(op, op->inputs[i].key, NULL);
        g_assert_true(!param || param->role); /* the others are derived, as the valid region is */
    }
    g_autoptr(SlRecipe) example = recipe_of(sl_op_example(op));
    g_assert_true(sl_recipe_step(example, sl_recipe_length(example) - 1)->op == op);
    for (int i = 0; i < op->param_count; i++) {
        const SlParam *param = &op->params[i];
        g_assert_true(param->label && param->help && param->initial);
        if (param->type != SL_PARAM_REAL && param->type != SL_PARAM_INTEGER &&
            param->type != SL_PARAM_POINT)
            continue;
        g_assert_cmpfloat(param->min, <=, param->slider_min);
        g_assert_cmpfloat(param->slider_min, <, param->slider_max);
        g_assert_cmpfloat(param->slider_max, <=, param->max);
        g_assert_true(!param->is_logarithmic || param->slider_min > 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (int i = 0; i < sl_op_count(); i++) {
        const SlOp *op = sl_op_get(i);
        g_autofree char *declaration = g_strdup_printf("/declaration/%s", op->id);
        g_autofree char *regions = g_strdup_printf("/region-is-crop/%s", op->id);
        g_autofree char *cuda = g_strdup_printf("/cuda-equals-cpu/%s", op->id);
        g_test_add_data_func(declaration, op, test_declaration);
        g_test_add_data_func(regions, op, test_regions);
        g_test_add_data_func(cuda, op, test_cuda);
    }
    return g_test_run();
}
