/* From a raw scan to its slices. */
#include "core/data/number.h"
#include "core/ops/registry.h"
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"

#include <math.h>
#include <string.h>

#define USUAL_STEPS "flat-field minus-log remove-stripes reconstruct"

static const char *field_text(SlDriver *driver, const char *path)
{
    g_autofree char *field = g_strconcat(path, " SlField", NULL);
    return gtk_editable_get_text(sl_driver_find(driver, field));
}

SL_DRIVER_TEST(test_scan_brings_its_steps)
{
    sl_driver_open(driver, "sample:scan");
    sl_driver_assert_steps(driver, USUAL_STEPS);
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_null(frame->error);
    g_assert_cmpint(frame->view.content.step, ==, 3);
    g_assert_cmpint(frame->info.shape.y, ==, frame->info.shape.x);
    sl_driver_compare_with_cli(driver, "png", NULL);

    /* Steps that nobody has touched go with their scan; others stay. */
    sl_driver_open(driver, "sample:shapes");
    sl_driver_assert_steps(driver, "");
    sl_driver_open(driver, "sample:scan");
    sl_driver_click(driver, "AdwToastWidget GtkButton");
    sl_driver_assert_steps(driver, "");
    sl_driver_add_step(driver, "gaussian");
    sl_driver_open(driver, "sample:scan");
    sl_driver_assert_steps(driver, "gaussian");
}

/* The transmission of a centred cylinder of radius 16 that absorbs 0.01 per pixel. */
static float cylinder(int64_t x, G_GNUC_UNUSED int64_t y, G_GNUC_UNUSED int64_t z)
{
    double offset = (double)x - 32;
    return (float)exp(-0.02 * sqrt(fmax(16 * 16 - offset * offset, 0)));
}

SL_DRIVER_TEST(test_plain_stack_can_be_a_scan)
{
    g_autofree char *path = sl_test_write_image("cylinder.npy", 65, 3, 90, cylinder);
    sl_driver_open(driver, path);
    sl_driver_assert_steps(driver, "");
    sl_driver_click(driver, "use-scan-steps");
    sl_driver_assert_steps(driver, "minus-log remove-stripes reconstruct");
    g_assert_cmpstr(sl_driver_read(driver, "step-2 reading"), ==,
                    "90 angles from 0° to 178° (assumed): a half turn");

    gtk_switch_set_active(sl_driver_find(driver, "step-1 enabled"), FALSE);
    sl_driver_settle(driver);
    sl_pointer_probe(driver->document->pointer, 36, 30);
    SL_WAIT_UNTIL(sl_pointer_get_probe(driver->document->pointer).x == 36);
    g_assert_cmpfloat_with_epsilon(sl_pointer_get_probe(driver->document->pointer).values[0], 0.01,
                                   2e-4);
}

SL_DRIVER_TEST(test_cone_beam_shows_what_was_found)
{
    sl_driver_start(driver, "sample:cone", "flat-field minus-log reconstruct");
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "step-2 beam")));
    g_assert_true(gtk_widget_get_mapped(sl_driver_find(driver, "step-2 roll")));
    g_assert_cmpstr(sl_driver_read(driver, "step-2 values"), ==, "direction: -1");

    sl_document_set_param(driver->document, 2, "source-axis", "0", NULL);
    sl_driver_settle(driver);
    g_assert_false(gtk_widget_get_mapped(sl_driver_find(driver, "step-2 beam")));
}

static void assert_shown(SlDriver *driver, const char *button, const char *title, SlShape shape,
                         int64_t z)
{
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_true(gtk_toggle_button_get_active(sl_driver_find(driver, button)));
    g_assert_cmpstr(sl_driver_read(driver, "view-title"), ==, sl_op_find(title, NULL)->title);
    g_assert_true(sl_shape_equal(frame->info.shape, shape));
    g_assert_cmpint(frame->view.content.z, ==, z);
    g_assert_cmpstr(field_text(driver, "slice"), ==, sl_number_format((double)z).text);
}

SL_DRIVER_TEST(test_projection_sinogram_and_slice)
{
    sl_driver_open(driver, "sample:scan");
    SlShape projections = sl_model_get_input(driver->document->model)->info.shape;
    SlShape sinograms = {1, projections.y, 1, projections.z, projections.x};
    SlShape slices = {1, projections.y, 1, projections.x, projections.x};
    sl_driver_type(driver, "slice", "2");
    assert_shown(driver, "result", "reconstruct", slices, 2);
    sl_driver_click(driver, "sinogram");
    assert_shown(driver, "sinogram", "remove-stripes", sinograms, 2);
    sl_driver_click(driver, "projection");
    assert_shown(driver, "projection", "minus-log", projections, projections.z / 2);

    /* The angle and the row are each remembered. */
    sl_driver_type(driver, "slice", "101");
    sl_driver_click(driver, "result");
    assert_shown(driver, "result", "reconstruct", slices, 2);
    gtk_widget_activate_action(driver->window, "win.toggle", "s", "picture");
    assert_shown(driver, "projection", "minus-log", projections, 101);

    sl_driver_click(driver, "sinogram");
    sl_driver_settle(driver);
    sl_driver_click(driver, "step-0 select");
    assert_shown(driver, "sinogram", "flat-field", sinograms, 2);
    sl_driver_click(driver, "result");
    assert_shown(driver, "result", "reconstruct", slices, 2);

    /* A change that the sinogram cannot show brings the slice back. */
    sl_driver_click(driver, "sinogram");
    sl_driver_type(driver, "step-2 size", "9");
    assert_shown(driver, "sinogram", "remove-stripes", sinograms, 2);
    sl_driver_type(driver, "step-3 center", "190");
    assert_shown(driver, "result", "reconstruct", slices, 2);
}

SL_DRIVER_TEST(test_centre_shown_is_the_one_used)
{
    sl_driver_start(driver, "sample:scan", "flat-field minus-log reconstruct");
    g_autoptr(GBytes) found = sl_driver_picture(driver);
    g_autofree char *shown = g_strdup(field_text(driver, "step-2 center"));
    double center = g_ascii_strtod(shown, NULL);
    g_assert_cmpfloat(
        center, ==,
        sl_findings_value(sl_scheduler_get_findings(driver->document->scheduler, 2), "center"));
    sl_driver_type(driver, "step-2 center", sl_number_format(center + 0.25).text);
    g_assert_false(sl_driver_shows(driver, found));
    sl_driver_type(driver, "step-2 center", shown);
    g_assert_true(sl_driver_shows(driver, found));

    /* While the step does not run, an automatic value is unknown. */
    sl_driver_type(driver, "step-2 center", "auto");
    sl_driver_click(driver, "input");
    sl_driver_settle(driver);
    g_assert_cmpstr(field_text(driver, "step-2 center"), ==, "");
}

SL_DRIVER_TEST(test_reading_and_notes)
{
    sl_driver_start(driver, "sample:scan", "reconstruct center=190 signal=linear");
    g_assert_nonnull(
        strstr(sl_driver_read(driver, "step-0 reading"), "(from the scan): a half turn"));
    sl_driver_type(driver, "step-0 angles", "0:3.14");
    sl_driver_settle(driver);
    g_assert_nonnull(strstr(sl_driver_read(driver, "step-0 reading"), "less than a half turn"));
    g_assert_nonnull(strstr(sl_driver_read(driver, "step-0 notes"), "radians"));
}

SL_DRIVER_TEST(test_another_reconstruction_replaces_or_stands_beside)
{
    sl_driver_start(driver, "sample:scan",
                    "flat-field minus-log reconstruct center=190 gaussian axes=xy");
    sl_driver_add_step(driver, "tv-reconstruct");
    sl_driver_assert_steps(driver, "flat-field minus-log tv-reconstruct gaussian");
    g_assert_cmpfloat(sl_driver_param(driver, 2, "center"), ==, 190);
    g_assert_null(sl_driver_settle(driver)->error);

    sl_driver_click(driver, "AdwToastWidget GtkButton");
    sl_driver_assert_steps(driver, "flat-field minus-log reconstruct tv-reconstruct gaussian");
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_null(frame->error);
    g_assert_cmpint(frame->view.content.step, ==, 3);
    g_assert_cmpint(frame->view.content.compare, ==, SL_COMPARE_SIDE_BY_SIDE);
    g_assert_cmpint(frame->view.content.reference, ==, 2);
}

/* The topmost row of the plot's blue curve in a column, given as a share of its width; or -1. */
static int curve_at(SlDriver *driver, double share)
{
    cairo_surface_t *plot = sl_driver_capture_now(sl_driver_find(driver, "step-2 plot"));
    int x = (int)(share * cairo_image_surface_get_width(plot));
    int top = -1;
    for (int y = cairo_image_surface_get_height(plot) - 1; y >= 0; y--) {
        uint32_t pixel = sl_test_pixel(plot, x, y);
        top = (int)(pixel & 0xff) - (int)(pixel >> 16 & 0xff) > 100 ? y : top;
    }
    cairo_surface_destroy(plot);
    return top;
}

static int64_t iterations_shown(SlDriver *driver)
{
    const SlFindings *findings = sl_scheduler_get_findings(driver->document->scheduler, 2);
    return findings && sl_scheduler_get_frame(driver->document->scheduler)->is_partial
               ? findings->results.table->rows
               : 0;
}

SL_DRIVER_TEST(test_em_is_plotted_as_it_runs)
{
    sl_driver_start(driver, "sample:scan", "flat-field minus-log em strength=0 iterations=8");
    g_assert_cmpint(curve_at(driver, 0.35), >, curve_at(driver, 0.55));
    g_assert_cmpint(curve_at(driver, 0.55), >, curve_at(driver, 0.9));
    g_assert_cmpint(curve_at(driver, 0.9), >, 0);
    int early = curve_at(driver, 0.35);

    /* More iterations squeeze the steep start towards the left edge. */
    sl_driver_type(driver, "step-2 iterations", "100000");
    SL_WAIT_UNTIL(iterations_shown(driver) >= 24);
    g_assert_cmpint(curve_at(driver, 0.35), >, 0);
    g_assert_cmpint(curve_at(driver, 0.35), <, early);
    g_assert_true(sl_scheduler_get_activity(driver->document->scheduler).is_pending);
}

int sl_suite_scan(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/scan/usual-steps", test_scan_brings_its_steps, NULL);
    sl_driver_add("/scan/plain-stack", test_plain_stack_can_be_a_scan, NULL);
    sl_driver_add("/scan/cone-beam", test_cone_beam_shows_what_was_found, NULL);
    sl_driver_add("/scan/projection-sinogram-slice", test_projection_sinogram_and_slice, NULL);
    sl_driver_add("/scan/centre", test_centre_shown_is_the_one_used, NULL);
    sl_driver_add("/scan/reading-and-notes", test_reading_and_notes, NULL);
    sl_driver_add("/scan/replacing", test_another_reconstruction_replaces_or_stands_beside, NULL);
    sl_driver_add("/scan/plot", test_em_is_plotted_as_it_runs, NULL);
    return g_test_run();
}
