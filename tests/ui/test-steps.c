/* The list of steps and its generated controls. */
#include "core/ops/registry.h"
#include "core/recipe/recipe-words.h"
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"

#include <math.h>
#include <string.h>

static void act_on_card(SlDriver *driver, const char *card, const char *action)
{
    g_assert_true(gtk_widget_activate_action(sl_driver_find(driver, card), action, NULL));
}

SL_DRIVER_TEST(test_select_bypass_reorder_remove)
{
    sl_driver_open(driver, "sample:shapes");
    g_autoptr(GBytes) input = sl_driver_picture(driver);
    sl_driver_add_step(driver, "gaussian");
    g_autoptr(GBytes) blurred = sl_driver_picture(driver);
    sl_driver_add_step(driver, "canny");
    g_autoptr(GBytes) edges = sl_driver_picture(driver);
    g_assert_false(g_bytes_equal(input, blurred) || g_bytes_equal(blurred, edges));

    sl_driver_click(driver, "input");
    g_assert_true(sl_driver_shows(driver, input));
    sl_driver_click(driver, "step-0 select");
    g_assert_true(sl_driver_shows(driver, blurred));
    gtk_switch_set_active(sl_driver_find(driver, "step-1 enabled"), FALSE);
    g_assert_true(sl_driver_shows(driver, blurred));
    sl_driver_compare_with_cli(driver, "npy", NULL);
    gtk_switch_set_active(sl_driver_find(driver, "step-1 enabled"), TRUE);
    g_assert_true(sl_driver_shows(driver, edges));

    act_on_card(driver, "step-1", "step.move-up");
    sl_driver_assert_steps(driver, "canny gaussian");
    g_assert_false(sl_driver_shows(driver, edges));
    sl_driver_compare_with_cli(driver, "npy", NULL);
    act_on_card(driver, "step-0", "step.remove");
    sl_driver_assert_steps(driver, "gaussian");
    g_assert_true(sl_driver_shows(driver, blurred));
    gtk_widget_activate_action(driver->window, "win.remove-step", NULL);
    sl_driver_assert_steps(driver, "");
    g_assert_true(sl_driver_shows(driver, input));
}

SL_DRIVER_TEST(test_typed_values)
{
    sl_driver_open(driver, "sample:shapes");
    sl_driver_add_step(driver, "gaussian");
    GtkWidget *scale = sl_driver_find(driver, "step-0 sigma GtkScale");
    sl_driver_type(driver, "step-0 sigma", "3,25");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, 3.25);
    const char *wrong[] = {"-1", "<b>wide", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        sl_driver_type(driver, "step-0 sigma", wrong[i]);
        g_assert_nonnull(strstr(sl_driver_read(driver, "step-0 sigma error"), "sigma"));
        g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, 3.25);
        g_assert_cmpstr(gtk_editable_get_text(sl_driver_find(driver, "step-0 sigma SlField")), ==,
                        "3.25");
    }
    sl_driver_type(driver, "step-0 sigma", "3.25");
    g_assert_cmpstr(sl_driver_read(driver, "step-0 sigma error"), ==, "");
    sl_driver_settle(driver);
    g_assert_true(sl_driver_find(driver, "step-0 sigma GtkScale") == scale);
}

SL_DRIVER_TEST(test_failing_step_shows_the_one_before)
{
    sl_driver_open(driver, "sample:shapes");
    sl_driver_add_step(driver, "gaussian");
    g_autoptr(GBytes) blurred = sl_driver_picture(driver);
    sl_driver_add_step(driver, "convolve");
    sl_driver_type(driver, "step-1 kernel", "absent-psf.tif");
    g_assert_true(sl_driver_shows(driver, blurred));
    g_assert_nonnull(strstr(sl_driver_read(driver, "step-1 step-error"), "absent-psf.tif"));
    g_assert_nonnull(strstr(sl_driver_read(driver, "view-error"), "absent-psf.tif"));
    sl_driver_type(driver, "step-1 kernel", "1,0,-1");
    g_assert_false(sl_driver_shows(driver, blurred));
    g_assert_cmpstr(sl_driver_read(driver, "view-error"), ==, "");
}

SL_DRIVER_TEST(test_auto_shows_the_value_used)
{
    sl_driver_open(driver, "sample:shapes");
    sl_driver_add_step(driver, "canny");
    g_autoptr(GBytes) automatic = sl_driver_picture(driver);
    g_assert_true(isnan(sl_driver_param(driver, 0, "high")));
    double shown =
        g_ascii_strtod(gtk_editable_get_text(sl_driver_find(driver, "step-0 high SlField")), NULL);
    g_assert_cmpfloat(shown, >, 0);

    sl_driver_click(driver, "step-0 high GtkToggleButton");
    g_assert_cmpfloat_with_epsilon(sl_driver_param(driver, 0, "high"), shown, shown * 1e-3);
    g_assert_true(sl_driver_shows(driver, automatic));
    sl_driver_click(driver, "step-0 high GtkToggleButton");
    g_assert_true(isnan(sl_driver_param(driver, 0, "high")));
}

static float two_bands(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (x > 60 ? 100.0f : 0.0f) + (y > 40 ? 100.0f : 0.0f);
}

SL_DRIVER_TEST(test_hough_lines_brings_its_edges)
{
    g_autofree char *path = sl_test_write_image("bands.npy", 160, 140, 1, two_bands);
    sl_driver_open(driver, path);
    sl_driver_add_step(driver, "hough-lines");
    sl_driver_assert_steps(driver, "canny hough-lines");
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_cmpint(frame->view.content.show, ==, SL_SHOW_PICTURE);
    g_assert_cmpuint(frame->overlays->len, ==, 2);

    double x = 20;
    double y = 40.5;
    sl_viewport_to_surface(&frame->viewport, &x, &y);
    for (int is_on = 1; is_on >= 0; is_on--) {
        cairo_surface_t *screen = sl_driver_capture(driver, sl_driver_find(driver, "canvas"));
        bool has_colour = false;
        for (int dy = -8; dy <= 8; dy++) {
            uint32_t pixel = sl_test_pixel(screen, (int)x, (int)y + dy);
            has_colour |= (pixel & 0xffffff) != (pixel & 0xff) * 0x010101UL;
        }
        cairo_surface_destroy(screen);
        g_assert_cmpint(has_colour, ==, is_on);
        sl_driver_click(driver, "overlays");
    }
    sl_driver_compare_with_cli(driver, "png", "--overlays", NULL);

    sl_driver_click(driver, "table");
    sl_driver_settle(driver);
    g_assert_cmpstr(sl_driver_read(driver, "table-summary"), ==, "2 rows");
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

SL_DRIVER_TEST(test_edges_are_not_added_twice)
{
    sl_driver_open(driver, "sample:shapes");
    sl_driver_add_step(driver, "canny");
    sl_driver_add_step(driver, "hough-lines");
    sl_driver_assert_steps(driver, "canny hough-lines");
}

SL_DRIVER_TEST(test_search_finds_every_operation)
{
    sl_driver_open(driver, "sample:shapes");
    GtkWidget *search = sl_driver_find(driver, "SlOpChooser GtkSearchEntry");
    GtkListBox *list = sl_driver_find(driver, "SlOpChooser GtkListBox");
    for (int i = 0; i < sl_op_count(); i++) {
        gtk_editable_set_text(GTK_EDITABLE(search), sl_op_get(i)->id);
        g_assert_cmpstr(gtk_widget_get_name(GTK_WIDGET(gtk_list_box_get_selected_row(list))), ==,
                        sl_op_get(i)->id);
    }
    gtk_editable_set_text(GTK_EDITABLE(search), "xyzzy");
    g_signal_emit_by_name(search, "activate");
    gtk_editable_set_text(GTK_EDITABLE(search), "Blur");
    g_assert_false(gtk_widget_get_child_visible(sl_driver_find(driver, "SlOpChooser canny")));
    g_signal_emit_by_name(search, "activate");
    sl_driver_assert_steps(driver, "gaussian");
}

SL_DRIVER_TEST(test_search_sets_the_choice_meant)
{
    sl_driver_open(driver, "sample:shapes");
    GtkEditable *search = sl_driver_find(driver, "SlOpChooser GtkSearchEntry");
    GtkLabel *settings = sl_driver_find(driver, "SlOpChooser morphology settings");
    gtk_editable_set_text(search, "Top hat");
    g_assert_cmpstr(gtk_label_get_text(settings), ==, "Action: top-hat");
    g_signal_emit_by_name(search, "activate");
    gtk_editable_set_text(search, "morphology");
    g_assert_false(gtk_widget_get_visible(GTK_WIDGET(settings)));
    g_signal_emit_by_name(search, "activate");
    sl_driver_settle(driver);
    g_autoptr(SlRecipe) expected = sl_recipe_new();
    sl_recipe_append_words(expected, SL_CHOICES("morphology", "action=top-hat", "morphology"),
                           NULL);
    g_assert_true(sl_recipe_equal(sl_model_get_recipe(driver->document->model), expected));
    sl_driver_act(driver, "win.undo", NULL);
    sl_driver_act(driver, "win.undo", NULL);
    sl_driver_assert_steps(driver, "");
}

/* Showing a step's controls must never change its values. */
SL_DRIVER_TEST(test_every_operation_has_its_controls)
{
    g_autofree char *path = sl_test_write_image("bands.npy", 80, 60, 1, two_bands);
    sl_driver_open(driver, path);
    for (int i = 0; i < sl_op_count(); i++) {
        const SlOp *op = sl_op_get(i);
        g_autoptr(SlRecipe) recipe = sl_recipe_new();
        SlStep *step = sl_recipe_insert(recipe, 0, op, NULL);
        if (op->hooks.iterations_key) /* a picture that is no scan can take long to converge */
            g_assert_true(sl_step_set(step, op->hooks.iterations_key, "2", NULL));
        sl_model_set_recipe(driver->document->model, recipe, 0);
        sl_driver_settle(driver);
        g_assert_true(sl_model_get_recipe(driver->document->model) == recipe);
        for (int k = 0; k < op->param_count; k++) {
            const SlParam *param = &op->params[k];
            g_autofree char *editor = g_strconcat("step-0 ", param->key, NULL);
            if (!param->is_advanced)
                g_assert_cmpint(gtk_widget_get_mapped(sl_driver_find(driver, editor)), ==,
                                sl_param_applies(param, step->params));
        }
    }
}

SL_DRIVER_TEST(test_new_steps_go_where_they_belong)
{
    sl_driver_open(driver, "sample:cells");
    sl_driver_add_step(driver, "measure");
    sl_driver_assert_steps(driver, "threshold measure");
    sl_driver_add_step(driver, "gaussian");
    sl_driver_assert_steps(driver, "gaussian threshold measure");
    sl_driver_add_step(driver, "morphology");
    sl_driver_add_step(driver, "watershed");
    sl_driver_add_step(driver, "fraction");
    sl_driver_assert_steps(driver, "gaussian threshold morphology watershed measure fraction");
    g_assert_null(sl_driver_settle(driver)->error);

    sl_driver_start(driver, "sample:scan", "flat-field minus-log reconstruct");
    sl_driver_add_step(driver, "remove-stripes");
    sl_driver_assert_steps(driver, "flat-field minus-log remove-stripes reconstruct");
}

SL_DRIVER_TEST(test_a_step_takes_the_channel_in_view)
{
    sl_driver_open(driver, "sample:cells");
    sl_driver_type(driver, "channel-in-view", "1");
    sl_driver_add_step(driver, "label");
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_cmpfloat(sl_findings_value(frame->steps[0].findings, "channel"), ==, 1);
}

int sl_suite_steps(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/steps/select-bypass-reorder-remove", test_select_bypass_reorder_remove, NULL);
    sl_driver_add("/steps/typed-values", test_typed_values, NULL);
    sl_driver_add("/steps/failing-step", test_failing_step_shows_the_one_before, NULL);
    sl_driver_add("/steps/auto", test_auto_shows_the_value_used, NULL);
    sl_driver_add("/steps/hough-lines", test_hough_lines_brings_its_edges, NULL);
    sl_driver_add("/steps/edges-once", test_edges_are_not_added_twice, NULL);
    sl_driver_add("/steps/placement", test_new_steps_go_where_they_belong, NULL);
    sl_driver_add("/steps/channel-in-view", test_a_step_takes_the_channel_in_view, NULL);
    sl_driver_add("/steps/search", test_search_finds_every_operation, NULL);
    sl_driver_add("/steps/search-sets-choice", test_search_sets_the_choice_meant, NULL);
    sl_driver_add("/steps/every-operation", test_every_operation_has_its_controls, NULL);
    return g_test_run();
}
