/* What the user says about the input, on its card. */
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"

#include <string.h>

static float ramp(int64_t x, int64_t y, int64_t z)
{
    return (float)(x + 100 * y + 10000 * z);
}

static void start(SlDriver *driver, int64_t depth, const char *steps)
{
    g_autofree char *path = sl_test_write_image("ramp.npy", 64, 48, depth, ramp);
    sl_driver_start(driver, path, steps);
    sl_driver_click(driver, "input-settings");
    sl_driver_settle(driver);
}

static const SlImageInfo *type(SlDriver *driver, const char *path, const char *text)
{
    sl_driver_type(driver, path, text);
    return &sl_driver_settle(driver)->info;
}

SL_DRIVER_TEST(test_pixel_size)
{
    start(driver, 3, "gaussian");
    g_assert_cmpfloat(type(driver, "pixel-size", "0,65 \u00b5m")->pixel_size.x, ==, 0.65);
    g_assert_cmpfloat(type(driver, "pixel-size", "1, 1, 2.5 mm")->pixel_size.z, ==, 2500);
    g_assert_cmpfloat(type(driver, "pixel-size", "large")->pixel_size.z, ==, 2500);
    g_assert_nonnull(strstr(sl_driver_read(driver, "SlInputSettings error"), "large"));
    sl_driver_assert_steps(driver, "gaussian");
    sl_driver_compare_with_cli(driver, "tif", NULL);
    sl_driver_act(driver, "win.undo", NULL);
    g_assert_cmpstr(sl_driver_read_field(driver, "pixel-size"), ==, "0.65 \u00b5m");
    g_assert_cmpfloat(type(driver, "pixel-size", "")->pixel_size.x, ==, 0);
}

SL_DRIVER_TEST(test_known_length)
{
    start(driver, 1, "bin");
    sl_pointer_click(driver, "draw-line");
    sl_pointer_drag(driver, "10,20 50,20");
    g_assert_cmpfloat_with_epsilon(type(driver, "known-length", "100 um")->pixel_size.x, 2.5, 0.02);
    g_assert_cmpstr(sl_driver_read(driver, "length-0"), ==, "100 \u00b5m");
}

SL_DRIVER_TEST(test_axes_time_and_kind)
{
    start(driver, 3, "gaussian");
    g_assert_nonnull(sl_driver_find_text("ZYX 3 \u00d7 48 \u00d7 64, float32"));
    g_assert_cmpint(type(driver, "SlInputSettings axes", "tyx")->shape.t, ==, 3);
    g_assert_nonnull(sl_driver_find_text("TYX 3 \u00d7 48 \u00d7 64, float32"));
    g_assert_cmpfloat(type(driver, "time-step", "250 ms")->time_step, ==, 0.25);
    sl_driver_compare_with_cli(driver, "tif", NULL);

    driver->problems_expected = 1;
    g_assert_cmpint(type(driver, "SlInputSettings axes", "TZCYX")->shape.t, ==, 3);
    sl_driver_answer("Close");
    g_assert_cmpint(type(driver, "SlInputSettings axes", "")->shape.z, ==, 3);
    gtk_drop_down_set_selected(sl_driver_find(driver, "SlInputSettings kind"), 1);
    g_assert_cmpint(sl_driver_settle(driver)->info.kind, ==, SL_KIND_VOLUME);
}

SL_DRIVER_TEST(test_colours)
{
    start(driver, 2, "gaussian");
    type(driver, "SlInputSettings axes", "CYX");
    sl_driver_act(driver, "view.composite", NULL);
    for (int channel = 0; channel < 2; channel++) {
        GtkWidget *colors = sl_driver_find(driver, "colors");
        GtkWidget *button =
            (channel ? gtk_widget_get_last_child : gtk_widget_get_first_child)(colors);
        sl_color_button_show(button, 0xff0000);
        g_signal_emit_by_name(button, "color-set");
    }
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", (SlPoint){60, 45}), ==, 0xff0000);
    sl_driver_compare_with_cli(driver, "png", "--composite", NULL);
}

SL_DRIVER_TEST(test_scan_steps_are_offered)
{
    start(driver, 1, "");
    g_assert_false(gtk_widget_get_visible(sl_driver_find(driver, "use-scan-steps")));
    start(driver, 20, "");
    g_assert_true(gtk_widget_get_visible(sl_driver_find(driver, "use-scan-steps")));

    g_autofree char *path = sl_test_scratch_path("sinogram.npy");
    sl_driver_start(driver, "sample:shapes", "bin factor=8 radon");
    sl_exporter_export_image(driver->document->exporter, path);
    sl_driver_start(driver, "sample:shapes", "");
    g_assert_false(gtk_widget_get_visible(sl_driver_find(driver, "use-scan-steps")));
    sl_opener_open(driver->document->opener, path, &(SlOpenOptions){.kind = "intensity"});
    g_assert_cmpint(sl_driver_settle(driver)->info.kind, ==, SL_KIND_INTENSITY);
    g_assert_true(gtk_widget_get_visible(sl_driver_find(driver, "use-scan-steps")));
}

int sl_suite_input(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/input/pixel-size", test_pixel_size, NULL);
    sl_driver_add("/input/known-length", test_known_length, NULL);
    sl_driver_add("/input/axes-time-and-kind", test_axes_time_and_kind, NULL);
    sl_driver_add("/input/colours", test_colours, NULL);
    sl_driver_add("/input/scan-steps", test_scan_steps_are_offered, NULL);
    return g_test_run();
}
