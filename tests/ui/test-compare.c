/* Two steps at once. The input is 40 in its upper half and 200 below; step 0 adds 30 to it. */
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"

static const SlPoint left = {10, 10}, right = {70, 10};

static float bands(G_GNUC_UNUSED int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return y < 30 ? 40 : 200;
}

static void start(SlDriver *driver)
{
    g_autofree char *path = sl_test_write_image("bands.npy", 80, 60, 1, bands);
    sl_driver_start(driver, path, "expression formula=v+30 expression formula=v+20");
    sl_driver_type(driver, "display-low", "0");
    sl_driver_type(driver, "display-high", "255");
}

SL_DRIVER_TEST(test_wipe)
{
    start(driver);
    sl_driver_choose(driver, "compare", "Wipe");
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", left), ==, 70 * 0x010101UL);
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", right), ==, 90 * 0x010101UL);
    g_assert_cmpstr(sl_driver_read(driver, "left-caption"), ==, "1. Expression");
    sl_driver_choose(driver, "compare", "Input");
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", left), ==, 40 * 0x010101UL);
    sl_driver_drag(driver, (SlPoint){39.5, 10}, (SlPoint){76, 10});
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", right), ==, 40 * 0x010101UL);
}

SL_DRIVER_TEST(test_side_by_side_moves_together)
{
    start(driver);
    sl_driver_choose(driver, "compare", "Side by Side");
    sl_driver_act(driver, "win.zoom", "in");
    sl_driver_drag(driver, (SlPoint){40, 30}, (SlPoint){50, 36});
    SlViewport main = sl_driver_settle(driver)->viewport;
    SlViewport side = sl_scheduler_get_side_picture(driver->document->scheduler)->viewport;
    g_assert_cmpfloat_with_epsilon(main.center_x, 29.5, 0.01);
    g_assert_true(side.zoom == main.zoom && side.center_x == main.center_x &&
                  side.center_y == main.center_y);
    g_assert_cmphex(sl_driver_color_at(driver, "side-canvas", (SlPoint){30, 29}), ==,
                    70 * 0x010101UL);
    g_assert_cmphex(sl_driver_color_at(driver, "side-canvas", (SlPoint){30, 30}), ==,
                    230 * 0x010101UL);

    GObject *drag = sl_driver_find_controller(driver, "side-canvas", GTK_TYPE_GESTURE_DRAG);
    g_signal_emit_by_name(drag, "drag-begin", 100.0, 100.0);
    g_signal_emit_by_name(drag, "drag-update", -2 * main.zoom, 0.0);
    g_assert_cmpfloat_with_epsilon(sl_driver_settle(driver)->viewport.center_x, 31.5, 0.01);
}

SL_DRIVER_TEST(test_difference)
{
    start(driver);
    sl_driver_choose(driver, "compare", "Difference");
    g_assert_cmpfloat(sl_driver_probe(driver, 5, 50), ==, 20);
    sl_driver_choose(driver, "compare", "Input");
    g_assert_cmpfloat(sl_driver_probe(driver, 5, 5), ==, 50);
    g_assert_cmpfloat(sl_driver_settle(driver)->view.style.low, ==, -50);

    /* A later step serves too, until it is removed. */
    sl_driver_click(driver, "input");
    sl_driver_choose(driver, "compare", "2. Expression");
    g_assert_cmpfloat(sl_driver_probe(driver, 5, 5), ==, -50);
    sl_document_remove_step(driver->document, 1);
    g_assert_cmpfloat(sl_driver_probe(driver, 5, 5), ==, 0);

    sl_driver_add_step(driver, "bin");
    sl_driver_settle(driver);
    g_assert_nonnull(strstr(sl_driver_read(driver, "badge"), "sizes or channels differ"));
}

SL_DRIVER_TEST(test_a_held_key_shows_the_step_before)
{
    start(driver);
    sl_point_at(sl_on_screen(sl_driver_find(driver, "canvas"), 5, 5), "click 1 keydown b");
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", right), ==, 70 * 0x010101UL);
    sl_xdotool("keyup b sleep 0.1");
    g_assert_cmphex(sl_driver_color_at(driver, "canvas", right), ==, 90 * 0x010101UL);
}

int sl_suite_compare(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/compare/wipe", test_wipe, NULL);
    sl_driver_add("/compare/side-by-side", test_side_by_side_moves_together, NULL);
    sl_driver_add("/compare/difference", test_difference, NULL);
    sl_driver_add("/compare/held-key", test_a_held_key_shows_the_step_before, NULL);
    return g_test_run();
}
