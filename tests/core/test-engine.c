/* What the cache spares, and what it must not change. */
#include "core/data/number.h"
#include "core/stream/read-ahead.h"
#include "core/stream/slabs.h"
#include "core/view/renderer.h"
#include "tests/core/fixtures.h"
#include "tests/support/support.h"

#define MEBIBYTE ((size_t)1 << 20)

static Result compute_words(SlEngine *engine, SlSource *input, const char *words)
{
    g_autoptr(SlRecipe) recipe = recipe_of(words);
    Result result = compute(engine, input, recipe, NULL);
    g_assert_cmpstr(result.error, ==, NULL);
    return result;
}

static void test_only_later_steps_rerun(SlBackend backend)
{
    static const struct {
        const char *words;
        int computed_steps;
    } edits[] = {
        {"gaussian canny hough-lines", 3},
        {"gaussian canny hough-lines", 0},
        {"gaussian canny hough-lines threshold=0.3", 1},
        {"gaussian canny sigma=2 hough-lines threshold=0.3", 2},
        {"gaussian convolve bypass=true canny hough-lines", 0},
        {"gaussian sigma=3 canny hough-lines", 3},
    };
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 80, 90});
    for (size_t i = 0; engine && i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(SlEngine) fresh = open_engine(backend, 0);
        g_auto(Result) result = compute_words(engine, input, edits[i].words);
        g_auto(Result) expected = compute_words(fresh, input, edits[i].words);
        g_assert_cmpint(result.computed_steps, ==, edits[i].computed_steps);
        g_assert_true(results_agree(&result, &expected, (SlTolerance){0}));
    }
}

static void test_measuring_takes_no_second_buffer(SlBackend backend)
{
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 80, 90});
    input->dtype = SL_DTYPE_UINT8; /* which has no NaN, so there is no valid region to compute */
    g_auto(Result) labels = compute_words(engine, input, "threshold label");
    size_t before = sl_engine_status(engine).memory_used;
    g_auto(Result) measured =
        compute_words(engine, input, "threshold label measure peaks statistics");
    g_assert_cmpuint(sl_engine_status(engine).memory_used, ==, before);
    g_assert_true(results_agree(&measured, &labels, (SlTolerance){0}));
    while (sl_cache_evict(&engine->cache, engine->device, NULL))
        continue;
    g_assert_cmpuint(sl_engine_status(engine).memory_used, ==, 0);
}

static int64_t slab_thickness(SlEngine *engine, SlSource *input, const char *words)
{
    g_autoptr(SlRecipe) recipe = recipe_of(words);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, engine, input, recipe, NULL);
    const SlNode *node = sl_plan_node(evaluation.plan, sl_recipe_length(recipe) - 1);
    return sl_slab_size(node, (SlSpan){0, node->info.shape.z}, engine->device).slices;
}

/* A slab may take a quarter of the budget: 64 of these slices. */
static void test_slabs_leave_room_for_secondary_inputs(void)
{
    g_autoptr(SlEngine) engine = open_engine(SL_BACKEND_CPU, MEBIBYTE);
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 100, 1, 32, 32});
    g_assert_cmpint(slab_thickness(engine, input, "statistics"), ==, 64);
    g_assert_cmpint(slab_thickness(engine, input, "expression formula=v"), ==, 32);
    g_assert_cmpint(slab_thickness(engine, input, "expression formula=v*w other=@input"), ==, 16);
    /* The blur holds a slab of 8 twice, and 20 slices to either side. */
    g_assert_cmpint(
        slab_thickness(engine, input, "gaussian sigma=5 as=wide threshold from=input mask=@wide"),
        ==, 8);
}

static void test_masks_are_read_ahead(void)
{
    g_autoptr(SlEngine) engine = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 4, 1, 40, 40});
    g_autoptr(SlRecipe) none = sl_recipe_new();
    g_autofree char *path = sl_test_scratch_path("mask.npy");
    SlExport job = {
        .input = input, .recipe = none, .view.content.step = SL_STEP_INPUT, .image_path = path};
    g_autoptr(GPtrArray) written = sl_engine_export(engine, &job, NULL, NULL, NULL);
    g_assert_nonnull(written);
    sl_cache_clear(&engine->cache);

    g_autofree char *words = g_strconcat("threshold mask=", path, NULL);
    g_autoptr(SlRecipe) recipe = recipe_of(words);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, engine, input, recipe, NULL);
    const SlNode *node = sl_plan_node(evaluation.plan, 0);
    g_autoptr(SlReadAhead) reader = sl_read_ahead_new(&evaluation, node);
    SlBox next = sl_box_slice(node->info.shape, 0, 1);
    sl_read_ahead_start(reader, next, sl_box_slice(node->info.shape, 0, 0));
    sl_read_ahead_collect(reader, next);
    g_autoptr(SlEntry) pixels = sl_cache_find(&engine->cache, node->input->key, next);
    const SlNode *file = sl_node_input(sl_node_input(node, "mask"), "tested");
    g_autoptr(SlEntry) mask = sl_cache_find(&engine->cache, file->key, next);
    g_assert_true(pixels && mask && pixels != mask);
}

static void count_iteration(void *count, G_GNUC_UNUSED int step, G_GNUC_UNUSED double fraction)
{
    ++*(int *)count;
}

static int count_iterations(SlEngine *engine, SlSource *input, const char *words)
{
    int count = 0;
    g_autoptr(SlRecipe) recipe = recipe_of(words);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, engine, input, recipe,
                        &(SlMonitor){.progress = count_iteration, .data = &count});
    const SlNode *node = sl_plan_node(evaluation.plan, 0);
    SL_BLOCK block = {0};
    g_assert_cmpint(sl_evaluate(&evaluation, node, sl_box_whole(node->info.shape, 0), &block), ==,
                    SL_OK);
    return count;
}

static void check_resuming(SlBackend backend, const char *step)
{
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    g_autoptr(SlEngine) fresh = open_engine(backend, 0);
    g_autoptr(SlSource) scan = new_blobs((SlShape){1, 30, 1, 2, 40});
    scan->info.pixel_size = (SlPixelSize){3, 3, 0};
    /* Each of the two slices counts its iterations. */
    g_autofree char *shorter = g_strconcat(step, " center=20 iterations=11", NULL);
    g_autofree char *longer = g_strconcat(step, " center=20 iterations=14", NULL);
    g_assert_cmpint(count_iterations(engine, scan, shorter), ==, 22);
    g_assert_cmpint(count_iterations(engine, scan, longer), ==, 6);

    g_auto(Result) resumed = compute_words(engine, scan, longer);
    g_auto(Result) direct = compute_words(fresh, scan, longer);
    g_assert_true(results_agree(&resumed, &direct, (SlTolerance){0}));
    const SlTable *table = resumed.findings->results.table,
                  *expected = direct.findings->results.table;
    g_assert_cmpmem(table->cells.items, table->cells.count * sizeof(double), expected->cells.items,
                    expected->cells.count * sizeof(double));
}

static void test_solvers_resume_exactly(SlBackend backend)
{
    check_resuming(backend, "em strength=0 subsets=3");
    check_resuming(backend, "em");
    check_resuming(backend, "tv-reconstruct");
}

static void test_dragging_stays_within_the_budget(SlBackend backend)
{
    g_autoptr(SlEngine) engine = open_engine(backend, 8 * MEBIBYTE);
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 512, 512});
    for (int i = 0; engine && i < 40; i++) {
        g_autofree char *words = g_strdup_printf("gaussian sigma=%s convolve canny",
                                                 sl_number_format(1 + i / 16.0).text);
        g_auto(Result) result = compute_words(engine, input, words);
        g_assert_cmpuint(sl_engine_status(engine).memory_used, <=, 8 * MEBIBYTE);
    }
}

static void test_dragging_keeps_few_tables(void)
{
    g_autoptr(SlEngine) engine = open_engine(SL_BACKEND_CPU, 0);
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 40, 40});
    guint entries = 0;
    for (int size = 1; size <= 30; size++) {
        g_autofree char *words = g_strdup_printf("threshold label min-size=%d measure", size);
        g_auto(Result) result = compute_words(engine, input, words);
        entries = size == 10 ? engine->cache.entries->len : entries;
    }
    g_assert_cmpuint(engine->cache.entries->len, ==, entries);
}

static bool cancel_when_spent(void *patience, G_GNUC_UNUSED int step)
{
    return g_atomic_int_add((int *)patience, -1) <= 0;
}

/* The scan is a full turn, so that the centre is already sought while the plan is made. */
static void test_cancelling_anywhere_leaves_no_trace(SlBackend backend)
{
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    const char *words = "gaussian em iterations=3 angles=0:360 gmm";
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 40, 48});
    g_autoptr(SlRecipe) recipe = recipe_of(words);
    g_auto(Result) expected = compute_words(engine, input, words);
    sl_cache_clear(&engine->cache);
    size_t at_rest = sl_engine_status(engine).memory_used;
    SlRequest request = {
        .input = input, .recipe = recipe, .view.content.step = 2, .viewport = {64, 64}};
    for (int polls = 0;; polls += 1 + polls / 32) { /* later polls repeat the same loops */
        int patience = polls;
        g_autoptr(SlFrame) frame = sl_render_frame(
            engine, &request, &(SlMonitor){.is_cancelled = cancel_when_spent, .data = &patience});
        if (frame) {
            g_assert_cmpstr(frame->error, ==, NULL);
            g_assert_cmpint(polls, >, 5);
            return;
        }
        g_auto(Result) result = compute_words(engine, input, words);
        g_assert_true(results_agree(&result, &expected, (SlTolerance){0}));
        sl_cache_clear(&engine->cache);
        g_assert_cmpuint(sl_engine_status(engine).memory_used, ==, at_rest);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_on_each_backend("/only-later-steps-rerun", test_only_later_steps_rerun);
    add_on_each_backend("/measuring-takes-no-second-buffer", test_measuring_takes_no_second_buffer);
    g_test_add_func("/slabs-leave-room-for-secondary-inputs",
                    test_slabs_leave_room_for_secondary_inputs);
    g_test_add_func("/masks-are-read-ahead", test_masks_are_read_ahead);
    add_on_each_backend("/solvers-resume-exactly", test_solvers_resume_exactly);
    add_on_each_backend("/dragging-stays-within-the-budget", test_dragging_stays_within_the_budget);
    g_test_add_func("/dragging-keeps-few-tables", test_dragging_keeps_few_tables);
    add_on_each_backend("/cancelling-leaves-no-trace", test_cancelling_anywhere_leaves_no_trace);
    return g_test_run();
}
