/* What covers a whole volume is worked out once, and holds for whichever slice is in view. */
#include "tests/core/fixtures.h"

static const SlShape shape = {1, 12, 1, 40, 50};

static void count_call(void *count, G_GNUC_UNUSED int step, G_GNUC_UNUSED double fraction)
{
    ++*(int *)count;
}

static void test_volume_is_computed_once(SlBackend backend)
{
    static const char *const recipes[] = {"threshold label", "threshold watershed",
                                          "threshold distance", "canny label"};
    g_autoptr(SlSource) input = new_blobs(shape);
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++) {
        g_autoptr(SlEngine) engine = open_engine(backend, 0);
        if (!engine)
            return;
        g_autoptr(SlEngine) fresh = open_engine(backend, 0);
        g_autoptr(SlRecipe) recipe = recipe_of(recipes[i]);
        g_auto(Result) whole = compute(fresh, input, recipe, NULL);
        for (int z = 0; z < shape.z; z++) {
            SlBox box = sl_box_slice(shape, 0, z);
            g_auto(Result) slice = compute(engine, input, recipe, &box);
            g_assert_cmpint(slice.computed_steps, ==, z == 0 ? 2 : 0);
            g_assert_true(results_agree(&slice, &whole, (SlTolerance){0}));
        }
    }
}

/* A walk over the volume reports its progress, and a slice served from the cache does not. */
static void test_volume_is_measured_once(SlBackend backend)
{
    static const char *const names[] = {"count", "sum", "fraction"};
    g_autoptr(SlEngine) engine = open_engine(backend, 0);
    if (!engine)
        return;
    g_autoptr(SlEngine) fresh = open_engine(backend, 0);
    g_autoptr(SlSource) input = new_blobs(shape);
    static const char *const recipes[] = {"threshold label measure", "threshold statistics",
                                          "threshold fraction"};
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++) {
        g_autoptr(SlRecipe) recipe = recipe_of(recipes[i]);
        g_auto(Result) whole = compute(fresh, input, recipe, NULL);
        for (int z = 0; z < shape.z; z++) {
            int calls = 0;
            SlBox box = sl_box_slice(shape, 0, z);
            g_auto(SlEvaluation) evaluation;
            sl_evaluation_begin(&evaluation, engine, input, recipe,
                                &(SlMonitor){.progress = count_call, .data = &calls});
            const SlNode *last = sl_plan_node(evaluation.plan, sl_recipe_length(recipe) - 1);
            SL_BLOCK block = {0};
            g_assert_cmpint(sl_evaluate(&evaluation, last, box, &block), ==, SL_OK);
            g_assert_cmpint(calls > 0, ==, z == 0);
            g_assert_cmpfloat(sl_findings_value(sl_block_findings(&block), names[i]), ==,
                              sl_findings_value(whole.findings, names[i]));
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_on_each_backend("/scrolling/computed-once", test_volume_is_computed_once);
    add_on_each_backend("/scrolling/measured-once", test_volume_is_measured_once);
    return g_test_run();
}
