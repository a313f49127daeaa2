/* The brush, the eraser and the seeds of a mixture, with the real pointer and keys. */
#include "core/io/samples/phantom.h"
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"
#include "ui/gtk/dialogs/batch-dialog.h"
#include "ui/gtk/document/painting.h"

#define WIDTH 96
#define HEIGHT 64

/* Three upright bands of 0, 10 and 20, with noise. */
static float bands(int64_t x, int64_t y, int64_t z)
{
    int64_t band = x / (WIDTH / 3);
    return (float)(10.0 * (double)band + sl_sample_noise((uint64_t)(x + WIDTH * (y + HEIGHT * z))));
}

static float mirrored(int64_t x, int64_t y, int64_t z)
{
    return bands(WIDTH - 1 - x, y, z);
}

static void start(SlDriver *driver, int64_t depth)
{
    g_autofree char *path = sl_test_write_image("bands.npy", WIDTH, HEIGHT, depth, bands);
    sl_driver_open(driver, path);
}

/* In the middle of each band, below all strokes. */
static void assert_classes(SlDriver *driver, int left, int middle, int right)
{
    g_assert_null(sl_driver_settle(driver)->error);
    g_assert_cmpfloat(sl_driver_probe(driver, 16, 50), ==, left);
    g_assert_cmpfloat(sl_driver_probe(driver, 48, 50), ==, middle);
    g_assert_cmpfloat(sl_driver_probe(driver, 80, 50), ==, right);
}

static void paint_two_classes(SlDriver *driver)
{
    sl_pointer_click(driver, "tool-brush");
    sl_driver_assert_steps(driver, "classify");
    sl_pointer_drag(driver, "10,8 22,30");
    g_assert_cmpstr(sl_driver_read(driver, "step-0 step-error"), ==, "");
    g_assert_cmpstr(sl_driver_read(driver, "view-error"), ==, "");
    sl_pointer_click(driver, "class-2 choose");
    sl_pointer_drag(driver, "42,8 54,30");
    assert_classes(driver, 1, 2, 2);
}

SL_DRIVER_TEST(test_brush_and_eraser)
{
    start(driver, 1);
    paint_two_classes(driver);

    /* The picture follows while the button is down. */
    sl_pointer_click(driver, "add-class");
    sl_point_at(sl_image_on_screen(driver, (SlPoint){74, 8}), "mousedown 1");
    sl_point_at(sl_image_on_screen(driver, (SlPoint){80, 20}), "sleep 0");
    sl_point_at(sl_image_on_screen(driver, (SlPoint){86, 30}), "sleep 0");
    SL_WAIT_UNTIL(sl_driver_probe(driver, 80, 50) == 3);
    sl_xdotool("mouseup 1");
    sl_press_keys(driver, "ctrl+z");
    assert_classes(driver, 1, 2, 2);
    sl_press_keys(driver, "ctrl+shift+z");
    assert_classes(driver, 1, 2, 3);

    sl_pointer_click(driver, "tool-eraser");
    sl_driver_type(driver, "brush-size", "14");
    sl_pointer_drag(driver, "74,8 86,30");
    assert_classes(driver, 1, 2, 2);
    sl_press_keys(driver, "ctrl+z");
    sl_driver_click(driver, "class-1 remove");
    assert_classes(driver, 1, 1, 2);
}

SL_DRIVER_TEST(test_names_colours_and_doubt)
{
    start(driver, 1);
    paint_two_classes(driver);
    sl_driver_type(driver, "class-1", "air, #1");
    GtkWidget *button = sl_driver_find(driver, "class-1 GtkColorButton");
    sl_color_button_show(button, 0x104070);
    g_signal_emit_by_name(button, "color-set");
    sl_driver_click(driver, "fill");
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", (SlPoint){16, 50}), ==, 0x104070);
    g_assert_cmpstr(sl_driver_read_field(driver, "class-1"), ==, "air, #1");
    sl_driver_probe(driver, 16, 50);
    g_assert_cmpstr(sl_driver_read(driver, "readout"), ==, "x 16   y 50   =  1  air, #1");

    /* Two classes that are painted on one band cannot be told apart. */
    sl_driver_click(driver, "unsure");
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", (SlPoint){16, 50}), ==, 0x104070);
    sl_document_set_strokes(driver->document, 0,
                            "strokes:1,3,0,0,8,4,8,60;2,3,0,0,16,4,16,60;1,3,0,0,24,4,24,60");
    sl_driver_type(driver, "step-0 smooth", "0");
    g_autoptr(GBytes) with_doubt = sl_driver_picture(driver);
    sl_driver_click(driver, "unsure");
    g_assert_false(sl_driver_shows(driver, with_doubt));
}

SL_DRIVER_TEST(test_keys_and_slices)
{
    start(driver, 5);
    sl_point_at(sl_on_screen(driver->window, 300, 20), "sleep 0");
    sl_press_keys(driver, "p 2 bracketright space ctrl+shift+Up space");
    sl_press_keys(driver,
                  "alt+Right 1 ctrl+shift+Left ctrl+shift+Left space ctrl+shift+Down space");
    g_assert_cmpstr(sl_document_get_strokes(driver->document, 0), ==,
                    "strokes:2,2,2,0,47,31,47,15;1,2,3,0,15,15,15,31");
    sl_driver_type(driver, "slice", "0");
    assert_classes(driver, 1, 2, 2);
}

SL_DRIVER_TEST(test_what_was_learned_goes_on)
{
    g_autofree char *other = sl_test_write_image("other.npy", WIDTH, HEIGHT, 1, mirrored);
    g_autofree char *workspace = sl_test_scratch_path("painted.slicelens");
    g_autofree char *folder = sl_test_scratch_path("results");
    start(driver, 1);
    paint_two_classes(driver);
    g_autofree char *strokes = g_strdup(sl_document_get_strokes(driver->document, 0));
    sl_driver_compare_with_cli(driver, "npy", NULL);
    g_assert_true(sl_saver_save_workspace(driver->document->saver, workspace));

    sl_driver_act(driver, "win.batch", NULL);
    sl_batch_dialog_add_input(sl_driver_find(driver, "SlBatchDialog"), other);
    sl_batch_dialog_set_folder(sl_driver_find(driver, "SlBatchDialog"), folder);
    sl_driver_click(driver, "SlBatchDialog start");
    SL_WAIT_UNTIL(gtk_widget_get_visible(sl_driver_find(driver, "SlBatchDialog start")));
    gtk_window_destroy(sl_driver_find(driver, "SlBatchDialog"));
    g_autofree char *written = g_build_filename(folder, "other.tif", NULL);
    g_autoptr(SlSource) result = sl_source_open(written, NULL, NULL);
    float row[WIDTH];
    g_assert_true(sl_source_read_values(result, (SlBox){0, {0, 1}, {50, 1}}, row, NULL));
    g_assert_true(row[16] == 2 && row[80] == 1);

    sl_driver_open(driver, other);
    assert_classes(driver, 2, 2, 1);
    g_assert_true(gtk_widget_get_visible(sl_driver_find(driver, "model-note")));
    sl_driver_open(driver, workspace);
    g_assert_cmpstr(sl_document_get_strokes(driver->document, 0), ==, strokes);
    assert_classes(driver, 1, 2, 2);
}

static double mean_of_class(SlDriver *driver, int64_t class)
{
    sl_driver_settle(driver);
    const SlTable *table = sl_scheduler_get_findings(driver->document->scheduler, 0)->results.table;
    return sl_table_row(table, class)[sl_table_find(table, "mean_0")];
}

SL_DRIVER_TEST(test_seeds)
{
    start(driver, 1);
    sl_pointer_click(driver, "tool-seed");
    sl_driver_assert_steps(driver, "gmm");
    sl_driver_type(driver, "step-0 classes", "1");
    g_assert_cmpfloat_with_epsilon(mean_of_class(driver, 0), 10, 0.1);
    sl_pointer_drag(driver, "80,30");
    SL_WAIT_UNTIL(fabs(mean_of_class(driver, 0) - 20) < 1);
    sl_pointer_drag(driver, "16,30");
    SL_WAIT_UNTIL(sl_driver_param(driver, 0, "classes") == 2);
    g_assert_cmpfloat_with_epsilon(mean_of_class(driver, 0), 0, 1);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

SL_DRIVER_TEST(test_dragging_a_component)
{
    start(driver, 1);
    sl_pointer_click(driver, "tool-seed");
    sl_driver_type(driver, "step-0 classes", "1");
    sl_driver_act(driver, "view.explain", NULL);
    GtkWidget *plot = sl_driver_find(driver, "mixture-plot");
    SlPoint from = sl_on_screen(plot, 0.58 * gtk_widget_get_width(plot), 60);
    sl_point_at(from, "mousedown 1");
    for (int half = 1; half <= 2; half++)
        sl_point_at((SlPoint){from.x + 30 * half, from.y}, half == 2 ? "mouseup 1" : "sleep 0");
    SL_WAIT_UNTIL(mean_of_class(driver, 0) > 15);
    g_assert_cmpfloat(mean_of_class(driver, 0), <, 20);
    sl_press_keys(driver, "ctrl+z");
    g_assert_cmpfloat_with_epsilon(mean_of_class(driver, 0), 10, 0.1);
}

int sl_suite_paint(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/paint/brush-and-eraser", test_brush_and_eraser, NULL);
    sl_driver_add("/paint/names-colours-and-doubt", test_names_colours_and_doubt, NULL);
    sl_driver_add("/paint/keys-and-slices", test_keys_and_slices, NULL);
    sl_driver_add("/paint/learned", test_what_was_learned_goes_on, NULL);
    sl_driver_add("/paint/seeds", test_seeds, NULL);
    sl_driver_add("/paint/component", test_dragging_a_component, NULL);
    return g_test_run();
}
