/* Opening, viewing and exporting. */
#include "core/view/colormap.h"
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* Black left of x = 31.5, white right of it. */
static float edge(int64_t x, G_GNUC_UNUSED int64_t y, G_GNUC_UNUSED int64_t z)
{
    return x < 32 ? 0 : 255;
}

static float ramp(int64_t x, int64_t y, int64_t z)
{
    return (float)(x + 100 * y + 10000 * z);
}

static void open_image(SlDriver *driver, const char *name, int64_t depth, SlPixelFunc pixel)
{
    g_autofree char *path = sl_test_write_image(name, 64, 48, depth, pixel);
    sl_driver_open(driver, path);
}

static SlPoint on_canvas(SlDriver *driver, double x, double y)
{
    sl_viewport_to_surface(&sl_driver_settle(driver)->viewport, &x, &y);
    return (SlPoint){x, y};
}

/* The grey level on the screen at a position in the image. */
static int grey_at(SlDriver *driver, double x, double y)
{
    SlPoint point = on_canvas(driver, x, y);
    cairo_surface_t *screen = sl_driver_capture(driver, sl_driver_find(driver, "canvas"));
    int grey = (int)(sl_test_pixel(screen, (int)point.x, (int)point.y) & 0xff);
    cairo_surface_destroy(screen);
    return grey;
}

static void point_at(SlDriver *driver, SlPoint point)
{
    g_signal_emit_by_name(
        sl_driver_find_controller(driver, "canvas", GTK_TYPE_EVENT_CONTROLLER_MOTION), "motion",
        point.x, point.y);
}

static void assert_readout(SlDriver *driver, int x, int y, const char *expected)
{
    point_at(driver, on_canvas(driver, x, y));
    GtkInscription *readout = sl_driver_find(driver, "readout");
    SL_WAIT_UNTIL(g_str_has_suffix(gtk_inscription_get_text(readout), expected));
}

SL_DRIVER_TEST(test_slider_changes_pixels)
{
    open_image(driver, "edge.npy", 1, edge);
    g_assert_cmpint(grey_at(driver, 29, 20), ==, 0);
    g_assert_cmpint(grey_at(driver, 34, 20), ==, 255);

    sl_driver_add_step(driver, "gaussian");
    sl_driver_type(driver, "display-low", "0");
    sl_driver_type(driver, "display-high", "255");
    const double positions[] = {0.5, 0.7};
    double previous_sigma = sl_driver_param(driver, 0, "sigma");
    for (size_t i = 0; i < G_N_ELEMENTS(positions); i++) {
        gtk_range_set_value(sl_driver_find(driver, "step-0 sigma GtkScale"), positions[i]);
        double sigma = sl_driver_param(driver, 0, "sigma");
        g_assert_cmpfloat(sigma, !=, previous_sigma);
        double expected = 255 * erfc(2.5 / (sigma * G_SQRT2)) / 2;
        g_assert_cmpfloat_with_epsilon(grey_at(driver, 29, 20), expected, 2);
        previous_sigma = sigma;
    }
    sl_driver_compare_with_cli(driver, "png", "--range", "0,255", NULL);
    sl_driver_compare_with_cli(driver, "npy", NULL);
    sl_driver_compare_with_cli(driver, "tif", NULL);
}

SL_DRIVER_TEST(test_range_and_colormap)
{
    open_image(driver, "edge.npy", 1, edge);
    sl_driver_add_step(driver, "gaussian");
    sl_driver_settle(driver);
    sl_driver_type(driver, "display-low", "-127,5");
    sl_driver_type(driver, "display-high", "637.5");
    g_assert_cmpfloat_with_epsilon(grey_at(driver, 2, 2), 255 / 6.0, 1);
    gtk_drop_down_set_selected(sl_driver_find(driver, "colormap"), 1);
    sl_driver_compare_with_cli(driver, "png", "--range", "-127.5,637.5", "--colormap",
                               sl_colormap_name(1), NULL);
}

SL_DRIVER_TEST(test_zoom_is_crisp_and_about_the_pointer)
{
    open_image(driver, "edge.npy", 1, edge);
    double fit = sl_driver_settle(driver)->viewport.zoom;
    SlPoint before = on_canvas(driver, 31.5, 10);
    point_at(driver, before);
    gboolean is_handled;
    g_signal_emit_by_name(
        sl_driver_find_controller(driver, "canvas", GTK_TYPE_EVENT_CONTROLLER_SCROLL), "scroll",
        0.0, -6.0, &is_handled);
    SlPoint after = on_canvas(driver, 31.5, 10);
    g_assert_cmpfloat(sl_driver_settle(driver)->viewport.zoom, >, 3 * fit);
    g_assert_cmpfloat(hypot(after.x - before.x, after.y - before.y), <, 0.01);
    g_assert_cmpint(grey_at(driver, 31.45, 10), ==, 0);
    g_assert_cmpint(grey_at(driver, 31.55, 10), ==, 255);

    GObject *drag = sl_driver_find_controller(driver, "canvas", GTK_TYPE_GESTURE_DRAG);
    g_signal_emit_by_name(drag, "drag-begin", 100.0, 100.0);
    g_signal_emit_by_name(drag, "drag-update", 10.0, 10.0);
    g_signal_emit_by_name(drag, "drag-update", 40.0, 25.0);
    g_assert_cmpfloat_with_epsilon(on_canvas(driver, 31.5, 10).x, after.x + 40, 0.01);

    gtk_widget_activate_action(driver->window, "win.zoom", "s", "original");
    g_assert_cmpfloat(sl_driver_settle(driver)->viewport.zoom, ==, 1);
    gtk_widget_activate_action(driver->window, "win.zoom", "s", "fit");
    g_assert_cmpfloat(sl_driver_settle(driver)->viewport.zoom, ==, fit);
}

SL_DRIVER_TEST(test_slices_and_readout)
{
    open_image(driver, "flat.npy", 1, ramp);
    g_assert_false(gtk_widget_is_visible(sl_driver_find(driver, "slice")));
    open_image(driver, "stack.npy", 7, ramp);
    g_assert_true(gtk_widget_is_visible(sl_driver_find(driver, "slice")));
    assert_readout(driver, 12, 34, " 33412");
    gtk_range_set_value(sl_driver_find(driver, "slice GtkScale"), 1);
    assert_readout(driver, 63, 0, " 60063");
}

static void open_bad_file(SlDriver *driver, const char *path)
{
    SlSource *input = sl_model_get_input(driver->document->model);
    int grey = grey_at(driver, 30, 20);
    driver->problems_expected = 1;
    sl_driver_open(driver, path);
    g_assert_cmpint(driver->problems_expected, ==, 0);
    g_assert_nonnull(strstr(driver->problem, strrchr(path, '/') + 1));
    g_assert_true(sl_model_get_input(driver->document->model) == input);
    g_assert_cmpint(sl_model_count_steps(driver->document->model), ==, 1);
    g_assert_cmpint(grey_at(driver, 30, 20), ==, grey);
}

SL_DRIVER_TEST(test_bad_files_keep_the_work)
{
    open_image(driver, "<b>&edge.npy", 1, edge);
    g_assert_cmpstr(gtk_window_get_title(GTK_WINDOW(driver->window)), ==, "<b>&edge.npy");
    sl_driver_add_step(driver, "gaussian");

    g_autofree char *missing = sl_test_scratch_path("<i>missing & gone.png");
    open_bad_file(driver, missing);
    g_autofree char *cut = sl_test_write_image("cut.npy", 64, 48, 7, ramp);
    g_assert_cmpint(truncate(cut, 500), ==, 0);
    open_bad_file(driver, cut);
    g_autofree char *recipe = sl_test_scratch_path("wrong.recipe");
    g_assert_true(g_file_set_contents(recipe, "slicelens-recipe 1\ngausian\n", -1, NULL));
    open_bad_file(driver, recipe);
}

static bool fail_to_read(SlSource *source, G_GNUC_UNUSED SlBox box, float *samples, GError **error)
{
    samples[0] = NAN;
    return sl_fail(error, SL_ERROR_IO, "%s: unreadable", source->name);
}

SL_DRIVER_TEST(test_unreadable_pixels_keep_the_work)
{
    static const SlSourceClass broken = {"broken", fail_to_read, g_free, NULL};
    open_image(driver, "edge.npy", 1, edge);
    g_autoptr(SlSource) source = sl_source_new(&broken, "broken.tif", NULL);
    source->info.shape = (SlShape){1, 1, 1, 8, 8};
    driver->problems_expected = 1;
    g_autoptr(SlLocation) location = sl_location_new(source->name, NULL);
    sl_opener_set_input(driver->document->opener, source, location, NULL);
    g_assert_cmpint(grey_at(driver, 40, 20), ==, 255);
    g_assert_nonnull(strstr(driver->problem, "broken.tif: unreadable"));
    g_assert_false(sl_history_can_undo(driver->document->history));
    g_assert_cmpstr(gtk_window_get_title(GTK_WINDOW(driver->window)), ==, "edge.npy");
}

SL_DRIVER_TEST(test_recipe_and_steps_outlast_the_input)
{
    g_autofree char *recipe = sl_test_scratch_path("steps.txt");
    g_assert_true(g_file_set_contents(recipe, "slicelens-recipe 1\ngaussian sigma=3\n", -1, NULL));
    sl_driver_open(driver, recipe);
    sl_driver_open(driver, "sample:shapes");
    open_image(driver, "edge.npy", 1, edge);
    g_assert_cmpstr(gtk_editable_get_text(sl_driver_find(driver, "step-0 sigma SlField")), ==, "3");
    g_assert_cmpfloat_with_epsilon(grey_at(driver, 29, 20), 255 * erfc(2.5 / 3 / G_SQRT2) / 2, 2);
}

SL_DRIVER_TEST(test_centre_drags_on_the_picture)
{
    open_image(driver, "ramp.npy", 1, ramp);
    sl_driver_add_step(driver, "polar");
    g_assert_nonnull(sl_driver_settle(driver)->inset);
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "inset")));
    sl_driver_click(driver, "picture");
    g_assert_cmpint(sl_driver_settle(driver)->info.shape.x, ==, 64);
    g_assert_false(gtk_widget_get_mapped(sl_driver_find(driver, "inset")));

    SlPoint from = on_canvas(driver, 31.5, 23.5);
    SlPoint to = on_canvas(driver, 20, 10);
    GObject *drag = sl_driver_find_controller(driver, "canvas", GTK_TYPE_GESTURE_DRAG);
    g_signal_emit_by_name(drag, "drag-begin", from.x, from.y);
    g_signal_emit_by_name(drag, "drag-update", to.x - from.x, to.y - from.y);
    g_assert_cmpstr(gtk_editable_get_text(sl_driver_find(driver, "step-0 center SlField")), ==,
                    "20");

    /* The first column of a polar image is the pixel at its centre. */
    gtk_widget_activate_action(driver->window, "win.toggle", "s", "picture");
    assert_readout(driver, 0, 100, " 1020");
    sl_driver_compare_with_cli(driver, "npy", NULL);
}

int sl_suite_window(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/window/slider-changes-pixels", test_slider_changes_pixels, NULL);
    sl_driver_add("/window/range-and-colormap", test_range_and_colormap, NULL);
    sl_driver_add("/window/zoom", test_zoom_is_crisp_and_about_the_pointer, NULL);
    sl_driver_add("/window/slices-and-readout", test_slices_and_readout, NULL);
    sl_driver_add("/window/bad-files", test_bad_files_keep_the_work, NULL);
    sl_driver_add("/window/unreadable-pixels", test_unreadable_pixels_keep_the_work, NULL);
    sl_driver_add("/window/recipe", test_recipe_and_steps_outlast_the_input, NULL);
    sl_driver_add("/window/centre", test_centre_drags_on_the_picture, NULL);
    return g_test_run();
}
