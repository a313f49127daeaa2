/* A workspace holds no absolute path, and its files are found all the same. */
#include "core/io/common/output.h"
#include "core/ops/registry.h"
#include "core/recipe/recipe-file.h"
#include "core/session/workspace.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>

/* Under the scratch folder, with the folders above it made. */
static char *place(const char *name)
{
    char *path = sl_test_scratch_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    return path;
}

static char *touch(const char *name)
{
    char *path = place(name);
    g_assert_true(sl_save_text(path, "", NULL));
    return path;
}

static char *save(const char *name, const char *input, const char *flat, const char *dark)
{
    g_autofree char *text =
        g_strdup_printf("slicelens-recipe 1\nflat-field flat=%s dark=%s", flat, dark);
    g_autoptr(SlLocation) location = sl_location_new(input, NULL);
    g_autoptr(SlRecipe) recipe = sl_recipe_parse(text, "/steps", NULL);
    char *path = place(name);
    g_assert_true(
        sl_workspace_save(&(SlWorkspace){.input = location, .recipe = recipe}, path, NULL));
    return path;
}

static void assert_lacks(const char *path, const char *secret)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_assert_null(strstr(text, secret));
    g_assert_null(strstr(text, "=/"));
}

static void assert_names(const char *path, const char *input, const char *flat, const char *dark)
{
    g_autoptr(SlWorkspace) workspace = sl_workspace_load(path, NULL);
    const SlStep *step = sl_recipe_step(workspace->recipe, 0);
    const char *found[] = {workspace->input->name,
                           sl_param_text(&step->op->params[0], step->params),
                           sl_param_text(&step->op->params[1], step->params)};
    const char *expected[] = {input, flat, dark};
    for (size_t i = 0; i < G_N_ELEMENTS(found); i++) {
        g_autofree char *canonical = g_canonicalize_filename(found[i], NULL);
        g_assert_cmpstr(canonical, ==, expected[i]);
    }
}

static void test_moved_alone(void)
{
    g_autofree char *input = touch("secret/scan.tif"), *flat = touch("secret/more/flat.tif");
    g_autofree char *path = save("secret/work.slicelens", input, flat, flat);
    assert_lacks(path, "secret");
    g_autofree char *moved = place("other/work.slicelens");
    g_assert_no_errno(g_rename(path, moved));
    assert_names(moved, input, flat, flat);
}

static void test_files_in_the_home_or_on_another_drive(void)
{
    g_autofree char *input = touch("alice/scan.tif"), *flat = touch("alice/a/frame.tif");
    const char *dark = "/unmounted/drive/frame.tif";
    g_autofree char *path = save("public/work.slicelens", input, flat, dark);
    assert_lacks(path, "alice");
    assert_lacks(path, "unmounted");
    g_autofree char *beside = touch("public/scan.tif"), *frame = touch("public/frame.tif");
    assert_names(path, input, flat, dark);

    /* Another user has no such memory. Of two files with one name, only one can lie beside. */
    g_autofree char *state = place("state"), *away = place("state-away");
    g_assert_no_errno(g_rename(state, away));
    g_autofree char *lost = sl_test_scratch_path("public/elsewhere-2/frame.tif");
    assert_names(path, beside, frame, lost);
}

static void test_origin_of_the_first_release(void)
{
    g_autofree char *input = touch("then/scan.tif"), *path = place("now/work.slicelens");
    g_autofree char *text = g_strdup_printf("slicelens-workspace 1\ninput path=scan.tif origin=%s\n"
                                            "slicelens-recipe 1\nflat-field flat=/a dark=/b\n",
                                            input);
    g_assert_true(sl_save_text(path, text, NULL));
    assert_names(path, input, "/a", "/b");
}

static void test_options_are_kept(void)
{
    SlOpenOptions options = {0};
    g_assert_true(sl_open_options_set(&options, "pixel-size", "250nm", NULL));
    g_assert_true(sl_open_options_set(&options, "kind", "Labels", NULL));
    g_autoptr(SlLocation) location = sl_location_new("sample:cells", &options);
    g_autoptr(SlRecipe) recipe = sl_recipe_new();
    g_autofree char *text =
        sl_workspace_format_private(&(SlWorkspace){.input = location, .recipe = recipe});
    g_autoptr(SlWorkspace) again = sl_workspace_parse(text, "/work", NULL);
    options = again->input->options;
    g_assert_cmpstr(options.kind, ==, "labels");
    g_assert_true(options.pixel_size.y == 0.25 && options.pixel_size.z == 0 &&
                  options.default_spacing == 0.25);
}

/* Each operation's own list, in a workspace of the first release. */
static void test_steps_of_version_1_get_their_settings(void)
{
    int migrated = 0;
    for (int i = 0; i < sl_op_count(); i++) {
        const SlOp *op = sl_op_get(i);
        if (!op->version_1_settings)
            continue;
        g_autofree char *old = g_strdup_printf(
            "slicelens-workspace 1\ninput path=sample:cells\nslicelens-recipe 1\n%s", op->id);
        g_autofree char *now =
            g_strdup_printf("slicelens-recipe 2\n%s %s", op->id, op->version_1_settings);
        g_autoptr(GError) error = NULL;
        g_autoptr(SlWorkspace) workspace = sl_workspace_parse(old, "/work", &error);
        g_assert_no_error(error);
        g_autoptr(SlRecipe) expected = sl_recipe_parse(now, "/steps", NULL);
        g_assert_true(sl_recipe_equal(workspace->recipe, expected));
        migrated++;
    }
    g_assert_cmpint(migrated, >, 0);
}

int main(int argc, char **argv)
{
    g_autofree char *home = sl_test_scratch_path("alice"), *state = sl_test_scratch_path("state");
    g_setenv("HOME", home, TRUE);
    g_setenv("XDG_STATE_HOME", state, TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/workspace/moved-alone", test_moved_alone);
    g_test_add_func("/workspace/distant-files", test_files_in_the_home_or_on_another_drive);
    g_test_add_func("/workspace/origin", test_origin_of_the_first_release);
    g_test_add_func("/workspace/options", test_options_are_kept);
    g_test_add_func("/workspace/migration", test_steps_of_version_1_get_their_settings);
    return g_test_run();
}
