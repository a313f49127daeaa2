/* Masks that are drawn on the picture, and parameters that read earlier results. */
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"

#include <string.h>

static float ramp(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)(x + 100 * y);
}

/* A mixture of one class has the mean of the pixels inside its mask. */
static void start(SlDriver *driver, const char *steps)
{
    g_autofree char *path = sl_test_write_image("ramp.npy", 64, 48, 1, ramp);
    sl_driver_start(driver, path, steps);
}

static void assert_mask(SlDriver *driver, const char *text, double middle_x, double middle_y)
{
    g_assert_null(sl_driver_settle(driver)->error);
    g_assert_cmpstr(gtk_editable_get_text(sl_driver_find(driver, "step-0 mask SlField")), ==, text);
    const SlTable *table = sl_scheduler_get_findings(driver->document->scheduler, 0)->results.table;
    g_assert_cmpfloat_with_epsilon(sl_table_row(table, 0)[sl_table_find(table, "mean_0")],
                                   middle_x + 100 * middle_y, 0.01);
}

static void draw(SlDriver *driver, const char *shape)
{
    sl_driver_choose(driver, "step-0 mask", shape);
    g_assert_cmpint(sl_driver_settle(driver)->view.content.step, ==, SL_STEP_INPUT);
    g_assert_nonnull(strstr(sl_driver_read(driver, "badge"), "corner"));
}

SL_DRIVER_TEST(test_rectangle)
{
    start(driver, "gmm classes=1");
    draw(driver, "Rectangle");
    sl_driver_drag(driver, (SlPoint){29.6, 24.4}, (SlPoint){9.6, 4.4});
    assert_mask(driver, "rect:10,5,20,20", 19.5, 14.5);
    g_assert_true(sl_driver_is_highlighted(driver, (SlPoint){15, 4.5}));
    g_assert_false(sl_driver_is_highlighted(driver, (SlPoint){15, 8}));

    sl_driver_drag(driver, (SlPoint){29.5, 24.5}, (SlPoint){40.5, 14.5});
    assert_mask(driver, "rect:10,5,31,10", 25, 9.5);
    sl_driver_drag(driver, (SlPoint){25, 9.5}, (SlPoint){22.1, 29.4});
    assert_mask(driver, "rect:7,25,31,10", 22, 29.5);

    /* Away from the handles a drag still pans. */
    sl_driver_drag(driver, (SlPoint){15, 29}, (SlPoint){20, 29});
    assert_mask(driver, "rect:7,25,31,10", 22, 29.5);
    g_assert_cmpfloat_with_epsilon(sl_driver_settle(driver)->viewport.center_x, 26.5, 0.01);
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

SL_DRIVER_TEST(test_ellipse)
{
    start(driver, "gmm classes=1");
    draw(driver, "Ellipse");
    sl_driver_drag(driver, (SlPoint){9.5, 9.5}, (SlPoint){50.5, 29.5});
    assert_mask(driver, "ellipse:30,19.5,20.5,10", 30, 19.5);
    g_assert_true(sl_driver_is_highlighted(driver, (SlPoint){50.5, 19.5}));
    sl_driver_drag(driver, (SlPoint){9.5, 29.5}, (SlPoint){19.5, 39.5});
    assert_mask(driver, "ellipse:35,24.5,15.5,15", 35, 24.5);
    sl_driver_choose(driver, "step-0 mask", "None");
    assert_mask(driver, "", 31.5, 23.5);
}

SL_DRIVER_TEST(test_polygon)
{
    const SlPoint corners[] = {{9.5, 9.5}, {29.5, 9.5}, {29.5, 19.5}, {9.5, 19.5}, {9.6, 9.6}};
    start(driver, "gmm classes=1");
    draw(driver, "Polygon");
    sl_driver_drag(driver, (SlPoint){50, 40}, (SlPoint){50, 40});
    gtk_widget_activate_action(driver->window, "win.cancel", NULL);
    assert_mask(driver, "", 31.5, 23.5);

    draw(driver, "Polygon");
    for (size_t i = 0; i < G_N_ELEMENTS(corners); i++)
        sl_driver_drag(driver, corners[i], corners[i]);
    assert_mask(driver, "polygon:9.5,9.5,29.5,9.5,29.5,19.5,9.5,19.5", 19.5, 14.5);

    /* The middle of a side becomes a corner; this one stays on its side. */
    sl_driver_drag(driver, (SlPoint){19.5, 19.5}, (SlPoint){24.5, 19.5});
    assert_mask(driver, "polygon:9.5,9.5,29.5,9.5,29.5,19.5,24.5,19.5,9.5,19.5", 19.5, 14.5);
    sl_driver_drag(driver, (SlPoint){29.5, 9.5}, (SlPoint){55, 3});
    g_assert_nonnull(strstr(gtk_editable_get_text(sl_driver_find(driver, "step-0 mask SlField")),
                            "9.5,55,3,29.5"));
    sl_driver_compare_with_cli(driver, "csv", NULL);
}

/* Its numbers count in the pixels of the step's input, which a polar image does not have. */
SL_DRIVER_TEST(test_outline_stays_on_its_own_pixels)
{
    start(driver, "polar gmm classes=1 from=input mask=rect:10,5,20,20");
    g_assert_true(sl_driver_is_highlighted(driver, (SlPoint){15, 4.5}));
    sl_driver_click(driver, "step-0 select");
    g_assert_false(sl_driver_is_highlighted(driver, (SlPoint){15, 4.5}));
}

SL_DRIVER_TEST(test_earlier_results)
{
    sl_driver_start(driver, "sample:shapes", "gaussian as=canny canny gmm classes=2");
    sl_driver_choose(driver, "step-2 mask", "2. Canny edges");
    sl_driver_choose(driver, "step-2 from", "Input");
    g_assert_cmpstr(sl_model_get_step(driver->document->model, 1)->name, ==, "canny-2");
    g_autoptr(GBytes) chosen = sl_driver_picture(driver);
    sl_driver_compare_with_cli(driver, "csv", NULL);
    sl_driver_choose(driver, "step-2 from", "The Step Before");
    g_assert_false(sl_driver_shows(driver, chosen));
    sl_driver_start(driver, "sample:shapes",
                    "gaussian canny as=edges gmm classes=2 from=input mask=@edges");
    g_assert_true(sl_driver_shows(driver, chosen));
}

SL_DRIVER_TEST(test_an_earlier_mask_is_offered)
{
    sl_driver_start(driver, "sample:shapes", "threshold mask=rect:1,2,30,40 fraction");
    sl_driver_choose(driver, "step-1 mask", "1. Threshold");
    g_assert_cmpfloat(
        sl_findings_value(sl_scheduler_get_findings(driver->document->scheduler, 1), "total"), ==,
        1200);
}

int sl_suite_masks(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/masks/rectangle", test_rectangle, NULL);
    sl_driver_add("/masks/ellipse", test_ellipse, NULL);
    sl_driver_add("/masks/polygon", test_polygon, NULL);
    sl_driver_add("/masks/own-pixels", test_outline_stays_on_its_own_pixels, NULL);
    sl_driver_add("/masks/earlier-results", test_earlier_results, NULL);
    sl_driver_add("/masks/earlier", test_an_earlier_mask_is_offered, NULL);
    return g_test_run();
}
