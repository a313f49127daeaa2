/* Workspaces, unsaved work, recent files and the choice of a device. */
#include "core/ops/registry.h"
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"
#include "ui/gtk/document/recovery.h"

#include <glib/gstdio.h>

static float ramp(int64_t x, int64_t y, int64_t z)
{
    return (float)(x + y * y + 50 * z);
}

SL_DRIVER_TEST(test_reopens_after_its_folder_has_moved)
{
    g_autofree char *before = sl_test_scratch_path("it's here"),
                    *after = sl_test_scratch_path("moved");
    g_assert_cmpint(g_mkdir(before, 0700), ==, 0);
    g_autofree char *input = sl_test_write_image("it's here/stack #1.npy", 40, 30, 3, ramp);
    g_autofree char *kernel = sl_test_write_image("it's here/kernel.npy", 2, 2, 1, ramp);
    sl_opener_open(driver->document->opener, input,
                   &(SlOpenOptions){.axes = "TYX", .pixel_size = {0.5, 0.5, 0}});
    sl_driver_add_step(driver, "convolve");
    sl_driver_type(driver, "step-0 kernel", kernel);
    sl_driver_settle(driver);
    sl_driver_type(driver, "time-point", "2");
    sl_driver_type(driver, "gamma", "1.7");
    sl_driver_act(driver, "win.zoom", "in");
    sl_driver_drag(driver, (SlPoint){20, 15}, (SlPoint){24, 17});
    g_autoptr(GBytes) picture = sl_driver_picture(driver);
    g_assert_true(sl_saver_is_modified(driver->document->saver));
    g_autofree char *path = g_build_filename(before, "work.slicelens", NULL);
    g_assert_true(sl_saver_save_workspace(driver->document->saver, path));
    g_assert_false(sl_saver_is_modified(driver->document->saver));

    sl_driver_start(driver, "sample:shapes", "canny");
    g_assert_cmpint(g_rename(before, after), ==, 0);
    g_autofree char *moved = g_build_filename(after, "work.slicelens", NULL);
    sl_driver_open(driver, moved);
    g_assert_true(sl_driver_shows(driver, picture));
    g_assert_cmpfloat(sl_driver_settle(driver)->info.pixel_size.x, ==, 0.5);
    g_assert_cmpstr(gtk_window_get_title(GTK_WINDOW(driver->window)), ==, "work.slicelens");

    sl_driver_type(driver, "gamma", "2");
    g_assert_true(sl_saver_is_modified(driver->document->saver));
    sl_driver_act(driver, "win.save", NULL);
    g_autoptr(SlWorkspace) saved = sl_workspace_load(moved, NULL);
    g_assert_cmpfloat(saved->view.style.gamma, ==, 2);

    adw_split_button_popup(sl_driver_find(driver, "open"));
    SL_WAIT_UNTIL(sl_driver_find_text("Recent"));
    adw_split_button_popdown(sl_driver_find(driver, "open"));
}

SL_DRIVER_TEST(test_version_1)
{
    sl_driver_open(
        driver, g_test_get_filename(G_TEST_DIST, "ui", "workspaces", "version-1.slicelens", NULL));
    sl_driver_assert_steps(driver, "gaussian threshold");
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_true(frame->view.content.step == 0 && frame->view.content.plane == SL_PLANE_XZ &&
                  frame->view.content.z == 40);
    g_assert_true(frame->view.style.low == 10 && frame->view.style.gamma == 0.8 &&
                  frame->viewport.stretch == 2);
    g_assert_cmpstr(sl_driver_read(driver, "left-caption"), ==, "Input");
    g_assert_cmpint(sl_scheduler_get_panel_data(driver->document->scheduler)->profile->rows, ==,
                    67);
}

SL_DRIVER_TEST(test_version_2)
{
    sl_driver_open(
        driver, g_test_get_filename(G_TEST_DIST, "ui", "workspaces", "version-2.slicelens", NULL));
    sl_driver_assert_steps(driver, "gaussian");
    const SlImageInfo *info = &sl_driver_settle(driver)->info;
    g_assert_true(info->kind == SL_KIND_VOLUME && info->pixel_size.x == 3);
}

SL_DRIVER_TEST(test_version_2_by_hand)
{
    sl_driver_open(driver, g_test_get_filename(G_TEST_DIST, "ui", "workspaces",
                                               "version-2-by-hand.slicelens", NULL));
    const SlFrame *frame = sl_driver_settle(driver);
    g_assert_null(frame->error);
    g_assert_true(frame->view.style.shows_uncertainty && frame->view.panes.profile_width == 3);
    g_assert_cmpstr(sl_driver_read_field(driver, "class-2"), ==, "nucleus");
    g_assert_cmpstr(sl_driver_read(driver, "length-0"), ==, "25 \u00b5m");
    sl_driver_click(driver, "input");
    g_assert_cmpstr(sl_driver_settle(driver)->channel_name, ==, "DNA");
}

static void assert_stored_volume(const SlVolumeView *view)
{
    const SlCamera *camera = &view->camera;
    g_assert_true(view->mode == SL_MODE_TRANSLUCENT && !view->has_box && view->clip == 0.25);
    g_assert_true(camera->orientation.azimuth == 0 && camera->orientation.elevation == -40);
    g_assert_true(camera->zoom == 2 && camera->focus.is_set && camera->focus.at.z == 30.5);
    g_assert_true(view->crosshair.is_set && view->crosshair.at.z == 7);
    g_assert_true(view->plane.azimuth == 100 && view->plane.elevation == SL_INITIAL_ELEVATION);
    g_assert_true(
        sl_volume_look_equal(&view->look, &(SlVolumeLook){true, 3, 2, {0, 0.5}, 2, {4, 2}, true}));
}

SL_DRIVER_TEST(test_version_2_volume)
{
    sl_driver_open(driver, g_test_get_filename(G_TEST_DIST, "ui", "workspaces",
                                               "version-2-volume.slicelens", NULL));
    assert_stored_volume(&sl_driver_settle(driver)->view.volume);
    g_autofree char *path = sl_test_scratch_path("volume.slicelens");
    SlWorkspace shown = sl_model_get_workspace(driver->document->model);
    g_assert_true(sl_workspace_save(&shown, path, NULL));
    g_autoptr(SlWorkspace) again = sl_workspace_load(path, NULL);
    assert_stored_volume(&again->view.volume);
}

SL_DRIVER_TEST(test_faults_are_named)
{
    const char *cases[][2] = {
        {"slicelens-workspace 3\n", "needs a newer"},
        {"slicelens-workspace 1\nview step=0\nslicelens-recipe 1\n", "names no input"},
        {"slicelens-workspace 1\ninput path=sample:shapes\nview gamma=-1\n", "line 3: gamma"},
        {"slicelens-workspace 1\ninput path=sample:shapes\nslicelens-recipe 1\n\ngausian\n",
         "line 5"},
        {"slicelens-workspace 1\r\ninput path=gone.tif\r\nslicelens-recipe 1\r\nmedian\r\n",
         "gone.tif"},
    };
    g_autofree char *path = sl_test_scratch_path("faulty.slicelens");
    sl_driver_start(driver, "sample:zone-plate", "gaussian");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        sl_driver_assert_steps(driver, "gaussian");
        g_assert_true(g_file_set_contents(path, cases[i][0], -1, NULL));
        driver->problems_expected = 1;
        sl_driver_open(driver, path);
        g_assert_nonnull(strstr(driver->problem, cases[i][1]));
        sl_driver_answer("Close");
    }
    sl_driver_assert_steps(driver, "median");
}

static bool has_unsaved_copy(void)
{
    g_autofree char *path = g_build_filename(g_get_user_state_dir(), "slicelens", "unsaved", NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, SL_WORKSPACE_EXTENSION))
            return true;
    return false;
}

SL_DRIVER_TEST(test_closing_asks_about_unsaved_work)
{
    g_autofree char *path = sl_test_scratch_path("closing.slicelens");
    SlEngineOptions options = sl_scheduler_get_engine_options(driver->document->scheduler);
    g_autoptr(SlDocument) document = sl_document_new(&options);
    GtkWindow *window = GTK_WINDOW(sl_window_new(NULL, document));
    g_object_add_weak_pointer(G_OBJECT(window), (void **)&window);
    gtk_window_present(window);
    sl_opener_open(document->opener, "sample:shapes", NULL);
    SL_WAIT_UNTIL(sl_scheduler_get_frame(document->scheduler));
    g_assert_true(sl_saver_save_workspace(document->saver, path));
    sl_document_add_step(document, sl_op_find("gaussian", NULL), NULL);
    SL_WAIT_UNTIL(has_unsaved_copy());
    g_assert_null(sl_recovery_find_orphan()); /* its program still runs */

    gtk_window_close(window);
    sl_driver_answer("Cancel");
    g_assert_true(gtk_widget_get_visible(GTK_WIDGET(window)));
    gtk_window_close(window);
    sl_driver_answer(data);
    SL_WAIT_UNTIL(!window);
    g_autoptr(SlWorkspace) saved = sl_workspace_load(path, NULL);
    g_assert_cmpint(sl_recipe_length(saved->recipe), ==, g_str_equal(data, "Save"));
    g_assert_false(has_unsaved_copy());
}

/* The real program is given a scan, whose last step is then bypassed from the keyboard. */
SL_DRIVER_TEST(test_work_comes_back_after_a_crash)
{
    g_autofree char *program = sl_driver_find_program("slicelens", "gtk");
    g_autoptr(GSubprocess) process = g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, NULL, program,
                                                      "--backend", "cpu", "sample:scan", NULL);
    sl_xdotool(
        "search --sync --onlyvisible --name ^Raw.scan$ mousemove 800 300 sleep 0.3 key ctrl+b");
    SL_WAIT_UNTIL(has_unsaved_copy());
    g_subprocess_force_exit(process);
    g_assert_true(g_subprocess_wait(process, NULL, NULL));

    sl_window_offer_recovery(SL_WINDOW(driver->window));
    sl_driver_answer("Restore");
    sl_driver_assert_steps(driver, "flat-field minus-log remove-stripes reconstruct");
    g_assert_true(sl_model_get_step(driver->document->model, 3)->is_bypassed);
    g_assert_true(sl_saver_is_modified(driver->document->saver));
    g_assert_null(sl_recovery_find_orphan());
}

SL_DRIVER_TEST(test_another_device_shows_the_same)
{
    sl_driver_start(driver, "sample:shapes", "median");
    g_autoptr(GBytes) picture = sl_driver_picture(driver);
    gtk_menu_button_popup(sl_driver_find(driver, "devices"));
    SL_WAIT_UNTIL(!g_str_has_prefix(sl_driver_read(driver, "device-note"), "Looking"));
    GtkCheckButton *cpu = sl_driver_find(driver, "cpu");
    g_assert_cmpint(gtk_check_button_get_active(cpu), ==, !driver->wants_cuda);
    int frames = driver->frames;
    driver->wants_cuda = false;
    gtk_check_button_set_active(cpu, FALSE);
    gtk_check_button_set_active(cpu, TRUE);
    g_assert_true(sl_driver_shows(driver, picture));
    g_assert_cmpint(driver->frames, >, frames);
    g_assert_true(sl_driver_settle(driver)->steps[0].was_computed);
}

SL_DRIVER_TEST(test_a_recent_file_opens_from_the_menu)
{
    g_autofree char *path = sl_test_write_image("my_recent.npy", 40, 30, 1, ramp);
    sl_driver_open(driver, path);
    sl_driver_open(driver, "sample:shapes");
    sl_driver_choose(driver, "open", "my_recent.npy");
    SL_WAIT_UNTIL(g_str_equal(sl_model_get_input(driver->document->model)->name, path));
    g_assert_cmpfloat(sl_driver_probe(driver, 3, 4), ==, ramp(3, 4, 0));
}

int sl_suite_workspace(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/workspace/moved-folder", test_reopens_after_its_folder_has_moved, NULL);
    sl_driver_add("/workspace/version-1", test_version_1, NULL);
    sl_driver_add("/workspace/version-2", test_version_2, NULL);
    sl_driver_add("/workspace/version-2-by-hand", test_version_2_by_hand, NULL);
    sl_driver_add("/workspace/version-2-volume", test_version_2_volume, NULL);
    sl_driver_add("/workspace/faults", test_faults_are_named, NULL);
    sl_driver_add("/workspace/close-and-save", test_closing_asks_about_unsaved_work, "Save");
    sl_driver_add("/workspace/close-and-discard", test_closing_asks_about_unsaved_work, "Discard");
    sl_driver_add("/workspace/crash", test_work_comes_back_after_a_crash, NULL);
    sl_driver_add("/workspace/device", test_another_device_shows_the_same, NULL);
    sl_driver_add("/workspace/recent", test_a_recent_file_opens_from_the_menu, NULL);
    return g_test_run();
}
