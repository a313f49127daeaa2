/* Finding operations by the words of other programs, and what descriptors declare for the window.
 */
#include "core/engine/recipe.h"
#include "core/ops/registry.h"
#include "core/ops/search.h"

/* Empty if nothing matches. */
static char *find_best(const char *text)
{
    g_autoptr(GArray) matches = sl_op_search(text);
    return matches->len > 0 ? sl_op_match_format(&g_array_index(matches, SlOpMatch, 0))
                            : g_strdup("");
}

static void test_usual_words(void)
{
    static const char *const cases[][2] = {
        {"OSEM", "em strength=0 subsets=10 iterations=3"},
        {"OS-EM", "em strength=0 subsets=10 iterations=3"},
        {"MLEM", "em strength=0 subsets=1"},
        {"FBP", "reconstruct"},
        {"filtered backprojection", "reconstruct"},
        {"gridrec", "reconstruct method=gridding"},
        {"Otsu", "threshold method=otsu"},
        {"otsu threshold", "threshold method=otsu"},
        {"skimage.filters.threshold_otsu", "threshold method=otsu"},
        {"thresh", "threshold"},
        {"connected components", "label"},
        {"Richardson-Lucy", "deconvolve"},
        {"Richardson–Lucy", "deconvolve"},
        {"richardson_lucy", "deconvolve"},
        {"erode", "morphology action=erode"},
        {" ERODE ", "morphology action=erode"},
        {"binary_erosion", "morphology action=erode"},
        {"dil", "morphology action=dilate"},
        {"opening", "morphology action=open"},
        {"top-hat", "morphology action=top-hat"},
        {"Top Hat", "morphology action=top-hat"},
        {"white_tophat", "morphology action=top-hat"},
        {"binary_fill_holes", "morphology action=fill-holes"},
        {"Subtract Background...", "subtract-background"},
        {"filter", "gaussian"},
        {"intensity projection", "project"},
        {"morph", "morphology"},
        {"MIP", "project method=max"},
        {"MinIP", "project method=min"},
        {"FFT", "spectrum"},
        {"rotate", "transform"},
        {"flip vertically", "transform flip=y"},
        {"Sobel", "convolve kernel=sobel"},
        {"Laplacian", "convolve kernel=laplacian"},
        {"drift", "register model=shift"},
        {"ring removal", "remove-stripes"},
        {"ring", "remove-stripes"},
        {"tomopy.remove_all_stripe", "remove-stripes method=all"},
        {"CLAHE", "clahe"},
        {"EDT", "distance"},
        {"distance_transform_edt", "distance"},
        {"blur", "gaussian"},
        {"necks", "watershed"},
        /* Methods that no operation has must not lead to one that only resembles them. */
        {"SIRT", ""},
        {"non-local means", ""},
        {"xyzzy\xff", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *best = find_best(cases[i][0]);
        if (!g_str_equal(best, cases[i][1]))
            g_test_fail_printf("'%s' finds '%s', not '%s'", cases[i][0], best, cases[i][1]);
    }
}

static void test_names_come_first(void)
{
    for (int i = 0; i < sl_op_count(); i++) {
        g_autofree char *by_id = find_best(sl_op_get(i)->id);
        g_autofree char *by_title = find_best(sl_op_get(i)->title);
        g_assert_cmpstr(by_id, ==, sl_op_get(i)->id);
        g_assert_cmpstr(by_title, ==, sl_op_get(i)->id);
    }
    g_autoptr(GArray) all = sl_op_search(" - ");
    g_assert_cmpint(all->len, ==, sl_op_count());
}

static void assert_settings_apply(const SlOp *op, const char *text)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_new();
    SlStep *step = sl_recipe_insert(recipe, 0, op, NULL);
    g_autoptr(GArray) settings = sl_settings_split(text);
    for (guint i = 0; i < settings->len; i++) {
        SlSetting setting = g_array_index(settings, SlSetting, i);
        g_autoptr(GError) error = NULL;
        const SlParam *param = sl_op_find_param(op, setting.key, &error);
        g_assert_no_error(error);
        sl_step_set(step, setting.key, setting.value, &error);
        g_assert_no_error(error);
        g_assert_true(sl_param_applies(param, step->params));
        /* A misspelt preset would otherwise pass as the name of a file. */
        g_assert_true(!param->choices || g_strv_contains(param->choices, setting.value));
    }
}

static void assert_phrase_finds(const char *phrase, const SlOp *op, const char *settings)
{
    g_autoptr(GArray) matches = sl_op_search(phrase);
    for (guint i = 0; i < matches->len; i++) {
        SlOpMatch match = g_array_index(matches, SlOpMatch, i);
        if (match.op == op && match.is_exact && g_strcmp0(match.settings, settings) == 0)
            return;
    }
    g_test_fail_printf("'%s' does not lead to its keyword of %s", phrase, op->id);
}

static void test_every_keyword(void)
{
    for (int i = 0; i < sl_op_count(); i++) {
        const SlOp *op = sl_op_get(i);
        for (const SlKeyword *keyword = op->keywords; keyword && keyword->phrases; keyword++) {
            assert_settings_apply(op, keyword->settings);
            g_auto(GStrv) phrases = g_strsplit(keyword->phrases, ",", 0);
            for (char **phrase = phrases; *phrase; phrase++)
                assert_phrase_finds(*phrase, op, keyword->settings);
        }
    }
}

static void test_an_unknown_name_suggests_a_step(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(sl_op_find("erode", &error));
    g_assert_cmpstr(error->message, ==,
                    "erode: no such operation; did you mean morphology action=erode?");
}

static void assert_has_param(const SlOp *op, const char *key, SlParamType type)
{
    const SlParam *param = sl_op_find_param(op, key, NULL);
    g_assert_nonnull(param);
    g_assert_cmpint(param->type, ==, type);
}

static void test_hooks_name_real_parameters(void)
{
    for (int i = 0; i < sl_op_count(); i++) {
        const SlOp *op = sl_op_get(i);
        if (op->hooks.iterations_key)
            assert_has_param(op, op->hooks.iterations_key, SL_PARAM_INTEGER);
        if (op->hooks.filter && op->hooks.filter->weights_key)
            assert_has_param(op, op->hooks.filter->weights_key, SL_PARAM_TEXT);
        for (int side = 0; op->hooks.rectangle_keys && side < 4; side++)
            assert_has_param(op, op->hooks.rectangle_keys[side], SL_PARAM_INTEGER);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/search/usual-words", test_usual_words);
    g_test_add_func("/search/names-come-first", test_names_come_first);
    g_test_add_func("/search/every-keyword", test_every_keyword);
    g_test_add_func("/search/unknown-name", test_an_unknown_name_suggests_a_step);
    g_test_add_func("/hooks/parameters", test_hooks_name_real_parameters);
    return g_test_run();
}
