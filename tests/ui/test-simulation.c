/* The table of media, the source and the traps, with the real pointer; and results that sharpen. */
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"

#include <math.h>

static float two_layers(G_GNUC_UNUSED int64_t x, G_GNUC_UNUSED int64_t y, int64_t z)
{
    return z < 3 ? 1 : 2;
}

static float two_spots(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (x == 12 && y == 20) || (x == 50 && y == 40) ? 1 : 0;
}

static const char *text_of(SlDriver *driver, const char *key)
{
    const SlStep *step = sl_model_get_step(driver->document->model, 0);
    return sl_param_text(sl_op_find_param(step->op, key, NULL), step->params);
}

static double value_of(const SlFrame *frame, const char *name)
{
    return frame->steps[0].findings ? sl_findings_value(frame->steps[0].findings, name) : NAN;
}

static void start_photons(SlDriver *driver, const char *steps)
{
    g_autofree char *path = sl_test_write_image("layers.npy", 40, 30, 6, two_layers);
    sl_driver_start(driver, path, steps);
}

SL_DRIVER_TEST(test_media_table)
{
    start_photons(driver, "photons voxel-size=0.5 count=100");
    g_assert_cmpstr(sl_driver_read_field(driver, "step-0 scattering-1"), ==, "10");
    sl_driver_type(driver, "step-0 scattering-1", "0");
    g_assert_cmpstr(text_of(driver, "media"), ==, "1,0.02,0,0.9,1.37");
    g_assert_nonnull(strstr(sl_driver_settle(driver)->error, "no row for label 2"));

    sl_pointer_click(driver, "step-0 add-row");
    g_assert_null(sl_driver_settle(driver)->error);
    sl_driver_type(driver, "step-0 scattering-2", "0");
    sl_driver_type(driver, "step-0 absorption-2", "0,5");
    sl_driver_type(driver, "step-0 index-1", "1");
    sl_driver_type(driver, "step-0 index-2", "1");
    g_assert_cmpfloat_with_epsilon(value_of(sl_driver_settle(driver), "transmitted"),
                                   exp(-1.5 * (0.02 + 0.5)), 1e-5);
    sl_driver_compare_with_cli(driver, "npy", NULL);

    sl_driver_type(driver, "step-0 anisotropy-2", "7");
    g_assert_nonnull(strstr(sl_driver_read(driver, "step-0 row-error"), "above the maximum"));
    g_assert_cmpstr(sl_driver_read_field(driver, "step-0 anisotropy-2"), ==, "0.9");
    sl_pointer_click(driver, "step-0 remove-1");
    g_assert_cmpstr(text_of(driver, "media"), ==, "2,0.5,0,0.9,1");
}

SL_DRIVER_TEST(test_dragging_the_source)
{
    start_photons(driver, "photons media=1,0,0,0,1;2,0,0,0,1 voxel-size=1 count=10 source=20,15");
    g_assert_cmpfloat(sl_driver_probe(driver, 20, 15), >, 0.99);
    sl_pointer_drag(driver, "20,15 14,12 8,9");
    g_assert_cmpfloat(sl_driver_probe(driver, 8, 9), >, 0.99);
    g_assert_cmpfloat(sl_driver_probe(driver, 20, 15), ==, 0);
    sl_press_keys(driver, "ctrl+z");
    g_assert_cmpfloat(sl_driver_probe(driver, 20, 15), >, 0.99);
}

static bool shows_more_photons(SlDriver *driver, double *seen)
{
    const SlFrame *frame = sl_scheduler_get_frame(driver->document->scheduler);
    bool has_more = frame->is_partial && value_of(frame, "photons") > *seen;
    *seen = has_more ? value_of(frame, "photons") : *seen;
    return has_more;
}

/* In the plane that is in view, and beside the picture on which the source is dragged. */
SL_DRIVER_TEST(test_the_fluence_sharpens)
{
    start_photons(driver, "photons voxel-size=0.5 count=100");
    SlView view = sl_model_get_view(driver->document->model);
    view.content.plane = SL_PLANE_XZ;
    sl_model_set_view(driver->document->model, view);
    sl_driver_settle(driver);
    g_assert_true(sl_document_set_param(driver->document, 0, "count", "1e10", NULL));
    double seen = 100;
    for (int i = 0; i < 2; i++) {
        SL_WAIT_UNTIL(shows_more_photons(driver, &seen));
        const SlFrame *frame = sl_scheduler_get_frame(driver->document->scheduler);
        g_assert_cmpint(frame->view.content.plane, ==, SL_PLANE_XZ);
        g_assert_cmpint(frame->info.shape.y, ==, 6);
        g_assert_nonnull(frame->inset);
    }
    view.volume.mode = SL_MODE_MAXIMUM;
    sl_model_set_view(driver->document->model, view);
    g_assert_true(sl_document_set_param(driver->document, 0, "count", "9e9", NULL));
    SL_WAIT_UNTIL(sl_scheduler_get_frame(driver->document->scheduler)->view.volume.mode ==
                  SL_MODE_MAXIMUM);
    g_assert_true(sl_scheduler_get_frame(driver->document->scheduler)->is_partial);

    /* It continues from the first hundred, to the bits of a fresh run. */
    g_assert_true(sl_document_set_param(driver->document, 0, "count", "700", NULL));
    g_assert_cmpfloat(value_of(sl_driver_settle(driver), "photons"), ==, 700);
    view.volume.mode = SL_MODE_SLICE;
    sl_model_set_view(driver->document->model, view);
    sl_driver_compare_with_cli(driver, "npy", NULL);
}

SL_DRIVER_TEST(test_more_samples_continue)
{
    sl_driver_start(driver, "sample:phantom", "bin factor=16 radon count=12 posterior samples=2");
    g_autoptr(GBytes) rough = sl_driver_picture(driver);
    sl_driver_type(driver, "step-2 samples", "5");
    g_assert_false(sl_driver_shows(driver, rough));
    sl_driver_compare_with_cli(driver, "npy", NULL);
}

static SlPoint on_side(SlDriver *driver, SlPoint point)
{
    GtkWidget *canvas = sl_driver_find(driver, "side-canvas");
    SlViewport viewport = sl_scheduler_get_side_picture(driver->document->scheduler)->viewport;
    viewport.width = gtk_widget_get_width(canvas);
    viewport.height = gtk_widget_get_height(canvas);
    sl_viewport_to_surface(&viewport, &point.x, &point.y);
    return sl_on_screen(canvas, point.x, point.y);
}

SL_DRIVER_TEST(test_dragging_traps)
{
    g_autofree char *path = sl_test_write_image("spots.npy", 64, 64, 1, two_spots);
    sl_driver_open(driver, path);
    sl_driver_add_step(driver, "hologram");
    g_autoptr(GBytes) pattern = sl_driver_picture(driver);
    uint32_t lit = sl_driver_color_at(driver, "side-canvas", (SlPoint){12, 20});
    g_assert_cmpuint(sl_driver_color_at(driver, "side-canvas", (SlPoint){25, 9}), !=, lit);

    /* Both pictures follow while the button is down. */
    sl_point_at(on_side(driver, (SlPoint){12, 20}), "mousedown 1");
    sl_point_at(on_side(driver, (SlPoint){18, 15}), "sleep 0");
    sl_point_at(on_side(driver, (SlPoint){25, 9}), "sleep 0");
    SL_WAIT_UNTIL(g_str_equal(text_of(driver, "traps"), "25,9;50,40"));
    g_assert_false(sl_driver_shows(driver, pattern));
    g_assert_cmpuint(sl_driver_color_at(driver, "side-canvas", (SlPoint){12, 20}), !=, lit);
    sl_xdotool("mouseup 1");
    sl_driver_compare_with_cli(driver, "png", NULL);

    g_assert_true(sl_document_set_param(driver->document, 0, "output", "far-field", NULL));
    g_assert_cmpfloat(sl_driver_probe(driver, 25, 9), >, 0.35);
    sl_pointer_drag(driver, "50,40 47,45 44,52");
    g_assert_cmpfloat(sl_driver_probe(driver, 44, 52), >, 0.35);
    sl_pointer_click(driver, "step-0 add-row");
    g_assert_cmpfloat(value_of(sl_driver_settle(driver), "traps"), ==, 3);
    sl_pointer_drag(driver, "44,52");
    sl_press_keys(driver, "Delete");
    g_assert_cmpfloat(value_of(sl_driver_settle(driver), "traps"), ==, 2);
    g_assert_cmpfloat(sl_driver_probe(driver, 44, 52), <, 0.1);
}

int sl_suite_simulation(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/simulation/media", test_media_table, NULL);
    sl_driver_add("/simulation/source", test_dragging_the_source, NULL);
    sl_driver_add("/simulation/sharpening", test_the_fluence_sharpens, NULL);
    sl_driver_add("/simulation/samples", test_more_samples_continue, NULL);
    sl_driver_add("/simulation/traps", test_dragging_traps, NULL);
    return g_test_run();
}
