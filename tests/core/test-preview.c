/* Reduced previews resemble the exact result, and never take its place. */
#include "core/ops/registry.h"
#include "core/view/preview.h"
#include "core/view/renderer.h"
#include "tests/core/fixtures.h"

typedef struct {
    const char *words;
    SlShape shape;
    double error; /* the RMS difference, as a share of the exact result's RMS */
} Likeness;

static double relative_error(const Result *preview, const Result *exact)
{
    double difference = 0, magnitude = 0;
    for (int64_t i = 0; i < sl_box_samples(exact->box, exact->shape); i++) {
        difference += pow(preview->samples[i] - exact->samples[i], 2);
        magnitude += pow(exact->samples[i], 2);
    }
    return sqrt(difference / magnitude);
}

static Result compute_reduced(SlEngine *engine, SlSource *input, SlRecipe *recipe, const SlBox *box)
{
    int reductions[SL_RECIPE_MAX_STEPS] = {0};
    reductions[sl_recipe_length(recipe) - 1] = 4;
    engine->downsampling = reductions;
    Result result = compute(engine, input, recipe, box);
    engine->downsampling = NULL;
    return result;
}

static void test_a_preview_resembles_the_result(SlBackend backend)
{
    const SlShape plane = {1, 1, 1, 203, 258}, colors = {1, 1, 3, 130, 131};
    const SlShape volume = {1, 9, 1, 99, 130};
    const Likeness cases[] = {
        {"gaussian sigma=16", colors, 0.02},
        {"gaussian sigma=8", volume, 0.02},
        {"median size=19", plane, 0.04},
        {"morphology action=dilate radius=20 mask=rect:0,0,120,100", plane, 0.1},
        {"gaussian threshold distance", plane, 0.15},
        {"gaussian threshold distance", volume, 0.3}, /* objects of two reduced pixels */
        {"gaussian threshold thickness", plane, 0.3},
        {"gaussian sigma=4 deconvolve sigma=4 iterations=5", plane, 0.05},
        {"gaussian radon count=64", plane, 0.05},
        {"gaussian radon count=201 angles=10:190 reconstruct center=128.5 angles=10:190", plane,
         0.15},
        {"expression formula=v*(hypot(x-64,y-49)<45) gaussian sigma=4 axes=xy radon count=120 "
         "em iterations=10 center=64.5",
         volume, 0.1},
        {"expression formula=v*(hypot(x-64,y-49)<45) gaussian sigma=4 axes=xy radon count=120 "
         "em iterations=2 subsets=40 center=64.5",
         volume, 0.1},
    };
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    for (const Likeness *each = cases; each < cases + G_N_ELEMENTS(cases); each++) {
        g_autoptr(SlSource) input = new_blobs(each->shape);
        g_autoptr(SlRecipe) recipe = recipe_of(each->words);
        g_auto(Result) preview = compute_reduced(engine, input, recipe, NULL);
        g_auto(Result) exact = compute(engine, input, recipe, NULL);
        g_assert_cmpstr(preview.error, ==, NULL);
        double error = relative_error(&preview, &exact);
        g_test_message("%s: %g", each->words, error);
        g_assert_cmpfloat(error, >, 0);
        g_assert_cmpfloat(error, <, each->error);
    }
}

static void test_every_preview_runs_on_a_part(SlBackend backend)
{
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 5, 1, 70, 99});
    const SlBox part = {0, {1, 2}, {2, 3}};
    int previewed = 0;
    for (int i = 0; i < sl_op_count(); i++) {
        if (sl_op_get(i)->preview == SL_PREVIEW_NONE)
            continue;
        g_autofree char *words = g_strconcat("threshold ", sl_op_get(i)->id, NULL);
        g_autoptr(SlRecipe) recipe = recipe_of(words);
        g_auto(Result) preview = compute_reduced(engine, input, recipe, &part);
        g_test_message("%s: %s", words, preview.error ? preview.error : "previewed");
        g_auto(Result) exact = compute(engine, input, recipe, &part);
        g_assert_true(preview.samples || !exact.samples);
        previewed += preview.samples != NULL;
    }
    g_assert_cmpint(previewed, >=, 18);
}

static void keep_preview(SlFrame *frame, void *data)
{
    if (frame->downsampling > 1)
        g_ptr_array_add(data, frame);
    else
        sl_frame_free(frame);
}

static void test_the_exact_frame_follows(SlBackend backend)
{
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    g_autoptr(SlEngine) fresh = open_engine(backend, 0);
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 400, 400});
    g_autoptr(SlRecipe) recipe = recipe_of("transform angle=3 gaussian sigma=3 statistics");
    g_autoptr(GPtrArray) shown = g_ptr_array_new_with_free_func((GDestroyNotify)sl_frame_free);
    const SlRequest request = {input, recipe, .view.content.step = 2, .viewport = {64, 64}};
    const SlMonitor monitor = {.data = shown};
    g_auto(SlRenderer) renderer = {.engine = engine};
    SlPreviews previews = {.steps[1] = {sl_recipe_step(recipe, 1)->op, 4}};

    g_autoptr(SlFrame) exact =
        sl_renderer_render_with_preview(&renderer, &previews, &request, &monitor, keep_preview);
    g_assert_cmpuint(shown->len, ==, 1);
    const SlFrame *preview = shown->pdata[0];
    g_assert_true(preview->is_partial && !exact->is_partial);
    g_assert_true(sl_shape_equal(preview->info.shape, exact->info.shape));
    g_assert_nonnull(preview->steps[0].findings);
    g_assert_null(preview->steps[2].findings);

    g_autoptr(SlFrame) plain = sl_render_frame(fresh, &request, NULL);
    g_assert_cmpfloat(sl_findings_value(exact->steps[2].findings, "std"), ==,
                      sl_findings_value(plain->steps[2].findings, "std"));
    g_assert_cmpfloat(exact->data_max, ==, plain->data_max);

    previews.steps[1].factor = 4;
    g_autoptr(SlFrame) cached =
        sl_renderer_render_with_preview(&renderer, &previews, &request, &monitor, keep_preview);
    g_assert_nonnull(cached);
    g_assert_cmpuint(shown->len, ==, 1);
}

static bool stop_in_first_step(G_GNUC_UNUSED void *data, int step)
{
    return step == 0;
}

static int count_reduced(const SlCache *cache)
{
    int count = 0;
    for (guint i = 0; i < cache->entries->len; i++)
        count += ((const SlEntry *)cache->entries->pdata[i])->is_downsampled;
    return count;
}

/* Neither a cancelled step nor the exact result's need for room loses the smaller copy. */
static void test_the_smaller_input_lasts_for_a_drag(SlBackend backend)
{
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, 256, 256});
    g_autoptr(SlRecipe) recipe = recipe_of("gaussian sigma=8");
    SL_BLOCK block = {0};
    g_auto(SlEvaluation) preview = {0};
    engine->downsampling = (int[SL_RECIPE_MAX_STEPS]){4};
    sl_evaluation_begin(&preview, engine, input, recipe,
                        &(SlMonitor){.is_cancelled = stop_in_first_step});
    engine->downsampling = NULL;
    const SlNode *smaller = sl_plan_node(preview.plan, 0)->preview_node->input;
    preview.step = 0;
    g_assert_cmpint(sl_evaluate(&preview, smaller, sl_box_slice(smaller->info.shape, 0, 0), &block),
                    ==, SL_OK);
    sl_block_release(&block);

    g_auto(SlEvaluation) exact = {0};
    g_autoptr(SlRecipe) other = recipe_of("median");
    g_auto(Result) unused = compute(engine, input, other, NULL);
    sl_evaluation_begin(&exact, engine, input, recipe, NULL);
    g_assert_true(sl_cache_evict(&engine->cache, engine->device, exact.plan));
    g_assert_cmpint(count_reduced(&engine->cache), ==, 1);
}

#define SLOW_SIDE 256

static int64_t delay_us;

/* A blur that takes delay_us at full size, and tells its progress meanwhile. */
static SlStatus run_with_delay(SlRun *run)
{
    int64_t end = g_get_monotonic_time() + (run->node->info.shape.x == SLOW_SIDE ? delay_us : 0);
    while (g_get_monotonic_time() < end) {
        SL_TRY(sl_run_progress(run, 0.5));
        g_usleep(1000);
    }
    return sl_op_find("gaussian", NULL)->run(run);
}

typedef struct {
    SlEngine *engine;
    SlPreviews previews;
    SlOp op;
    int moves, previewed, progress_reports;
} Slider;

static void count_preview(SlFrame *frame, void *data)
{
    ((Slider *)data)->previewed += frame->downsampling > 1;
    sl_frame_free(frame);
}

static void count_progress(void *data, G_GNUC_UNUSED int step, G_GNUC_UNUSED double fraction)
{
    ((Slider *)data)->progress_reports++;
}

static Slider new_slider(SlEngine *engine)
{
    Slider slider = {engine, .op = *sl_op_find("gaussian", NULL)};
    slider.op.run = run_with_delay;
    return slider;
}

static bool move_shows_preview(Slider *slider, int delay_ms)
{
    g_autoptr(SlSource) input = new_blobs((SlShape){1, 1, 1, SLOW_SIDE, SLOW_SIDE});
    g_autofree char *words = g_strdup_printf("gaussian sigma=%d", ++slider->moves);
    g_autoptr(SlRecipe) recipe = recipe_of(words);
    sl_recipe_step(recipe, 0)->op = &slider->op;
    delay_us = (int64_t)1000 * delay_ms;
    slider->previewed = 0;
    g_auto(SlRenderer) renderer = {.engine = slider->engine};
    g_autoptr(SlFrame) exact = sl_renderer_render_with_preview(
        &renderer, &slider->previews, &(SlRequest){input, recipe, .viewport = {64, 64}},
        &(SlMonitor){.progress = count_progress, .data = slider}, count_preview);
    g_assert_true(!exact->error && exact->downsampling <= 1);
    return slider->previewed > 0;
}

static void test_a_step_that_stays_slow_is_previewed(SlBackend backend)
{
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    Slider slider = new_slider(engine);
    move_shows_preview(&slider, 60);
    move_shows_preview(&slider, 60);
    g_assert_true(move_shows_preview(&slider, 60));
    slider = new_slider(engine);
    g_assert_true(move_shows_preview(&slider, 400));
}

static void test_a_slow_first_run_on_a_gpu_is_forgiven(void)
{
    g_autoptr(SlEngine) engine = open_engine(SL_BACKEND_CUDA, 0);
    if (!engine)
        return;
    Slider slider = new_slider(engine);
    move_shows_preview(&slider, 0);
    slider = new_slider(engine);
    g_assert_false(move_shows_preview(&slider, 60));
    g_assert_false(move_shows_preview(&slider, 0));
}

static void test_a_slow_step_with_no_preview_tells_its_progress(SlBackend backend)
{
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    Slider slider = new_slider(engine);
    slider.op.preview = SL_PREVIEW_NONE;
    g_assert_false(move_shows_preview(&slider, 300));
    g_assert_cmpint(slider.progress_reports, >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_on_each_backend("/preview/resembles-the-result", test_a_preview_resembles_the_result);
    add_on_each_backend("/preview/runs-on-a-part", test_every_preview_runs_on_a_part);
    add_on_each_backend("/preview/exact-frame-follows", test_the_exact_frame_follows);
    add_on_each_backend("/preview/smaller-input-lasts", test_the_smaller_input_lasts_for_a_drag);
    add_on_each_backend("/preview/stays-slow", test_a_step_that_stays_slow_is_previewed);
    g_test_add_func("/preview/slow-first-run/cuda", test_a_slow_first_run_on_a_gpu_is_forgiven);
    add_on_each_backend("/preview/progress", test_a_slow_step_with_no_preview_tells_its_progress);
    return g_test_run();
}
