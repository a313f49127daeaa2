/* Undo, redo and the defaults. */
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"

#include <math.h>

static int count_entries(SlDriver *driver)
{
    int count = 0;
    for (; sl_history_can_undo(driver->document->history); count++)
        sl_history_undo(driver->document->history);
    for (int i = 0; i < count; i++)
        sl_history_redo(driver->document->history);
    return count;
}

SL_DRIVER_TEST(test_every_edit_goes_back_and_forth)
{
    g_autoptr(GPtrArray) pictures = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    sl_driver_open(driver, "sample:shapes");
    g_ptr_array_add(pictures, sl_driver_picture(driver));
    sl_driver_add_step(driver, "gaussian");
    g_ptr_array_add(pictures, sl_driver_picture(driver));
    sl_driver_type(driver, "step-0 sigma", "4,5");
    g_ptr_array_add(pictures, sl_driver_picture(driver));
    sl_driver_type(driver, "display-high", "100");
    g_ptr_array_add(pictures, sl_driver_picture(driver));
    gtk_drop_down_set_selected(sl_driver_find(driver, "colormap"), 2);
    g_ptr_array_add(pictures, sl_driver_picture(driver));
    sl_driver_open(driver, "sample:zone-plate");
    g_ptr_array_add(pictures, sl_driver_picture(driver));
    sl_driver_act(driver, "win.remove-step", NULL);
    g_ptr_array_add(pictures, sl_driver_picture(driver));

    for (guint i = pictures->len - 1; i > 0; i--) {
        g_assert_false(g_bytes_equal(pictures->pdata[i], pictures->pdata[i - 1]));
        sl_driver_click(driver, "undo");
        g_assert_true(sl_driver_shows(driver, pictures->pdata[i - 1]));
    }
    g_assert_false(gtk_widget_is_sensitive(sl_driver_find(driver, "undo")));
    for (guint i = 1; i < pictures->len; i++) {
        sl_driver_click(driver, "redo");
        g_assert_true(sl_driver_shows(driver, pictures->pdata[i]));
    }
    sl_driver_click(driver, "undo");
    sl_driver_type(driver, "step-0 sigma", "1");
    g_assert_false(sl_history_can_redo(driver->document->history));
}

SL_DRIVER_TEST(test_looking_around_is_no_edit)
{
    sl_driver_start(driver, "sample:pores", "gaussian axes=xy");
    sl_driver_type(driver, "display-high", "100");
    sl_driver_type(driver, "slice", "3");
    sl_driver_act(driver, "win.zoom", "in");
    sl_driver_click(driver, "input");
    g_assert_cmpint(count_entries(driver), ==, 1);
}

static void drag_across(SlDriver *driver, GtkWidget *widget, double from, double to)
{
    double width = gtk_widget_get_width(widget), middle = gtk_widget_get_height(widget) / 2.0;
    sl_point_at(sl_on_screen(widget, from * width, middle), "mousedown 1");
    for (int third = 1; third <= 3; third++)
        sl_point_at(sl_on_screen(widget, (from + (to - from) * third / 3) * width, middle),
                    "sleep 0");
    sl_xdotool("mouseup 1 sleep 0.1");
    sl_driver_settle(driver);
}

SL_DRIVER_TEST(test_a_drag_is_one_entry)
{
    sl_driver_start(driver, "sample:shapes", "gaussian");
    GtkWidget *scale = sl_driver_find(driver, "step-0 sigma GtkScale");
    drag_across(driver, scale, gtk_range_get_value(GTK_RANGE(scale)), 0.7);
    double first = sl_driver_param(driver, 0, "sigma");
    drag_across(driver, scale, 0.7, 0.1);
    drag_across(driver, sl_driver_find(driver, "range-histogram"), 0.98, 0.6);
    g_assert_true(sl_model_get_view(driver->document->model).style.has_range);
    g_assert_cmpint(count_entries(driver), ==, 3);
    sl_press_keys(driver, "ctrl+z ctrl+z");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, first);
    sl_press_keys(driver, "ctrl+z");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, 2);
    sl_press_keys(driver, "ctrl+shift+z");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, first);
}

SL_DRIVER_TEST(test_reset_and_fold)
{
    sl_driver_start(driver, "sample:shapes", "canny sigma=3 low=5 high=9");
    sl_driver_click(driver, "step-0 sigma reset");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, 1);
    g_assert_cmpfloat(sl_driver_param(driver, 0, "low"), ==, 5);
    g_assert_false(gtk_widget_is_sensitive(sl_driver_find(driver, "step-0 sigma reset")));
    sl_driver_choose(driver, "step-0", "Reset to Defaults");
    g_assert_true(isnan(sl_driver_param(driver, 0, "low")));

    sl_driver_click(driver, "step-0 fold");
    g_assert_false(gtk_widget_is_visible(sl_driver_find(driver, "step-0 sigma")));
    sl_driver_click(driver, "undo");
    sl_driver_type(driver, "step-0 low", "10");
    sl_driver_settle(driver);
    g_assert_cmpstr(sl_driver_read(driver, "step-0 step-error"), !=, "");
    sl_driver_click(driver, "step-0 fold");
    g_assert_true(gtk_widget_is_visible(sl_driver_find(driver, "step-0 sigma")));
}

int sl_suite_history(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/history/every-edit", test_every_edit_goes_back_and_forth, NULL);
    sl_driver_add("/history/looking-around", test_looking_around_is_no_edit, NULL);
    sl_driver_add("/history/one-entry-per-drag", test_a_drag_is_one_entry, NULL);
    sl_driver_add("/history/reset-and-fold", test_reset_and_fold, NULL);
    return g_test_run();
}
