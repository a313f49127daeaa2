/* The window while work is under way. */
#include "core/ops/registry.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"

#include <string.h>

#define MOVES 50
#define MOVE_INTERVAL_MS 20
#define LONGEST_STALL_US 100000
#define INTERRUPTIONS 102
#define SAMPLE_SIDE 512
#define SLOW_US 150000

static int gate_is_open, values_tried;

/* A busy machine runs one value several times, as previews and in full. That counts once. */
static void count_value(const SlNode *node)
{
    static double last;
    const SlNode *step = node->original ? node->original : node;
    double sigma = sl_param_number(sl_op_find_param(step->op, "sigma", NULL), step->params);
    if (sigma != last)
        g_atomic_int_inc(&values_tried);
    last = sigma;
}

/* A blur that takes as long as the test says, on any hardware. */
static SlStatus run_behind_gate(SlRun *run)
{
    count_value(run->node);
    while (!g_atomic_int_get(&gate_is_open))
        g_usleep(1000);
    return sl_op_find("gaussian", NULL)->run(run);
}

/* At full size it is also slow enough for a preview, which does not wait. */
static SlStatus run_slowly_at_full_size(SlRun *run)
{
    if (run->node->info.shape.x < SAMPLE_SIDE)
        return sl_op_find("gaussian", NULL)->run(run);
    g_usleep(SLOW_US);
    return run_behind_gate(run);
}

static void add_gated_step(SlDriver *driver, SlStatus (*run)(SlRun *run))
{
    static SlOp gated;
    gated = *sl_op_find("gaussian", NULL);
    gated.run = run;
    g_atomic_int_set(&gate_is_open, true);
    sl_driver_open(driver, "sample:shapes");
    sl_document_add_step(driver->document, &gated, NULL);
    sl_driver_settle(driver);
    g_atomic_int_set(&gate_is_open, false);
    g_atomic_int_set(&values_tried, 0);
}

static void assert_frame_is_current(SlDriver *driver)
{
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_true(
        frame->recipe == sl_model_get_recipe(driver->document->model) ||
        sl_recipe_common_steps(frame->recipe, sl_model_get_recipe(driver->document->model)) ==
            sl_model_count_steps(driver->document->model));
    g_assert_false(frame->is_partial);
    g_assert_null(frame->error);
    g_assert_cmpstr(sl_driver_read(driver, "badge"), ==, "");
    g_assert_false(gtk_widget_is_visible(sl_driver_find(driver, "cancel")));
}

SL_DRIVER_TEST(test_last_value_wins)
{
    add_gated_step(driver, run_behind_gate);
    int frames = driver->frames;
    driver->longest_stall_us = driver->longest_busy_us = 0;
    for (int move = 1; move <= MOVES; move++) {
        int paints = driver->paints;
        gtk_range_set_value(sl_driver_find(driver, "step-0 sigma GtkScale"), move * 0.013);
        sl_driver_wait_ms(MOVE_INTERVAL_MS);
        SL_WAIT_UNTIL(driver->paints > paints);
    }
    g_test_message("longest stall %.1f ms", (double)driver->longest_stall_us / 1000);
    /* Waiting for the worker would never end here, so only its own work can stall the loop. */
    g_assert_cmpint(driver->longest_busy_us, <, LONGEST_STALL_US);
    g_assert_cmpint(driver->frames, ==, frames);
    g_assert_nonnull(strstr(sl_driver_read(driver, "badge"), "Out of date"));
    g_assert_true(gtk_widget_is_visible(sl_driver_find(driver, "cancel")));

    g_atomic_int_set(&gate_is_open, true);
    assert_frame_is_current(driver);
    g_assert_cmpint(g_atomic_int_get(&values_tried), <=, 2);
    sl_driver_compare_with_cli(driver, "npy", NULL);
}

SL_DRIVER_TEST(test_cancel_and_resume)
{
    add_gated_step(driver, run_behind_gate);
    sl_driver_type(driver, "step-0 sigma", "7");
    SL_WAIT_UNTIL(gtk_widget_is_visible(sl_driver_find(driver, "cancel")));
    sl_driver_click(driver, "cancel");
    g_atomic_int_set(&gate_is_open, true);
    sl_driver_settle(driver);
    g_assert_nonnull(strstr(sl_driver_read(driver, "badge"), "Stopped"));
    sl_driver_click(driver, "resume");
    assert_frame_is_current(driver);
}

SL_DRIVER_TEST(test_cancelled_export_leaves_no_file)
{
    add_gated_step(driver, run_behind_gate);
    g_autofree char *path = sl_test_scratch_path("cancelled.npy");
    sl_driver_type(driver, "step-0 sigma", "7");
    sl_exporter_export_image(driver->document->exporter, path);
    sl_driver_click(driver, "cancel");
    g_atomic_int_set(&gate_is_open, true);
    sl_driver_settle(driver);
    g_assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
}

SL_DRIVER_TEST(test_a_preview_is_labelled)
{
    add_gated_step(driver, run_slowly_at_full_size);
    /* On a GPU it must be slow twice. */
    g_atomic_int_set(&gate_is_open, true);
    sl_driver_type(driver, "step-0 sigma", "5");
    sl_driver_settle(driver);
    g_atomic_int_set(&gate_is_open, false);
    sl_driver_type(driver, "step-0 sigma", "7");
    SL_WAIT_UNTIL(sl_scheduler_get_frame(driver->document->scheduler)->downsampling > 1);
    g_autofree char *label =
        g_strdup_printf("Preview at 1/%d resolution",
                        sl_scheduler_get_frame(driver->document->scheduler)->downsampling);
    g_assert_cmpstr(sl_driver_read(driver, "badge"), ==, label);
    g_atomic_int_set(&gate_is_open, true);
    assert_frame_is_current(driver);
    g_assert_cmpint(sl_driver_settle(driver)->downsampling, <=, 1);
}

/* EM with more iterations than any test waits for. */
static void start_em(SlDriver *driver)
{
    sl_driver_add_step(driver, "em");
    const SlParam *iterations = sl_op_find_param(sl_op_find("em", NULL), "iterations", NULL);
    g_autofree char *maximum = g_strdup_printf("%.0f", iterations->max);
    sl_driver_type(driver, "step-2 iterations", maximum);
    g_assert_cmpfloat(sl_driver_param(driver, 2, "iterations"), ==, iterations->max);
}

static void open_scan(SlDriver *driver)
{
    sl_driver_start(driver, "sample:scan", "flat-field minus-log");
}

/* The window closes while EM still runs. */
SL_DRIVER_TEST(test_partial_frames_are_labelled)
{
    open_scan(driver);
    start_em(driver);
    SL_WAIT_UNTIL(sl_scheduler_get_frame(driver->document->scheduler)->is_partial &&
                  !sl_scheduler_get_activity(driver->document->scheduler).is_stale);
    bool is_preview = sl_scheduler_get_frame(driver->document->scheduler)->downsampling > 1;
    g_assert_nonnull(
        strstr(sl_driver_read(driver, "badge"), is_preview ? "Preview at 1/" : "Partial"));
    g_assert_true(gtk_widget_is_visible(sl_driver_find(driver, "cancel")));
}

SL_DRIVER_TEST(test_interrupting_em)
{
    open_scan(driver);
    size_t memory_at_start = sl_driver_settle(driver)->device.memory_used;
    for (int round = 0; round < INTERRUPTIONS; round++) {
        start_em(driver);
        sl_driver_wait_ms(round * 37 % 130);
        if (round % 3 == 0) {
            gtk_widget_activate_action(driver->window, "win.cancel", NULL);
        } else if (round % 3 == 1) {
            sl_opener_open(driver->document->opener, round % 2 ? "sample:phantom" : "sample:scan",
                           NULL);
            SL_WAIT_UNTIL(!sl_opener_is_busy(driver->document->opener));
        }
        gtk_widget_activate_action(sl_driver_find(driver, "step-2"), "step.remove", NULL);
    }
    sl_driver_open(driver, "sample:scan");
    g_assert_cmpuint(sl_driver_settle(driver)->device.memory_used, <=, memory_at_start);
    sl_driver_add_step(driver, "em");
    sl_driver_type(driver, "step-2 iterations", "2");
    assert_frame_is_current(driver);
    sl_driver_compare_with_cli(driver, "png", NULL);
}

int sl_suite_slow(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/slow/last-value-wins", test_last_value_wins, NULL);
    sl_driver_add("/slow/cancel-and-resume", test_cancel_and_resume, NULL);
    sl_driver_add("/slow/cancelled-export", test_cancelled_export_leaves_no_file, NULL);
    sl_driver_add("/slow/preview", test_a_preview_is_labelled, NULL);
    sl_driver_add("/slow/partial-frames", test_partial_frames_are_labelled, NULL);
    sl_driver_add("/slow/interrupting-em", test_interrupting_em, NULL);
    return g_test_run();
}
