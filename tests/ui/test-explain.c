/* What Explain shows is checked against the pixels that the steps compute. */
#include "core/view/colormap.h"
#include "core/view/kernel-view.h"
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"
#include "ui/gtk/dialogs/demos.h"

#include <math.h>

static const SlPoint spot = {45, 12};

static float scramble(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)((x * 37 + y * 101 + x * y) % 53);
}

static float one_spot(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (double)x == spot.x && (double)y == spot.y ? 100 : 0;
}

static void explain(SlDriver *driver, SlPixelFunc pixel, const char *steps)
{
    g_autofree char *path = sl_test_write_image("input.npy", 64, 64, 1, pixel);
    sl_driver_start(driver, path, steps);
    if (!sl_model_get_view(driver->document->model).panes.explains)
        sl_driver_click(driver, "explain");
    sl_driver_settle(driver);
}

SL_DRIVER_TEST(test_editing_weights)
{
    explain(driver, one_spot, "convolve kernel=0,0,0;0,1,0;0,0,0");
    sl_driver_type(driver, "weight-2-1", "0,5");
    g_assert_cmpfloat(sl_driver_probe(driver, 46, 12), ==, 50);
    const SlStencil *response = sl_scheduler_get_panel_data(driver->document->scheduler)->response;
    for (int u = 0; u < SL_RESPONSE_SIDE; u++) /* |1 + 0.5 exp(-i w)| */
        g_assert_cmpfloat_with_epsilon(response->weights[u], sqrt(1.25 + cos(G_PI * (u - 32) / 32)),
                                       1e-12);

    sl_driver_click(driver, "size-5");
    sl_driver_type(driver, "weight-0-0", "-1/4");
    g_assert_cmpfloat(sl_driver_probe(driver, 43, 10), ==, -25);
    g_assert_cmpfloat(sl_driver_probe(driver, 46, 12), ==, 50);
    gboolean is_handled;
    g_autoptr(GListModel) controllers =
        gtk_widget_observe_controllers(sl_driver_find(driver, "weight-0-0"));
    g_autoptr(GObject) wheel = g_list_model_get_item(controllers, 0);
    g_signal_emit_by_name(wheel, "scroll", 0.0, -1.0, &is_handled);
    g_assert_cmpfloat_with_epsilon(sl_driver_probe(driver, 43, 10), -15, 1e-4);
}

static double shown_sum(SlDriver *driver, int x, int y)
{
    g_autofree char *start = g_strdup_printf("At %d, %d the products sum to ", x, y);
    sl_driver_hover(driver, "canvas", (SlPoint){x, y});
    SL_WAIT_UNTIL(g_str_has_prefix(sl_driver_read(driver, "sum"), start));
    return g_ascii_strtod(sl_driver_read(driver, "sum") + strlen(start), NULL);
}

SL_DRIVER_TEST(test_the_sum_is_the_result)
{
    const char *filters[] = {"convolve kernel=1,2,-3,4;5,6,7,-8",
                             "convolve kernel=1,2,3;4,5,9 extent=full normalize=true",
                             "convolve kernel=gabor wavelength=4 angle=30 border=wrap",
                             "gaussian sigma=1.3 border=mirror"};
    const int pixels[][2] = {{0, 0}, {63, 1}, {20, 63}, {31, 17}};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        explain(driver, scramble, filters[i]);
        for (size_t k = 0; k < G_N_ELEMENTS(pixels); k++) {
            double sum = shown_sum(driver, pixels[k][0], pixels[k][1]);
            g_signal_emit_by_name(
                sl_driver_find_controller(driver, "canvas", GTK_TYPE_EVENT_CONTROLLER_MOTION),
                "leave");
            g_assert_cmpfloat_with_epsilon(sum, sl_driver_probe(driver, pixels[k][0], pixels[k][1]),
                                           2e-3);
        }
    }
}

static double distance_to_line(const GArray *ends, SlPoint point)
{
    SlPoint a = g_array_index(ends, SlPoint, 0), b = g_array_index(ends, SlPoint, 1);
    return fabs((b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)) /
           hypot(b.x - a.x, b.y - a.y);
}

/* The transform of a single spot is bright along the spot's trace, which leads back to it. */
SL_DRIVER_TEST(test_a_spot_and_its_trace)
{
    explain(driver, one_spot, data);
    if (!sl_scheduler_get_panel_data(driver->document->scheduler)->shows_transform)
        sl_driver_click(driver, "result");
    sl_driver_hover(driver, "side-canvas", spot);
    g_autoptr(GArray) trace =
        sl_mapping_trace(sl_scheduler_get_mapping(driver->document->scheduler), spot, false);
    g_assert_cmpuint(trace->len, >, 0);
    SlPoint pixel = {0, 0};
    for (guint i = trace->len / 7; i < trace->len; i += trace->len / 4 + 1) {
        SlPoint point = g_array_index(trace, SlPoint, i);
        pixel = (SlPoint){round(point.x), round(point.y)};
        g_assert_cmpfloat(sl_driver_probe(driver, (int)pixel.x, (int)pixel.y), >, 0);
        g_assert_true(trace->len == 1 || sl_driver_is_highlighted(driver, point));
        g_autoptr(GArray) back =
            sl_mapping_trace(sl_scheduler_get_mapping(driver->document->scheduler), pixel, true);
        SlPoint first = g_array_index(back, SlPoint, 0);
        g_assert_cmpfloat(back->len == 1 ? hypot(first.x - spot.x, first.y - spot.y)
                                         : distance_to_line(back, spot),
                          <, 0.6);
    }
    g_signal_emit_by_name(
        sl_driver_find_controller(driver, "side-canvas", GTK_TYPE_EVENT_CONTROLLER_MOTION),
        "leave");
    sl_driver_hover(driver, "canvas", pixel);
    g_assert_nonnull(strstr(sl_driver_read(driver, "meaning"), "°"));
}

/* The axis is off the middle of the detector, as the crop takes 3 bins from one side. */
SL_DRIVER_TEST(test_a_slice_and_its_sinogram)
{
    explain(driver, one_spot, "radon count=90 crop x=3 reconstruct center=28.5 angles=0:180");
    SlPoint in_slice = {spot.x - 1.5, spot.y - 1.5};
    g_autoptr(GArray) trace =
        sl_mapping_trace(sl_scheduler_get_mapping(driver->document->scheduler), in_slice, false);
    g_assert_cmpuint(trace->len, ==, 90);
    sl_driver_hover(driver, "canvas", (SlPoint){43, 10});
    g_assert_true(sl_driver_is_highlighted_on(driver, "side-canvas", (SlPoint){28.5 + 13, 0.1}));
    sl_driver_click(driver, "sinogram");
    g_signal_emit_by_name(
        sl_driver_find_controller(driver, "canvas", GTK_TYPE_EVENT_CONTROLLER_MOTION), "leave");
    for (int row = 0; row < 90; row += 11)
        g_assert_cmpfloat(
            sl_driver_probe(driver, (int)lround(g_array_index(trace, SlPoint, row).x), row), >, 20);
}

static bool plot_has_color(SlDriver *driver, uint32_t color)
{
    cairo_surface_t *plot = sl_driver_capture(driver, sl_driver_find(driver, "mixture-plot"));
    int width = cairo_image_surface_get_width(plot);
    bool is_found = false;
    for (int i = 0; i < width * cairo_image_surface_get_height(plot); i++)
        is_found |= sl_test_pixel(plot, i % width, i / width) == color;
    cairo_surface_destroy(plot);
    return is_found;
}

SL_DRIVER_TEST(test_classes_are_drawn)
{
    sl_driver_start(driver, "sample:mixture", data);
    sl_driver_click(driver, "explain");
    for (uint32_t label = 1; label <= 3; label++)
        g_assert_cmpint(plot_has_color(driver, sl_label_color(label)), ==, label < 3);
}

SL_DRIVER_TEST(test_stepping_through_iterations)
{
    explain(driver, scramble, "gmm classes=2 tolerance=0.0005");
    double settled =
        sl_findings_value(sl_scheduler_get_findings(driver->document->scheduler, 0), "iterations");
    sl_driver_click(driver, "previous");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "iterations"), ==, settled - 1);
    sl_driver_click(driver, "play-iterations");
    SL_WAIT_UNTIL(!gtk_toggle_button_get_active(sl_driver_find(driver, "play-iterations")));
    g_assert_true(g_str_has_prefix(sl_driver_read(driver, "iteration"), "Settled"));
    sl_driver_click(driver, "undo");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "iterations"), ==, settled - 1);

    explain(driver, one_spot, "radon count=30 em iterations=5 center=31.5");
    sl_driver_click(driver, "first");
    double before = sl_driver_probe(driver, 45, 12);
    sl_driver_click(driver, "next");
    g_assert_cmpfloat(sl_driver_probe(driver, 45, 12), >, before);
    g_assert_cmpstr(sl_driver_read(driver, "iteration"), ==, "Iteration 2");
}

SL_DRIVER_TEST(test_every_demonstration_runs)
{
    for (int i = 0; sl_demo_get(i); i++) {
        const SlDemo *demo = sl_demo_get(i);
        g_autofree char *card = g_strconcat("SlGallery ", demo->name, NULL);
        sl_driver_click(driver, card);
        const SlFrame *frame = sl_driver_settle(driver);
        g_assert_null(frame->error);
        g_assert_cmpint(frame->view.content.step, ==,
                        sl_model_count_steps(driver->document->model) - 1);
        g_assert_cmpint(demo->step, <=, frame->view.content.step);
        g_assert_cmpstr(sl_driver_read(driver, "advice"), ==, demo->advice);
        g_assert_false(sl_saver_is_modified(driver->document->saver));
        sl_driver_act(driver, "win.gallery", NULL);
    }
}

int sl_suite_explain(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/explain/weights", test_editing_weights, NULL);
    sl_driver_add("/explain/sum", test_the_sum_is_the_result, NULL);
    sl_driver_add("/explain/hough", test_a_spot_and_its_trace, "hough-lines");
    sl_driver_add("/explain/radon", test_a_spot_and_its_trace, "radon count=60");
    sl_driver_add("/explain/log-polar", test_a_spot_and_its_trace,
                  "log-polar center=30,20 radii=200");
    sl_driver_add("/explain/sinogram", test_a_slice_and_its_sinogram, NULL);
    sl_driver_add("/explain/ellipses", test_classes_are_drawn, "gmm classes=3 samples=5000");
    sl_driver_add("/explain/curves", test_classes_are_drawn, "gray gmm classes=3 samples=5000");
    sl_driver_add("/explain/iterations", test_stepping_through_iterations, NULL);
    sl_driver_add("/explain/demonstrations", test_every_demonstration_runs, NULL);
    return g_test_run();
}
