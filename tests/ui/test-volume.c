/* Whole volumes in the window, with the real pointer. Frame rates are printed and never judged. */
#include "core/view/camera.h"
#include "core/view/volume-marks.h"
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"
#include "ui/gtk/dialogs/figure-dialog.h"

#include <math.h>

#define PORES "threshold value=650 invert=true label min-size=30 drop-border=true measure"
#define LARGE_SIDE 512
#define MEASURING_MOVES 240
#define CHECKING_MOVES 24
#define MOVE_INTERVAL "0.008" /* seconds: a mouse at 125 Hz */

static bool wants_large;

static float gyroid(int64_t x, int64_t y, int64_t z)
{
    static float sines[LARGE_SIDE], cosines[LARGE_SIDE];
    for (int i = 0; cosines[LARGE_SIDE - 1] == 0 && i < LARGE_SIDE; i++) {
        sines[i] = sinf((float)i / 20);
        cosines[i] = cosf((float)i / 20);
    }
    return sines[x] * cosines[y] + sines[y] * cosines[z] + sines[z] * cosines[x];
}

/* Two balls of radius 7 in 40 x 30 x 24 voxels, about (10, 15, 8) and (29, 15, 15). */
static float two_balls(int64_t x, int64_t y, int64_t z)
{
    double first = hypot(hypot((double)x - 10, (double)y - 15), (double)z - 8);
    double second = hypot(hypot((double)x - 29, (double)y - 15), (double)z - 15);
    return (float)fmax(100 - 50 * fmin(first, second) / 7, 0);
}

static const SlFrame *start_with_balls(SlDriver *driver, const char *steps, const char *mode)
{
    g_autofree char *path = sl_test_write_image("balls.npy", 40, 30, 24, two_balls);
    sl_driver_start(driver, path, steps);
    sl_driver_act(driver, "view.mode", mode);
    if (!g_str_equal(mode, "ortho")) /* no edge of the box may cross a pixel that is looked at */
        sl_driver_act(driver, "view.box", NULL);
    return sl_driver_settle(driver);
}

static SlVolumeView volume_view(SlDriver *driver)
{
    return sl_model_get_view(driver->document->model).volume;
}

static SlPaneLayout layout_of(SlDriver *driver)
{
    const SlFrame *frame = sl_driver_settle(driver);
    return sl_pane_layout(&frame->info, &frame->view.volume, frame->viewport.width,
                          frame->viewport.height);
}

/* On the canvas. */
static SlPoint place_of(SlDriver *driver, int pane, SlVector voxel)
{
    SlPaneLayout layout = layout_of(driver);
    return sl_pane_project(&layout.panes[pane], sl_space_to_true(&layout.space, voxel));
}

static void drag_on(SlDriver *driver, const char *path, SlPoint from, SlPoint to)
{
    GtkWidget *widget = sl_driver_find(driver, path);
    sl_point_at(sl_on_screen(widget, from.x, from.y), "mousedown 1");
    for (int half = 1; half <= 2; half++)
        sl_point_at(sl_on_screen(widget, from.x + (to.x - from.x) * half / 2,
                                 from.y + (to.y - from.y) * half / 2),
                    "sleep 0.02");
    sl_xdotool("mouseup 1 sleep 0.05");
    sl_driver_settle(driver);
}

typedef struct {
    const char *name, *steps, *mode;
    bool is_large;
} Orbit;

static const Orbit orbits[] = {
    {"labels", PORES, "surface", false},
    {"large-max", "", "max", true},
    {"large-surface", "", "surface", true},
    {"large-translucent", "", "volume", true},
};

/* 240 pixels to the right and 60 down turn it by 96 and 24 degrees. */
static void test_orbit(SlDriver *driver, const void *data)
{
    static char *large;
    const Orbit *orbit = data;
    if (orbit->is_large && !large)
        large = sl_test_write_image("gyroid.npy", LARGE_SIDE, LARGE_SIDE, LARGE_SIDE, gyroid);
    sl_driver_start(driver, orbit->is_large ? large : "sample:pores", orbit->steps);
    sl_driver_act(driver, "view.mode", orbit->mode);
    g_autoptr(GBytes) before = sl_driver_picture(driver);
    SlPoint from = sl_on_screen(sl_driver_find(driver, "canvas"), 200, 100);
    g_autoptr(GString) moves = g_string_new("sleep 0");
    int count = wants_large ? MEASURING_MOVES : CHECKING_MOVES;
    for (int i = 1; i <= count; i++) {
        double share = 1 - fabs(fmod(3.0 * i / count, 2) - 1);
        g_string_append_printf(moves, " mousemove %.0f %.0f sleep " MOVE_INTERVAL,
                               from.x + 240 * share, from.y + 60 * share);
    }
    sl_point_at(from, "mousedown 1");
    driver->frames_shown = 0;
    driver->longest_stall_us = 0;
    int64_t start = g_get_monotonic_time();
    sl_xdotool(moves->str);
    double seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
    SlViewport size = sl_model_get_viewport(driver->document->model);
    g_test_message("orbit %s at %d x %d on %s: %.1f frames a second, longest stall %.1f ms",
                   orbit->name, size.width, size.height,
                   sl_scheduler_get_device(driver->document->scheduler)->name,
                   driver->frames_shown / seconds, (double)driver->longest_stall_us / 1000);
    sl_xdotool("sleep 0.1 mouseup 1 sleep 0.1");

    const SlFrame *frame = sl_driver_settle(driver);
    SlOrientation angles = frame->view.volume.camera.orientation;
    g_assert_cmpfloat_with_epsilon(angles.azimuth, SL_INITIAL_AZIMUTH - 96, 0.5);
    g_assert_cmpfloat_with_epsilon(angles.elevation, SL_INITIAL_ELEVATION + 24, 0.5);
    g_assert_true(!frame->is_partial && frame->coarseness <= 1);
    g_assert_false(sl_driver_shows(driver, before));
    sl_driver_save_screenshot(driver, orbit->name);
    sl_press_keys(driver, "Home");
    g_assert_true(sl_driver_shows(driver, before));
}

SL_DRIVER_TEST(test_click_chooses_the_row_and_hides)
{
    start_with_balls(driver, "threshold value=50 label measure", "surface");
    SlPoint second = place_of(driver, 0, (SlVector){29, 15, 15});
    drag_on(driver, "canvas", second, second);
    uint32_t label = 0;
    SL_WAIT_UNTIL(sl_row_choice_get_label(driver->document->row_choice, &label));
    g_assert_cmpuint(label, ==, 2);
    const SlTable *table = sl_driver_settle(driver)->steps[2].findings->results.table;
    g_assert_cmpint(sl_row_choice_find(driver->document->row_choice, table), ==, 1);
    sl_driver_save_screenshot(driver, "chosen");

    second = place_of(driver, 0, (SlVector){29, 15, 15}); /* the table has opened */
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", second), !=, 0);
    sl_driver_click(driver, "hide-object");
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", second), ==, 0);
    g_assert_cmpuint(
        sl_driver_color_at(driver, "canvas", place_of(driver, 0, (SlVector){10, 15, 8})), !=, 0);
    sl_history_undo(driver->document->history);
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", second), !=, 0);

    /* The surface follows the threshold: at 90 the radius is 1.4. */
    SlPoint rim = place_of(driver, 0, (SlVector){29, 15, 11});
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", rim), !=, 0);
    sl_driver_type(driver, "step-0 value", "90");
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", rim), ==, 0);
}

SL_DRIVER_TEST(test_classes_are_hidden_one_by_one)
{
    start_with_balls(driver, "gmm classes=3", "surface");
    SlPoint middle = place_of(driver, 0, (SlVector){29, 15, 15});
    uint32_t outer = sl_driver_color_at(driver, "canvas", middle);
    gtk_check_button_set_active(sl_driver_find(driver, "shown-class-1"), FALSE);
    uint32_t inner = sl_driver_color_at(driver, "canvas", middle);
    g_assert_true((outer & 0xff) > outer >> 16 && (inner & 0xff) < inner >> 16); /* blue, yellow */
    sl_driver_save_screenshot(driver, "classes");
}

SL_DRIVER_TEST(test_slices_are_linked)
{
    start_with_balls(driver, "", "ortho");
    drag_on(driver, "canvas", place_of(driver, SL_PANE_XY, (SlVector){25, 8, 12}),
            place_of(driver, SL_PANE_XY, (SlVector){29, 14, 12}));
    SlPoint in_depth = place_of(driver, SL_PANE_XZ, (SlVector){29, 14, 15});
    drag_on(driver, "canvas", in_depth, in_depth);
    SlVector at = volume_view(driver).crosshair.at;
    g_assert_true(at.x == 29 && at.y == 14 && at.z == 15);
    for (int pane = 0; pane < SL_MAX_PANES; pane++) {
        SlPoint place = place_of(driver, pane, at);
        g_assert_cmpfloat(sl_driver_probe(driver, (int)place.x, (int)place.y), ==,
                          two_balls(29, 14, 15));
    }

    /* A quarter turn of the trace on the XY slice is one of the azimuth. */
    SlPaneLayout layout = layout_of(driver);
    SlVolumeView view = volume_view(driver);
    SlPoint handles[2], middle = place_of(driver, SL_PANE_XY, at);
    g_assert_true(sl_volume_marks_find_handles(&layout, &view, SL_PANE_XY, handles));
    SlPoint handle = handles[handles[1].x < handles[0].x];
    drag_on(driver, "canvas", handle,
            (SlPoint){middle.x + (handle.y - middle.y), middle.y - (handle.x - middle.x)});
    g_assert_cmpfloat_with_epsilon(volume_view(driver).plane.azimuth, SL_INITIAL_AZIMUTH + 90, 2);
    SlPoint oblique = place_of(driver, SL_PANE_OBLIQUE, at);
    drag_on(driver, "canvas", oblique, (SlPoint){oblique.x, oblique.y - 50});
    g_assert_cmpfloat_with_epsilon(volume_view(driver).plane.elevation, SL_INITIAL_ELEVATION - 20,
                                   1);
    sl_driver_save_screenshot(driver, "ortho");

    sl_driver_click(driver, "add-reslice");
    const SlFrame *frame = sl_driver_settle(driver);
    sl_driver_assert_steps(driver, "reslice");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "azimuth"), ==, frame->view.volume.plane.azimuth);
    g_assert_true(frame->view.volume.mode == SL_MODE_SLICE && frame->data_max > 88);
}

SL_DRIVER_TEST(test_level_and_opacity_are_dragged_on_the_histogram)
{
    start_with_balls(driver, "", "surface");
    SlPoint rim = place_of(driver, 0, (SlVector){29, 15, 10});
    double width = gtk_widget_get_width(sl_driver_find(driver, "range-histogram"));
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", rim), !=, 0);
    drag_on(driver, "range-histogram", (SlPoint){0.4 * width, 10}, (SlPoint){0.85 * width, 10});
    g_assert_cmpfloat_with_epsilon(volume_view(driver).look.level, 85, 3);
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", rim), ==, 0);
    sl_driver_save_screenshot(driver, "surface");

    sl_driver_click(driver, "mode-volume");
    rim = place_of(driver, 0, (SlVector){29, 15, 10});
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", rim), ==, 0);
    width = gtk_widget_get_width(sl_driver_find(driver, "range-histogram"));
    drag_on(driver, "range-histogram", (SlPoint){0.6 * width, 1}, (SlPoint){width - 2, 1});
    SlVolumeLook look = volume_view(driver).look;
    g_assert_true(sl_volume_look_opacity(&look, 0.9) > 0.9 &&
                  sl_volume_look_opacity(&look, 0.5) == 0);
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", rim), >, 0x404040);
    sl_driver_save_screenshot(driver, "translucent");
    sl_driver_click(driver, "auto-opacity");
    g_assert_cmpuint(sl_driver_color_at(driver, "canvas", rim), ==, 0);
}

SL_DRIVER_TEST(test_figures_equal_the_command_line)
{
    start_with_balls(driver, "gaussian", "surface");
    sl_driver_type(driver, "clip", "45");
    sl_point_at(sl_on_screen(sl_driver_find(driver, "canvas"), 50, 50), "click 1");
    sl_press_keys(driver, "Left Down");
    sl_driver_compare_with_cli(driver, "png", "--view", "surface", "--azimuth", "35", "--elevation",
                               "30", "--clip", "0.45", "--cut", "30,25", NULL);

    sl_driver_act(driver, "win.figure", NULL);
    sl_driver_type(driver, "SlFigureDialog width", "160");
    gtk_drop_down_set_selected(sl_driver_find(driver, "SlFigureDialog numbering"), 1);
    sl_driver_type(driver, "SlFigureDialog frames", "3");
    g_autofree char *path = sl_test_scratch_path("turn.png");
    sl_figure_dialog_export(sl_driver_find_dialog(SL_TYPE_FIGURE_DIALOG), path);
    sl_driver_settle(driver);
    for (int i = 0; i < 4; i++) {
        g_autofree char *name = g_strdup_printf("turn-%03d.png", i),
                        *frame = sl_test_scratch_path(name);
        g_assert_true(g_file_test(frame, G_FILE_TEST_EXISTS) == (i < 3));
    }
}

int sl_suite_volume(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    wants_large = g_strcmp0(g_getenv("SLICELENS_TEST_LARGE"), "1") == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(orbits); i++) {
        g_autofree char *path = g_strconcat("/volume/orbit/", orbits[i].name, NULL);
        if (!orbits[i].is_large || wants_large)
            sl_driver_add(path, test_orbit, &orbits[i]);
    }
    sl_driver_add("/volume/choose", test_click_chooses_the_row_and_hides, NULL);
    sl_driver_add("/volume/classes", test_classes_are_hidden_one_by_one, NULL);
    sl_driver_add("/volume/ortho", test_slices_are_linked, NULL);
    sl_driver_add("/volume/histogram", test_level_and_opacity_are_dragged_on_the_histogram, NULL);
    sl_driver_add("/volume/figures", test_figures_equal_the_command_line, NULL);
    return g_test_run();
}
