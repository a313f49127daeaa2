/* Recipes, wherever they are kept, and the texts inside their parameters. */
#include "core/engine/evaluate.h"
#include "core/export/checkpoint.h"
#include "core/ops/registry.h"
#include "core/recipe/condition.h"
#include "core/recipe/embedded-recipe.h"
#include "core/recipe/recipe-file.h"
#include "core/recipe/recipe-words.h"
#include "core/recipe/sweep.h"
#include "core/session/workspace.h"
#include "core/view/renderer.h"
#include "tests/io/fuzz.h"

#include <glib/gstdio.h>

#define TABLE_NAME "table.csv"
#define MAX_PLANNED_STEPS 4

static bool is_always_cancelled(G_GNUC_UNUSED void *data, G_GNUC_UNUSED int step)
{
    return true;
}

static SlEngine *small_engine(void)
{
    static SlEngine *engine;
    if (!engine)
        engine = sl_engine_new(&(SlEngineOptions){.backend = SL_BACKEND_CPU, .threads = 1}, NULL);
    return engine;
}

static SlSource *small_input(void)
{
    static SlSource *input;
    SlShape shape = {1, 1, 1, 4, 9};
    if (!input)
        input = sl_source_new_from_memory("input", shape, pattern_new(shape));
    return input;
}

/* Planning reads kernels, outlines, angles and tables. It runs no step unless asked to. */
static void plan(SlRecipe *recipe, bool runs)
{
    SlEngine *engine = small_engine();
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, engine, small_input(), recipe,
                        runs ? NULL : &(SlMonitor){.is_cancelled = is_always_cancelled});
    for (int step = 0; step < sl_recipe_length(recipe); step++) {
        const SlNode *node = sl_plan_node(evaluation.plan, step);
        SL_BLOCK result = {0};
        if (!node)
            assert_message(sl_plan_error(evaluation.plan, step, NULL), "", "");
        else if (runs)
            check_outcome(
                sl_evaluate(&evaluation, node, sl_box_whole(node->info.shape, 0), &result) == SL_OK,
                &evaluation.error);
    }
    sl_cache_clear(&engine->cache);
}

static bool reads_only(const SlRecipe *recipe, const char *table)
{
    for (int index = 0; index < sl_recipe_length(recipe); index++) {
        const SlStep *step = sl_recipe_step(recipe, index);
        for (int i = 0; i < step->op->param_count; i++) {
            SlTextRole role = sl_param_role(&step->op->params[i], step->params);
            const char *text =
                role == SL_TEXT_LITERAL ? table : sl_param_text(&step->op->params[i], step->params);
            if (!g_str_equal(text, table) && (role != SL_TEXT_IMAGE || *text != '@'))
                return false;
        }
    }
    return true;
}

static void try_sweep(const char *text, const SlRecipe *recipe)
{
    GError *error = NULL;
    SlSweep sweep = {0};
    bool is_valid = sl_sweep_parse(text, recipe, &sweep, &error);
    check_outcome(is_valid, &error);
    g_autoptr(GArray) values = is_valid ? sl_sweep_values(&sweep) : NULL;
    for (guint i = 0; values && i < values->len; i += values->len / 3 + 1) {
        double value = g_array_index(values, double, i);
        G_GNUC_UNUSED g_autoptr(SlRecipe) swept = sl_sweep_recipe(&sweep, recipe, value, &error);
        g_assert_no_error(error);
        g_free(sl_sweep_caption(&sweep, value));
    }
}

/* They are measured wherever they lie. */
static void try_marks(SlRecipe *recipe)
{
    g_auto(SlEvaluation) evaluation;
    g_autoptr(SlRecipe) notes = sl_recipe_new();
    sl_recipe_copy_notes(notes, recipe);
    sl_evaluation_begin(&evaluation, small_engine(), small_input(), notes, NULL);
    g_auto(SlScene) scene =
        sl_scene_choose(sl_plan_node(evaluation.plan, SL_STEP_INPUT), (SlView){0});
    g_auto(SlMeasurements) measurements = {0};
    g_assert_cmpint(sl_scene_load(&scene, &evaluation), ==, SL_OK);
    g_assert_cmpint(sl_scene_measure(&scene, notes, &measurements), ==, SL_OK);
    g_free(sl_measurements_format_csv(&measurements));
}

/* Form feeds part a recipe, the table that it may name, and a sweep. */
void fuzz_recipe(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) parts = g_strsplit(text, "\f", 3);
    g_autofree char *path = sl_test_scratch_path("a.recipe");
    GError *error = NULL;
    g_autoptr(SlRecipe) recipe = sl_recipe_parse(*parts ? *parts : "", path, &error);
    check_outcome(recipe != NULL, &error);
    if (!recipe)
        return;
    g_autofree char *saved = sl_recipe_format(recipe, path);
    g_autoptr(SlRecipe) again = sl_recipe_parse(saved, path, &error);
    g_assert_no_error(error);

    g_assert_cmpstr(sl_recipe_open_record(again), ==, sl_recipe_open_record(recipe));
    g_autofree char *samples = save_bytes("samples", "0123456789abcdef", 16);
    g_autoptr(SlSource) input =
        sl_source_open(samples, &(SlOpenOptions){.recorded = sl_recipe_open_record(recipe)}, NULL);
    if (input)
        read_corner(input, true);

    g_autofree char *table = save_bytes(TABLE_NAME, parts[1] ? parts[1] : "", -1);
    if (reads_only(recipe, table)) {
        g_assert_cmpint(sl_recipe_common_steps(recipe, again), ==, sl_recipe_length(recipe));
        if (sl_recipe_length(recipe) <= MAX_PLANNED_STEPS)
            plan(recipe, false);
    }
    try_marks(recipe);
    if (parts[1] && parts[2] && !strpbrk(parts[2], "\r\n"))
        try_sweep(parts[2], recipe);
}

void fuzz_formula(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    GError *error = NULL;
    g_autoptr(SlRecipe) recipe = sl_recipe_new();
    SlStep *step = sl_recipe_insert(recipe, 0, sl_op_find("expression", NULL), NULL);
    sl_step_set(step, "other", "@input", NULL);
    bool is_valid = sl_step_set(step, "formula", text, &error);
    check_outcome(is_valid, &error);
    if (is_valid)
        plan(recipe, true);

    g_autoptr(SlRecipe) selection = sl_recipe_new();
    sl_recipe_append_words(selection, SL_CHOICES("threshold", "select"), NULL);
    is_valid = sl_step_set(sl_recipe_step(selection, 1), "where", text, &error);
    check_outcome(is_valid, &error);
    if (is_valid)
        plan(selection, true);
    g_autofree char *bounded = sl_condition_with_interval(text, "size", (SlInterval){1, 2});
    if (is_valid)
        g_assert_cmpfloat(sl_condition_interval(bounded, "size").high, ==, 2);
}

/* Most changes to a PNG only break its checksum, so any other input is put into one as its text. */
static void try_embedded_recipe(const uint8_t *data, size_t size)
{
    g_autofree char *path = save_bytes("input", data, (int64_t)size);
    if (size > 0 && g_ascii_islower(data[0])) {
        g_autofree char *text = g_strndup((const char *)data, size);
        g_unlink(path);
        g_autoptr(SlOutput) output = sl_output_new(path, NULL);
        g_assert_true(sl_write_png(output, &(uint32_t){0}, 1, 1, (SlPixelSize){0}, text, NULL));
        g_assert_true(sl_output_commit(output, NULL));
    }
    GError *error = NULL;
    g_autofree char *name = NULL;
    g_autoptr(SlRecipe) recipe = sl_embedded_recipe_load(path, NULL, &name, &error);
    check_outcome(recipe != NULL, &error);
}

/* A saved view may say anything, and is rendered as it is. */
static void try_view(const SlWorkspace *workspace)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_new();
    sl_recipe_append_words(recipe, SL_CHOICES("gray", "threshold"), NULL);
    SlRequest request = {.input = small_input(),
                         .recipe = recipe,
                         .view = workspace->view,
                         .viewport = workspace->viewport};
    request.viewport.width = request.viewport.height = 8;
    sl_frame_free(sl_render_frame(small_engine(), &request, NULL));
}

static void try_workspace(const char *path)
{
    GError *error = NULL;
    g_autoptr(SlWorkspace) workspace = sl_workspace_load(path, &error);
    check_outcome(workspace != NULL, &error);
    if (!workspace)
        return;
    g_autofree char *saved = sl_workspace_format_private(workspace);
    G_GNUC_UNUSED g_autoptr(SlWorkspace) again = sl_workspace_parse(saved, path, &error);
    g_assert_no_error(error);
    try_view(workspace);
}

/* What the program writes for itself: workspaces, a batch's checkpoints, and recipes inside images.
 */
void fuzz_saved(const uint8_t *data, size_t size)
{
    g_autofree char *path = save_bytes("input", data, (int64_t)size);
    G_GNUC_UNUSED g_autoptr(SlCheckpoint) checkpoint = sl_checkpoint_load(path);
    try_workspace(path);
    try_embedded_recipe(data, size);
}
