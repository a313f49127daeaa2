/* Rulers, angles, regions and annotations, made with the real pointer and keys. */
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"
#include "ui/gtk/document/marking.h"

#include <string.h>

/* Of the image's pixels: the pointer lies on whole pixels of the screen. */
#define REACH 0.25

static float ramp(int64_t x, int64_t y, int64_t z)
{
    return (float)(x + 100 * y + 10000 * z);
}

static void start(SlDriver *driver, int64_t depth)
{
    g_autofree char *path = sl_test_write_image("ramp.npy", 64, 48, depth, ramp);
    sl_opener_open(driver->document->opener, path, &(SlOpenOptions){.pixel_size = {0.5, 0.5, 2}});
    sl_driver_settle(driver);
}

static int count_marks(SlDriver *driver)
{
    return sl_recipe_count_notes(sl_driver_settle(driver)->recipe);
}

static SlMeasurement measured(SlDriver *driver, guint row)
{
    sl_driver_settle(driver);
    const GArray *rows =
        sl_scheduler_get_panel_data(driver->document->scheduler)->measurements.rows;
    g_assert_cmpuint(row, <, rows->len);
    return g_array_index(rows, SlMeasurement, row);
}

SL_DRIVER_TEST(test_ruler)
{
    start(driver, 1);
    sl_pointer_click(driver, "tool-ruler");
    double zoom = sl_driver_settle(driver)->viewport.zoom;
    sl_pointer_drag(driver, "10,40 25,25 50,10");
    g_assert_cmpfloat(sl_driver_settle(driver)->viewport.zoom, ==, zoom);
    g_assert_cmpfloat_with_epsilon(measured(driver, 0).length, 25, REACH);
    g_assert_cmpfloat_with_epsilon(measured(driver, 0).angle, 36.87, 0.5);
    g_assert_cmpfloat_with_epsilon(measured(driver, 0).means[0], ramp(30, 25, 0), 100 * REACH);
    g_assert_true(g_str_has_suffix(sl_driver_read(driver, "length-0"), " \u00b5m"));

    sl_press_keys(driver, "Escape");
    sl_pointer_drag(driver, "50,10 50,25 50,40");
    g_assert_cmpfloat_with_epsilon(measured(driver, 0).length, 20, REACH);
    sl_press_keys(driver, "ctrl+z");
    g_assert_cmpfloat_with_epsilon(measured(driver, 0).length, 25, REACH);
    sl_pointer_drag(driver, "30,25");
    sl_press_keys(driver, "Delete");
    g_assert_cmpint(count_marks(driver), ==, 0);
}

SL_DRIVER_TEST(test_angle)
{
    start(driver, 1);
    sl_pointer_click(driver, "tool-angle");
    sl_pointer_drag(driver, "50,40");
    sl_pointer_drag(driver, "10,40");
    g_assert_cmpint(count_marks(driver), ==, 0);
    sl_pointer_drag(driver, "40,10");
    g_assert_cmpfloat_with_epsilon(measured(driver, 0).angle, 45, 0.5);
}

SL_DRIVER_TEST(test_regions)
{
    start(driver, 1);
    sl_pointer_click(driver, "tool-rectangle");
    sl_pointer_drag(driver, "9.5,4.5 29.5,14.5");
    g_assert_cmpstr(sl_driver_read(driver, "area-0"), ==, "50 \u00b5m\u00b2");
    g_assert_cmpstr(sl_driver_read(driver, "mean-0"), ==, "969.5");
    sl_pointer_click(driver, "tool-ellipse");
    sl_pointer_drag(driver, "29.5,19.5 59.5,39.5");
    g_assert_cmpfloat_with_epsilon(measured(driver, 1).area, G_PI * 7.5 * 5, 3);
    sl_pointer_click(driver, "tool-polygon");
    const char *corners[] = {"4.5,24.5", "24.5,24.5", "4.5,44.5", "4.5,24.5"};
    for (size_t i = 0; i < G_N_ELEMENTS(corners); i++)
        sl_pointer_drag(driver, corners[i]);
    g_assert_cmpfloat_with_epsilon(measured(driver, 2).length, 20 + 10 * G_SQRT2, 0.5);

    sl_driver_type(driver, "text-0", "left, \"top\"");
    sl_driver_settle(driver);
    g_autofree char *path = sl_test_scratch_path("measured.csv"), *text = NULL;
    sl_exporter_export_measurements(driver->document->exporter, path);
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_assert_nonnull(strstr(text, "\r\n\"left, \"\"top\"\"\",region,,,30,,50,969.5\r\nRegion 2,"));
    sl_driver_add_step(driver, "gmm");
    g_assert_cmpfloat(measured(driver, 0).means[0], ==, 969.5);
    sl_driver_click(driver, "remove-0");
    g_assert_cmpstr(sl_driver_read_field(driver, "text-0"), ==, "Region 2");
}

SL_DRIVER_TEST(test_annotations)
{
    start(driver, 1);
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", (SlPoint){20, 10}), !=, 0xffffff);
    sl_pointer_click(driver, "tool-arrow");
    sl_pointer_drag(driver, "-8,10 30,10");
    g_assert_true(
        g_str_has_prefix(sl_document_get_mark(driver->document, 0, true)->shape, "arrow:-0.5,"));
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", (SlPoint){20, 10}), ==, 0xffffff);
    sl_pointer_click(driver, "tool-text");
    sl_pointer_drag(driver, "20,30");
    sl_press_keys(driver, "p o r e Return");
    g_assert_cmpstr(sl_document_get_mark(driver->document, 1, true)->text, ==, "pore");
    sl_driver_assert_steps(driver, ""); /* P is also the key of the brush */
    g_assert_true(sl_saver_is_modified(driver->document->saver));
    sl_driver_compare_with_cli(driver, "png", NULL);

    g_autofree char *path = sl_test_scratch_path("marked.slicelens");
    g_autoptr(SlRecipe) saved = sl_recipe_ref(sl_driver_settle(driver)->recipe);
    g_assert_true(sl_saver_save_workspace(driver->document->saver, path));
    sl_driver_open(driver, "sample:shapes");
    g_assert_cmpint(count_marks(driver), ==, 0);
    sl_driver_open(driver, path);
    g_assert_true(sl_recipe_equal(sl_driver_settle(driver)->recipe, saved));
}

SL_DRIVER_TEST(test_keys_and_slices)
{
    start(driver, 3);
    sl_point_at(sl_on_screen(driver->window, 300, 20), "sleep 0");
    sl_press_keys(driver, "r space ctrl+shift+Right space");
    g_assert_cmpstr(sl_driver_read(driver, "length-0"), ==, "8 \u00b5m");
    sl_press_keys(driver, "m space ctrl+shift+Left ctrl+shift+Down space");
    double mean = measured(driver, 1).means[0];
    sl_press_keys(driver, "alt+Right");
    g_assert_null(sl_document_get_mark(driver->document, 0, true));
    g_assert_true(isnan(measured(driver, 0).means[0]));
    g_assert_cmpfloat_with_epsilon(measured(driver, 1).means[0], mean + 10000, 1e-6);

    /* Slices lie 2 micrometres apart. */
    sl_driver_click(driver, "xz");
    sl_pointer_click(driver, "tool-ruler");
    sl_pointer_drag(driver, "20,0 20,2");
    g_assert_cmpfloat_with_epsilon(measured(driver, 0).length, 4, REACH);
    sl_driver_probe(driver, 20, 2);
    g_assert_true(g_str_has_prefix(sl_driver_read(driver, "readout"), "x 20   z 2 "));
}

static float stripes(G_GNUC_UNUSED int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)(y == 20 ? 9 : 0);
}

SL_DRIVER_TEST(test_profile)
{
    g_autofree char *path = sl_test_write_image("stripe.npy", 41, 41, 1, stripes);
    sl_opener_open(driver->document->opener, path, &(SlOpenOptions){.pixel_size = {0.5, 0.5, 0}});
    sl_driver_settle(driver);
    SlView view = sl_model_get_view(driver->document->model);
    view.panes = (SlPanes){.has_profile = true, .profile = {0, 20, 30, 20}};
    sl_model_set_view(driver->document->model, view);
    sl_driver_settle(driver);
    g_assert_cmpstr(sl_driver_read(driver, "profile-line"), ==, "15 \u00b5m long, at 0\u00b0");
    for (int width = 1; width <= 3; width += 2) {
        sl_driver_type(driver, "profile-width", width == 1 ? "1" : "3");
        sl_driver_settle(driver);
        const SlTable *profile = sl_scheduler_get_panel_data(driver->document->scheduler)->profile;
        g_assert_cmpfloat_with_epsilon(sl_table_row(profile, 5)[1], 9.0 / width, 1e-5);
    }
}

int sl_suite_marks(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/marks/ruler", test_ruler, NULL);
    sl_driver_add("/marks/angle", test_angle, NULL);
    sl_driver_add("/marks/regions", test_regions, NULL);
    sl_driver_add("/marks/annotations", test_annotations, NULL);
    sl_driver_add("/marks/keys-and-slices", test_keys_and_slices, NULL);
    sl_driver_add("/marks/profile", test_profile, NULL);
    return g_test_run();
}
