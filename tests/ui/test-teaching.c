/* What an audience must be able to read: the full screen, axes, sums and folded cards. */
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"

#include <string.h>

static float ramp(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)(x + 100 * y);
}

static const SlFrame *start(SlDriver *driver, const char *steps)
{
    g_autofree char *path = sl_test_write_image("ramp.npy", 64, 48, 1, ramp);
    sl_driver_start(driver, path, steps);
    return sl_driver_settle(driver);
}

static graphene_rect_t bounds_of(SlDriver *driver, const char *path)
{
    graphene_rect_t bounds;
    sl_driver_settle(driver);
    g_assert_true(gtk_widget_compute_bounds(sl_driver_find(driver, path), driver->window, &bounds));
    return bounds;
}

SL_DRIVER_TEST(test_full_screen)
{
    start(driver, "gaussian");
    float height = bounds_of(driver, "step-0 sigma GtkScale").size.height;
    sl_point_at(sl_on_screen(driver->window, 600, 300), "sleep 0");
    sl_press_keys(driver, "F11");
    g_assert_cmpfloat(bounds_of(driver, "step-0 sigma GtkScale").size.height, >, 1.4 * height);
    g_assert_false(gtk_widget_get_mapped(sl_driver_find(driver, "open")));
    sl_press_keys(driver, "F11");
    g_assert_cmpfloat(bounds_of(driver, "step-0 sigma GtkScale").size.height, ==, height);
}

static void assert_axis(SlPictureAxis axis, const char *title, double first, double step)
{
    g_assert_cmpstr(axis.title, ==, title);
    g_assert_cmpfloat_with_epsilon(axis.first, first, 1e-6);
    g_assert_cmpfloat_with_epsilon(axis.step, step, 1e-6);
}

SL_DRIVER_TEST(test_axes)
{
    g_assert_null(start(driver, "gaussian")->axes.x.title);
    assert_axis(start(driver, "spectrum")->axes.x, "Frequency along x (1/px)", -0.5, 1.0 / 64);
    assert_axis(start(driver, "radon count=90")->axes.y, "Angle (°)", 0, 2);
    SlPictureAxes axes = start(driver, "log-polar")->axes;
    g_assert_true(axes.x.title && axes.y.title && axes.x.is_logarithmic != axes.y.is_logarithmic);
    start(driver, "threshold hough-lines angles=180");
    sl_model_show(driver->document->model, SL_SHOW_RESULT);
    axes = sl_driver_settle(driver)->axes;
    assert_axis(axes.x, "Angle (°)", -90, 1);
    g_assert_cmpstr(axes.y.title, ==, "Distance (px)");
}

SL_DRIVER_TEST(test_the_sum_stays_in_view)
{
    start(driver, "convolve kernel=gabor size=7");
    sl_driver_act(driver, "view.explain", NULL);
    sl_driver_act(driver, "view.profile", NULL);
    sl_driver_hover(driver, "canvas", (SlPoint){30, 20});
    graphene_rect_t sum = bounds_of(driver, "SlNeighbourhoodView sum");
    graphene_rect_t panel = bounds_of(driver, "SlExplainPanel");
    g_assert_true(sum.size.height > 0 && graphene_rect_contains_rect(&panel, &sum));
}

SL_DRIVER_TEST(test_cards)
{
    start(driver, "gaussian sigma=1.5 gaussian sigma=4 border=wrap threshold label measure");
    g_assert_cmpstr(sl_driver_read(driver, "step-0 select GtkLabel"), ==, "Gaussian blur 1");
    g_assert_cmpstr(sl_driver_read(driver, "step-1 select GtkLabel"), ==, "Gaussian blur 2");
    g_assert_cmpstr(sl_driver_read(driver, "step-1 summary"), ==, "");
    sl_driver_act(driver, "win.fold-others", NULL);
    g_assert_cmpstr(sl_driver_read(driver, "step-1 summary"), ==,
                    "Sigma\u00a04 · Border\u00a0wrap");
    g_assert_cmpstr(
        gtk_entry_get_placeholder_text(sl_driver_find(driver, "step-4 intensity SlField")), ==,
        "The raw values");

    float left = bounds_of(driver, "table").origin.x;
    sl_driver_click(driver, "step-0 select");
    g_assert_cmpfloat(bounds_of(driver, "table").origin.x, ==, left);
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "table")));
}

int sl_suite_teaching(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/teaching/full-screen", test_full_screen, NULL);
    sl_driver_add("/teaching/axes", test_axes, NULL);
    sl_driver_add("/teaching/sum", test_the_sum_stays_in_view, NULL);
    sl_driver_add("/teaching/cards", test_cards, NULL);
    return g_test_run();
}
