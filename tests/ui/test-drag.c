/* Real pointer drags. Timings are printed and never judged. */
#include "core/data/number.h"
#include "core/engine/recipe.h"
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"

#include <math.h>

#define LARGE_SIDE 4096
/* A frame rate needs a long drag, and the assertions only a short one. */
#define MEASURING_MOVES 240
#define CHECKING_MOVES 45
#define MOVE_INTERVAL "0.008" /* seconds: a mouse at 125 Hz */

typedef struct {
    const char *name;
    const char *input; /* NULL for the large image */
    const char *steps;
    int step;
    const char *key;
    double to; /* where the drag ends, along the slider */
} Case;

static const Case cases[] = {
    {"gaussian", "sample:zone-plate", "gaussian", 0, "sigma", 0.75},
    {"convolve", "sample:shapes", "convolve kernel=disc", 0, "size", 0.5},
    {"canny", "sample:shapes", "canny hough-lines", 0, "sigma", 0.7},
    {"hough-lines", "sample:shapes", "canny hough-lines", 1, "threshold", 0.2},
    {"gmm", "sample:mixture", "gmm classes=2", 0, "classes", 0.4},
    {"reconstruct", "sample:scan", "flat-field minus-log reconstruct", 2, "center", 0.8},
    {"remove-stripes", "sample:scan", "flat-field minus-log remove-stripes reconstruct", 2, "size",
     0.7},
    {"em", "sample:scan", "flat-field minus-log em iterations=10", 2, "center", 0.7},
    {"log-polar", "sample:shapes", "log-polar", 0, "radius", 0.3},
    {"centre", "sample:zone-plate", "polar", 0, "center", 0.2},
    {"large-gaussian", NULL, "gaussian", 0, "sigma", 0.75},
    {"large-hough-lines", NULL, "canny hough-lines", 0, "sigma", 0.7},
    {"large-gmm", NULL, "gaussian gmm", 0, "sigma", 0.7},
    {"large-centre", NULL, "log-polar", 0, "center", 0.2},
    {"large-circles", NULL, "canny hough-circles", 1, "threshold", 0.6},
    {"large-deconvolve", NULL, "deconvolve iterations=200", 0, "sigma", 0.8},
};

static bool wants_large;

static float tiles_and_rings(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    double tile = (x + y / 8) / 700 % 2 == y / 900 % 2 ? 60 : 180;
    return (float)(tile + 12 * sin(hypot((double)x - 1800, (double)y - 2200) / 9));
}

/* Goes there, back and there again, so that most moves reach another pixel. The button stays down.
 */
static void drag(SlDriver *driver, const char *name, SlPoint from, SlPoint to)
{
    g_autoptr(GString) moves = g_string_new(NULL);
    int count = wants_large ? MEASURING_MOVES : CHECKING_MOVES;
    for (int i = 1; i <= count; i++) {
        double share = 1 - fabs(fmod(3.0 * i / count, 2) - 1);
        g_string_append_printf(moves, "mousemove %.0f %.0f sleep " MOVE_INTERVAL " ",
                               from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share);
    }
    g_string_truncate(moves, moves->len - 1);
    sl_point_at(from, "mousedown 1");

    driver->frames_shown = 0;
    driver->longest_stall_us = 0;
    int64_t start = g_get_monotonic_time(), busy = driver->last_pulse_busy_us;
    sl_xdotool(moves->str);
    double seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
    g_test_message(
        "%s on %s: %.1f frames a second, longest stall %.1f ms, %.1f ms a frame on the main thread",
        name, sl_scheduler_get_device(driver->document->scheduler)->name,
        driver->frames_shown / seconds, (double)driver->longest_stall_us / 1000,
        (double)(driver->last_pulse_busy_us - busy) / 1000 / MAX(driver->frames_shown, 1));
    sl_driver_wait_ms(100);
}

static void let_go(SlDriver *driver)
{
    sl_xdotool("mouseup 1 sleep 0.1");
    sl_driver_settle(driver);
}

static void scroll_to(SlDriver *driver, GtkWidget *widget)
{
    GtkWidget *scroller = gtk_widget_get_ancestor(widget, GTK_TYPE_SCROLLED_WINDOW);
    GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(scroller));
    double top = gtk_adjustment_get_value(scroll) + sl_on_screen(widget, 0, 0).y -
                 sl_on_screen(scroller, 0, 0).y;
    gtk_adjustment_clamp_page(scroll, top - 60, top + 60);
    sl_driver_settle(driver);
}

static SlPoint on_slider(GtkWidget *scale, double position)
{
    return sl_on_screen(scale, position * gtk_widget_get_width(scale),
                        gtk_widget_get_height(scale) / 2.0);
}

static void drag_slider(SlDriver *driver, const Case *test)
{
    g_autofree char *path = g_strdup_printf("step-%d %s GtkScale", test->step, test->key);
    GtkWidget *scale = sl_driver_find(driver, path);
    scroll_to(driver, scale);
    double before = sl_driver_param(driver, test->step, test->key);
    drag(driver, test->name, on_slider(scale, gtk_range_get_value(GTK_RANGE(scale))),
         on_slider(scale, test->to));
    double after = sl_driver_param(driver, test->step, test->key);
    g_assert_true(isfinite(after) && after != before);
    g_assert_cmpfloat_with_epsilon(gtk_range_get_value(GTK_RANGE(scale)), test->to, 0.08);
    let_go(driver);
    g_assert_cmpfloat(sl_driver_param(driver, test->step, test->key), ==, after);
}

static void drag_inset(SlDriver *driver, const Case *test)
{
    GtkWidget *inset = sl_driver_find(driver, "inset");
    SlViewport viewport = sl_driver_settle(driver)->inset_viewport;
    double width = gtk_widget_get_width(inset);
    double height = gtk_widget_get_height(inset);
    drag(driver, test->name, sl_on_screen(inset, width / 2, height / 2),
         sl_on_screen(inset, width * test->to, height * test->to));
    let_go(driver);
    SlPoint center;
    g_assert_true(sl_document_get_point(driver->document, &center));
    g_assert_cmpfloat_with_epsilon(center.x / (double)viewport.image_width, test->to, 0.02);
    g_assert_cmpfloat_with_epsilon(center.y / (double)viewport.image_height, test->to, 0.02);
}

static void test_drag(SlDriver *driver, const void *data)
{
    static char *large;
    const Case *test = data;
    if (!test->input && !large)
        large = sl_test_write_image("large.npy", LARGE_SIDE, LARGE_SIDE, 1, tiles_and_rings);
    sl_driver_start(driver, test->input ? test->input : large, test->steps);

    const SlOp *op = sl_model_get_step(driver->document->model, test->step)->op;
    bool is_point = sl_op_find_param(op, test->key, NULL)->type == SL_PARAM_POINT;
    (is_point ? drag_inset : drag_slider)(driver, test);

    int count = sl_model_count_steps(driver->document->model);
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_null(frame->error);
    g_assert_cmpint(frame->view.content.step, ==, count - 1);
    g_assert_cmpint(
        sl_recipe_common_steps(frame->recipe, sl_model_get_recipe(driver->document->model)), ==,
        count);
    sl_driver_save_screenshot(driver, test->name);
    sl_driver_compare_with_cli(driver, "png", "--overlays", NULL);
    sl_driver_compare_with_cli(driver, "npy", NULL);
}

/* Its track spans the detector, and is finest about the centre in use. */
SL_DRIVER_TEST(test_axis_track_holds_still_and_then_follows)
{
    sl_driver_start(driver, "sample:scan", "flat-field minus-log reconstruct");
    GtkWidget *scale = sl_driver_find(driver, "step-2 center GtkScale");
    scroll_to(driver, scale);
    double found =
        sl_findings_value(sl_scheduler_get_findings(driver->document->scheduler, 2), "center");
    sl_point_at(on_slider(scale, gtk_range_get_value(GTK_RANGE(scale))), "mousedown 1");
    double values[3];
    for (int move = 0; move < 3; move++) {
        SlPoint point = on_slider(scale, 0.6);
        point.x = floor(point.x) + move;
        sl_point_at(point, "sleep 0");
        sl_driver_settle(driver);
        values[move] = sl_driver_param(driver, 2, "center");
        g_assert_cmpfloat_with_epsilon(values[move], found + 2.5, 1);
    }
    g_assert_cmpfloat(values[0], <, values[1]);
    g_assert_cmpfloat(values[1], <, values[2]);
    g_assert_cmpfloat(values[2], <, values[0] + 0.5);

    let_go(driver);
    g_assert_cmpfloat_with_epsilon(gtk_range_get_value(GTK_RANGE(scale)), 0.5, 0.02);
    g_assert_cmpfloat(
        sl_findings_value(sl_scheduler_get_findings(driver->document->scheduler, 2), "center"), ==,
        values[2]);
    g_assert_cmpstr(gtk_editable_get_text(sl_driver_find(driver, "step-2 center SlField")), ==,
                    sl_number_format(values[2]).text);
}

SL_DRIVER_TEST(test_title_drags_its_step)
{
    sl_driver_start(driver, "sample:shapes", "gaussian canny");
    SlPoint from = sl_on_screen(sl_driver_find(driver, "step-1 select"), 60, 10);
    SlPoint to = sl_on_screen(sl_driver_find(driver, "step-0 select"), 60, 10);
    sl_point_at(from, "mousedown 1");
    for (int quarter = 1; quarter <= 4; quarter++)
        sl_point_at((SlPoint){from.x, from.y + (to.y - from.y) * quarter / 4}, "sleep 0");
    const SlRecipe *before = sl_model_get_recipe(driver->document->model);
    let_go(driver);
    SL_WAIT_UNTIL(sl_model_get_recipe(driver->document->model) != before);
    sl_driver_assert_steps(driver, "canny gaussian");
}

SL_DRIVER_TEST(test_wheel_scrolls_past_sliders)
{
    sl_driver_start(driver, "sample:shapes",
                    "gaussian gaussian gaussian gaussian canny hough-lines");
    GtkWidget *scale = sl_driver_find(driver, "step-0 sigma GtkScale");
    scroll_to(driver, scale);
    const SlRecipe *recipe = sl_model_get_recipe(driver->document->model);
    SlPoint before = on_slider(scale, 0.5);
    sl_point_at(before, "click --repeat 3 5");
    SL_WAIT_UNTIL(on_slider(scale, 0.5).y < before.y ||
                  sl_model_get_recipe(driver->document->model) != recipe);
    g_assert_true(sl_model_get_recipe(driver->document->model) == recipe);
}

SL_DRIVER_TEST(test_new_step_comes_into_view_under_the_pointer)
{
    sl_driver_start(driver, "sample:shapes", "gaussian gaussian gaussian gaussian canny");
    sl_point_at(sl_on_screen(driver->window, 100, 300), "sleep 0");
    sl_driver_add_step(driver, "threshold");
    GtkWidget *last = sl_driver_find(driver, "step-5 mask"),
              *below = sl_driver_find(driver, "add-step");
    sl_driver_settle(driver);
    SL_WAIT_UNTIL(sl_on_screen(last, 0, 0).y < sl_on_screen(below, 0, 0).y);
}

int sl_suite_drag(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    wants_large = g_strcmp0(g_getenv("SLICELENS_TEST_LARGE"), "1") == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/drag/", cases[i].name, NULL);
        if (cases[i].input || wants_large)
            sl_driver_add(path, test_drag, &cases[i]);
    }
    sl_driver_add("/drag/axis-track", test_axis_track_holds_still_and_then_follows, NULL);
    sl_driver_add("/drag/reorder", test_title_drags_its_step, NULL);
    sl_driver_add("/drag/wheel", test_wheel_scrolls_past_sliders, NULL);
    sl_driver_add("/drag/new-step", test_new_step_comes_into_view_under_the_pointer, NULL);
    return g_test_run();
}
