/* The histogram, the curves, composites, label styles, profiles, cuts and playing. */
#include "core/io/text/text.h"
#include "core/view/colormap.h"
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"

#include <math.h>

static float ramp(int64_t x, int64_t y, int64_t z)
{
    return (float)(x + 100 * y + 10000 * z);
}

static float columns(int64_t x, G_GNUC_UNUSED int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)x;
}

static float columns_with_hot_pixel(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return x == 3 && y == 3 ? 1e7F : (float)x;
}

/* Plane 0 is bright on the left, and plane 1 at the top. */
static float halves(int64_t x, int64_t y, int64_t z)
{
    return z == 0 ? (float)(x < 20) : 500 * (float)(y < 20);
}

static float square(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return x >= 10 && x < 30 && y >= 10 && y < 30 ? 100 : 0;
}

static void open_with_axes(SlDriver *driver, const char *path, const char *axes, SlPixelSize size)
{
    sl_opener_open(driver->document->opener, path,
                   &(SlOpenOptions){.axes = axes, .pixel_size = size});
    sl_driver_settle(driver);
}

static int grey_at(SlDriver *driver, double x, double y)
{
    return (int)(sl_driver_color_at(driver, "canvas", (SlPoint){x, y}) & 0xff);
}

SL_DRIVER_TEST(test_histogram_follows_and_sets_the_range)
{
    g_autofree char *path = sl_test_write_image("columns.npy", 256, 40, 1, columns);
    sl_driver_start(driver, path, "expression formula=v*a a=1");
    const SlHistogram *histogram =
        &sl_scheduler_get_panel_data(driver->document->scheduler)->histogram;
    for (int bin = 0; bin < SL_DISPLAY_BINS; bin++)
        g_assert_cmpint(histogram->counts[0][bin], ==, 40);
    sl_driver_type(driver, "step-0 a", "4");
    sl_driver_settle(driver);
    g_assert_cmpfloat(sl_scheduler_get_panel_data(driver->document->scheduler)->histogram.high, ==,
                      1020);

    double width = gtk_widget_get_width(sl_driver_find(driver, "range-histogram"));
    GObject *drag = sl_driver_find_controller(driver, "range-histogram", GTK_TYPE_GESTURE_DRAG);
    g_signal_emit_by_name(drag, "drag-begin", width - 8, 20.0);
    g_signal_emit_by_name(drag, "drag-update", 8 - width / 2, 0.0);
    g_assert_cmpfloat_with_epsilon(sl_driver_settle(driver)->view.style.high, 510, 3);
    g_assert_cmpint(abs(grey_at(driver, 64, 20) - 128), <=, 1);
    sl_driver_click(driver, "full-range");
    g_assert_cmpint(grey_at(driver, 64, 20), ==, 64);
}

SL_DRIVER_TEST(test_auto_contrast_ignores_a_hot_pixel)
{
    g_autofree char *path = sl_test_write_image("hot.npy", 256, 100, 1, columns_with_hot_pixel);
    sl_driver_open(driver, path);
    g_assert_cmpint(abs(grey_at(driver, 128, 50) - 102), <=, 1); /* of 1.25 x 255 */
    sl_driver_click(driver, "auto-contrast");
    g_assert_cmpint(abs(grey_at(driver, 128, 50) - 128), <=, 2);
    g_assert_cmpfloat(sl_scheduler_get_panel_data(driver->document->scheduler)->histogram.high, <,
                      400);
    sl_driver_compare_with_cli(driver, "png", "--auto-contrast", NULL);
}

SL_DRIVER_TEST(test_gamma_and_log)
{
    g_autofree char *path = sl_test_write_image("columns.npy", 101, 40, 1, columns);
    sl_driver_open(driver, path);
    sl_driver_type(driver, "gamma", "0,5");
    g_assert_cmpint(grey_at(driver, 16, 20), ==, 102); /* 255 sqrt(0.16) */
    sl_driver_compare_with_cli(driver, "png", "--gamma", "0.5", NULL);
    sl_driver_type(driver, "gamma", "1");
    sl_driver_type(driver, "display-low", "1");
    sl_driver_click(driver, "log");
    g_assert_cmpint(grey_at(driver, 20, 20), ==, lround(255 * log10(20) / 2));
}

SL_DRIVER_TEST(test_composite)
{
    g_autofree char *path = sl_test_write_image("halves.npy", 40, 40, 2, halves);
    open_with_axes(driver, path, "CYX", (SlPixelSize){0});
    sl_driver_click(driver, "composite");
    const uint32_t quadrants[] = {0xffffff, 0xff00ff, 0x00ff00, 0x000000};
    for (int i = 0; i < 4; i++)
        g_assert_cmphex(
            sl_driver_color_at(driver, "canvas", (SlPoint){i % 2 ? 30 : 10, i < 2 ? 10 : 30}), ==,
            quadrants[i]);

    /* Channel 0 keeps the range that it was given while channel 1 is chosen. */
    sl_driver_type(driver, "display-high", "5");
    sl_driver_type(driver, "channel-in-view", "1");
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", (SlPoint){10, 10}), ==, 0xff33ff);
    gtk_check_button_set_active(sl_driver_find(driver, "channel-1"), FALSE);
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", (SlPoint){10, 10}), ==, 0x003300);
}

static double high_in_view(SlDriver *driver)
{
    return sl_driver_settle(driver)->view.style.high;
}

SL_DRIVER_TEST(test_a_typed_range_stays_with_its_step)
{
    g_autofree char *path = sl_test_write_image("square.npy", 40, 40, 1, square);
    sl_driver_start(driver, path, "gaussian median");
    sl_driver_type(driver, "display-high", "777");
    sl_driver_click(driver, "step-0 select");
    g_assert_cmpfloat(high_in_view(driver), !=, 777);
    sl_driver_click(driver, "step-1 select");
    g_assert_cmpfloat(high_in_view(driver), ==, 777);
    sl_driver_click(driver, "input");
    gtk_widget_activate_action(sl_driver_find(driver, "step-0"), "step.remove", NULL);
    sl_driver_click(driver, "step-0 select");
    g_assert_cmpfloat(high_in_view(driver), ==, 777);
}

static int count_hatched(const SlFrame *frame, double column)
{
    int count = 0, x = (int)(frame->viewport.width / 2.0 + (column - 20) * frame->viewport.zoom);
    for (int y = -40; y < 40; y++)
        count += sl_test_pixel(frame->surface, x, frame->viewport.height / 2 + y) !=
                 sl_test_pixel(frame->surface, x + 1, frame->viewport.height / 2 + y);
    return count;
}

SL_DRIVER_TEST(test_what_holds_no_data_is_hatched)
{
    g_autofree char *path = sl_test_write_image("square.npy", 40, 40, 1, square);
    sl_driver_start(driver, path, "transform dx=10");
    g_assert_cmpint(count_hatched(sl_driver_settle(driver), 5.5), ==, 20);
    g_assert_cmpint(count_hatched(sl_driver_settle(driver), 12.5), ==, 0);
}

SL_DRIVER_TEST(test_labels_as_tint_and_outline)
{
    g_autofree char *path = sl_test_write_image("square.npy", 40, 40, 1, square);
    sl_driver_start(driver, path, "threshold label");
    uint32_t label = sl_label_color(1) & 0xffffff;
    SlPoint middle = {20, 20}, rim = {9.5 + 0.7 / sl_driver_settle(driver)->viewport.zoom, 20};
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", middle), ==, label);
    sl_driver_click(driver, "tint");
    g_assert_cmpint(grey_at(driver, 20, 20), ==, (255 * 60 + (label & 0xff) * 40) / 100);
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", (SlPoint){3, 3}), ==, 0);
    sl_driver_click(driver, "outline");
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", middle), ==, 0xffffff);
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", rim), ==, label);
    sl_driver_compare_with_cli(driver, "png", "--labels", "outline", NULL);
}

SL_DRIVER_TEST(test_profile)
{
    g_autofree char *path = sl_test_write_image("ramp.npy", 61, 61, 1, ramp);
    open_with_axes(driver, path, NULL, (SlPixelSize){2, 2, 0});
    sl_driver_click(driver, "profile");
    sl_driver_drag(driver, (SlPoint){6, 30}, (SlPoint){10, 5});
    sl_driver_drag(driver, (SlPoint){54, 30}, (SlPoint){40, 45});
    g_assert_true(gtk_widget_is_visible(sl_driver_find(driver, "profile-plot")));
    g_assert_true(sl_driver_is_highlighted(driver, (SlPoint){25, 25}));

    g_autofree char *csv = sl_test_scratch_path("profile.csv");
    sl_exporter_export_profile(driver->document->exporter, csv);
    g_autofree char *text = sl_text_read(csv, NULL);
    g_autoptr(SlTable) table = sl_table_parse(text, csv, NULL);
    g_assert_cmpstr(table->names[0], ==, "distance_um");
    g_assert_cmpint(table->rows, ==, 51);
    for (int i = 0; i <= 50; i++) {
        g_assert_cmpfloat_with_epsilon(sl_table_row(table, i)[0], 2 * i, 1e-6);
        g_assert_cmpfloat_with_epsilon(sl_table_row(table, i)[1],
                                       10 + 0.6 * i + 100 * (5 + 0.8 * i), 0.01);
    }
}

SL_DRIVER_TEST(test_cuts)
{
    g_autofree char *path = sl_test_write_image("volume.npy", 30, 20, 9, ramp);
    open_with_axes(driver, path, NULL, (SlPixelSize){1, 1, 3});
    sl_driver_click(driver, "xz");
    g_assert_true(sl_shape_equal(sl_driver_settle(driver)->info.shape, (SlShape){1, 20, 1, 9, 30}));
    g_assert_cmpfloat(sl_driver_settle(driver)->viewport.stretch, ==, 3);
    sl_driver_type(driver, "slice", "7");
    g_assert_cmpfloat(sl_driver_probe(driver, 12, 5), ==, ramp(12, 7, 5));
    sl_driver_click(driver, "yz");
    sl_driver_settle(driver);
    sl_driver_type(driver, "slice", "28");
    g_assert_cmpfloat(sl_driver_probe(driver, 19, 8), ==, ramp(28, 19, 8));
    g_assert_cmpint(grey_at(driver, 0, 0), ==, 0);
    g_assert_cmpint(grey_at(driver, 19, 8), ==, 255);
    sl_driver_click(driver, "xy");
    g_assert_cmpfloat(sl_driver_probe(driver, 1, 2), ==, ramp(1, 2, 4));
}

SL_DRIVER_TEST(test_playing_goes_round)
{
    bool in_time = g_str_equal(data, "TYX");
    const char *button = in_time ? "play-time" : "play-slices";
    g_autofree char *path = sl_test_write_image("stack.npy", 30, 20, 5, ramp);
    open_with_axes(driver, path, data, (SlPixelSize){0});
    sl_driver_click(driver, button);
    for (int64_t index = 3; index < 7; index++)
        SL_WAIT_UNTIL((in_time
                           ? sl_scheduler_get_frame(driver->document->scheduler)->view.content.t
                           : sl_scheduler_get_frame(driver->document->scheduler)->view.content.z) ==
                      index % 5);
    sl_driver_click(driver, button);
    sl_driver_settle(driver);
    int frames = driver->frames;
    sl_driver_wait_ms(200);
    g_assert_cmpint(driver->frames, ==, frames);
}

SL_DRIVER_TEST(test_crop_has_a_rectangle)
{
    g_autofree char *path = sl_test_write_image("ramp.npy", 60, 50, 1, ramp);
    sl_driver_open(driver, path);
    sl_driver_add_step(driver, "crop");
    sl_driver_drag(driver, (SlPoint){-0.4, -0.4}, (SlPoint){9.6, 4.6});
    sl_driver_drag(driver, (SlPoint){59.4, 49.4}, (SlPoint){39.4, 70});
    const char *keys[] = {"x", "y", "width", "height"};
    const double expected[] = {10, 5, 30, 45};
    for (int i = 0; i < 4; i++)
        g_assert_cmpfloat(sl_driver_param(driver, 0, keys[i]), ==, expected[i]);
    g_assert_true(sl_driver_is_highlighted(driver, (SlPoint){9.5, 20}));
    sl_driver_click(driver, "result");
    g_assert_cmpfloat(sl_driver_probe(driver, 0, 0), ==, ramp(10, 5, 0));
}

int sl_suite_display(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/display/histogram", test_histogram_follows_and_sets_the_range, NULL);
    sl_driver_add("/display/auto-contrast", test_auto_contrast_ignores_a_hot_pixel, NULL);
    sl_driver_add("/display/gamma-and-log", test_gamma_and_log, NULL);
    sl_driver_add("/display/composite", test_composite, NULL);
    sl_driver_add("/display/labels", test_labels_as_tint_and_outline, NULL);
    sl_driver_add("/display/profile", test_profile, NULL);
    sl_driver_add("/display/cuts", test_cuts, NULL);
    sl_driver_add("/display/play-slices", test_playing_goes_round, "ZYX");
    sl_driver_add("/display/play-time", test_playing_goes_round, "TYX");
    sl_driver_add("/display/crop", test_crop_has_a_rectangle, NULL);
    sl_driver_add("/display/range-of-a-step", test_a_typed_range_stays_with_its_step, NULL);
    sl_driver_add("/display/hatching", test_what_holds_no_data_is_hatched, NULL);
    return g_test_run();
}
