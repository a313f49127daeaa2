/* Work without a mouse. */
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"

static float ramp(int64_t x, int64_t y, int64_t z)
{
    return (float)(x + 100 * y + 10000 * z);
}

static void start(SlDriver *driver)
{
    g_autofree char *path = sl_test_write_image("ramp.npy", 61, 61, 5, ramp);
    sl_driver_open(driver, path);
    sl_point_at(sl_on_screen(driver->window, 300, 20), "sleep 0");
}

static bool has_focus_within(GtkWidget *widget)
{
    GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(widget));
    return focus && (focus == widget || gtk_widget_is_ancestor(focus, widget));
}

/* The same as the Tab key, without a process for each press. */
static void tab_to(SlDriver *driver, const char *path)
{
    for (int presses = 0; !has_focus_within(sl_driver_find(driver, path)); presses++) {
        g_assert_cmpint(presses, <, 200);
        g_signal_emit_by_name(driver->window, "move-focus", GTK_DIR_TAB_FORWARD);
    }
}

SL_DRIVER_TEST(test_steps_and_sweeps)
{
    start(driver);
    sl_press_keys(driver, "ctrl+n m e d i a n Return");
    sl_driver_assert_steps(driver, "median");
    double size = sl_driver_param(driver, 0, "size");
    tab_to(driver, "step-0 size GtkScale");
    sl_press_keys(driver, "Page_Down");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "size"), !=, size);
    tab_to(driver, "step-0 size sweep");
    sl_press_keys(driver, "space");
    SL_WAIT_UNTIL(gtk_widget_get_mapped(sl_driver_find(driver, "SlSweepSheet")));
    sl_press_keys(driver, "Return");
    SL_WAIT_UNTIL(gtk_widget_get_mapped(sl_driver_find(driver, "canvas")));
    g_assert_cmpfloat(sl_driver_param(driver, 0, "size"), ==, 1);
    sl_press_keys(driver, "ctrl+d alt+Right");
    g_assert_cmpint(sl_driver_settle(driver)->view.content.compare, ==, SL_COMPARE_WIPE);
    g_assert_cmpint(sl_driver_settle(driver)->view.content.z, ==, 3);
    tab_to(driver, "range-histogram");
    g_assert_cmpfloat(sl_driver_settle(driver)->view.style.high, ==, ramp(60, 60, 4));
    sl_press_keys(driver, "shift+Left");
    g_assert_cmpfloat(sl_driver_settle(driver)->view.style.high, <, ramp(60, 60, 4));
}

SL_DRIVER_TEST(test_undo_from_within_a_field)
{
    start(driver);
    sl_driver_add_step(driver, "gaussian");
    tab_to(driver, "step-0 sigma SlField");
    sl_press_keys(driver, "5 Return");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, 5);
    sl_press_keys(driver, "7 ctrl+z");
    g_assert_cmpstr(gtk_editable_get_text(sl_driver_find(driver, "step-0 sigma SlField")), ==, "5");
    sl_press_keys(driver, "ctrl+z");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, 2);
    sl_press_keys(driver, "ctrl+shift+z");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, 5);
    sl_press_keys(driver, "ctrl+z ctrl+z");
    sl_driver_assert_steps(driver, "");
}

SL_DRIVER_TEST(test_the_pointer)
{
    start(driver);
    sl_press_keys(driver, "ctrl+k shift+Right ctrl+shift+Up Home");
    SL_WAIT_UNTIL(g_str_has_suffix(sl_driver_read(driver, "readout"), " 21431"));
    const SlTable *profile = sl_scheduler_get_panel_data(driver->document->scheduler)->profile;
    g_assert_cmpfloat(sl_table_row(profile, 0)[1], ==, ramp(31, 14, 2));

    sl_driver_add_step(driver, "statistics");
    sl_driver_choose(driver, "step-0 mask", "Rectangle");
    sl_press_keys(driver, "ctrl+m space ctrl+shift+Down ctrl+shift+Left space");
    g_assert_cmpstr(gtk_editable_get_text(sl_driver_find(driver, "step-0 mask SlField")), ==,
                    "rect:15,14,16,16");
}

SL_DRIVER_TEST(test_the_list_of_shortcuts)
{
    start(driver);
    sl_press_keys(driver, "ctrl+question");
    SL_WAIT_UNTIL(sl_driver_find_text("Hold to see the step before"));
    g_assert_nonnull(sl_driver_find_text("Shift+Ctrl+Z"));
    gtk_window_destroy(sl_driver_find_dialog(ADW_TYPE_WINDOW));
}

int sl_suite_keyboard(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/keyboard/steps-and-sweeps", test_steps_and_sweeps, NULL);
    sl_driver_add("/keyboard/undo-in-field", test_undo_from_within_a_field, NULL);
    sl_driver_add("/keyboard/pointer", test_the_pointer, NULL);
    sl_driver_add("/keyboard/shortcuts", test_the_list_of_shortcuts, NULL);
    return g_test_run();
}
