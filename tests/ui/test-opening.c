/* The ways into the window: arguments, drops, the file dialog and the choice of a data set. */
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"
#include "ui/gtk/dialogs/dataset-picker.h"

#include <hdf5.h>
#include <string.h>

static float ramp(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)(x + y);
}

static void assert_width(SlDriver *driver, int64_t width)
{
    g_assert_cmpint(sl_driver_settle(driver)->info.shape.x, ==, width);
}

static GSubprocess *launch(const char *first, const char *second)
{
    g_autofree char *program = sl_driver_find_program("slicelens", "gtk");
    GSubprocess *process =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDERR_PIPE, NULL, program, first, second, NULL);
    g_assert_nonnull(process);
    return process;
}

static bool has_window_called(const char *title)
{
    const char *words[] = {"xdotool", "search", "--onlyvisible", "--name", title, NULL};
    int status;
    g_assert_true(
        g_spawn_sync(NULL, (char **)words, NULL,
                     G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                     NULL, NULL, NULL, NULL, &status, NULL));
    return g_spawn_check_wait_status(status, NULL);
}

static void test_each_argument_gets_a_window(G_GNUC_UNUSED SlDriver *driver,
                                             G_GNUC_UNUSED const void *data)
{
    g_autofree char *path = sl_test_write_image("argument.npy", 40, 30, 1, ramp);
    g_autoptr(GSubprocess) process = launch(path, "sample:zone-plate");
    SL_WAIT_UNTIL(has_window_called("^argument.npy$") && has_window_called("^Zone plate$"));
    g_subprocess_force_exit(process);
    g_assert_true(g_subprocess_wait(process, NULL, NULL));
}

static void assert_refused(const char *first, const char *second, int status, const char *cause)
{
    g_autoptr(GSubprocess) process = launch(first, second);
    g_autofree char *complaint = NULL;
    g_assert_true(g_subprocess_communicate_utf8(process, NULL, NULL, NULL, &complaint, NULL));
    g_assert_cmpint(g_subprocess_get_exit_status(process), ==, status);
    g_assert_nonnull(strstr(complaint, cause));
}

static void test_wrong_arguments(void)
{
    assert_refused("--backend", "abacus", 2, "abacus");
    assert_refused("--backend=cuda", "--device=999", 1, "CUDA is not available");
}

SL_DRIVER_TEST(test_drop)
{
    g_autofree char *path = sl_test_write_image("dropped.npy", 41, 30, 1, ramp);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_auto(GValue) files = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&files, GDK_TYPE_FILE_LIST),
                       gdk_file_list_new_from_array(&file, 1));
    gboolean is_taken = FALSE;
    g_signal_emit_by_name(sl_driver_find_controller(driver, "pages", GTK_TYPE_DROP_TARGET), "drop",
                          &files, 0.0, 0.0, &is_taken);
    g_assert_true(is_taken);
    assert_width(driver, 41);
}

/* Without a desktop portal the file dialog is the toolkit's own. */
static void type_into_dialog(SlDriver *driver, const char *path)
{
    GtkFileChooser *dialog = sl_driver_find_dialog(GTK_TYPE_FILE_CHOOSER_DIALOG);
    g_assert_nonnull(dialog);
    SL_WAIT_UNTIL(gtk_widget_get_mapped(GTK_WIDGET(dialog)));
    if (gtk_file_chooser_get_action(dialog) == GTK_FILE_CHOOSER_ACTION_OPEN)
        g_signal_emit_by_name(sl_driver_find(driver, "GtkFileChooserDialog GtkFileChooserWidget"),
                              "location-popup", "/");
    gtk_editable_set_text(sl_driver_find(driver, "GtkFileChooserDialog GtkFileChooserEntry"), path);
    gtk_dialog_response(GTK_DIALOG(dialog), GTK_RESPONSE_ACCEPT);
    SL_WAIT_UNTIL(!sl_driver_find_dialog(GTK_TYPE_FILE_CHOOSER_DIALOG));
    sl_driver_settle(driver);
}

SL_DRIVER_TEST(test_file_dialogs)
{
    g_autofree char *path = sl_test_write_image("chosen.npy", 42, 30, 1, ramp);
    gtk_widget_activate_action(driver->window, "win.open", NULL);
    type_into_dialog(driver, path);
    assert_width(driver, 42);

    g_autofree char *typed = sl_test_scratch_path("exported");
    g_autofree char *completed = g_strconcat(typed, ".png", NULL);
    gtk_widget_activate_action(driver->window, "win.export", "s", "png");
    type_into_dialog(driver, typed);
    g_autoptr(SlSource) exported = sl_source_open(completed, NULL, NULL);
    g_assert_nonnull(exported);
    g_assert_cmpint(exported->info.shape.x, ==, 42);
}

static void write_two_images(const char *path)
{
    static const float zeros[6 * 7 * 8];
    const char *names[] = {"<b>left", "right"};
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    for (int i = 0; i < 2; i++) {
        hid_t space = H5Screate_simple(2 + i, (const hsize_t[]){6, 7, 8}, NULL);
        hid_t dataset = H5Dcreate2(file, names[i], H5T_IEEE_F32LE, space, H5P_DEFAULT, H5P_DEFAULT,
                                   H5P_DEFAULT);
        g_assert_cmpint(H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, zeros),
                        >=, 0);
        H5Dclose(dataset);
        H5Sclose(space);
    }
    g_assert_cmpint(H5Fclose(file), >=, 0);
}

static void pick(SlDriver *driver, guint position)
{
    g_signal_emit_by_name(sl_driver_find(driver, "SlDatasetPicker GtkListView"), "activate",
                          position);
    g_assert_null(sl_driver_find_dialog(SL_TYPE_DATASET_PICKER));
}

SL_DRIVER_TEST(test_dataset_picker)
{
    g_autofree char *path = sl_test_scratch_path("two.h5");
    write_two_images(path);
    sl_driver_open(driver, "sample:shapes");
    sl_opener_open(driver->document->opener, path, &(SlOpenOptions){.pixel_size = {2, 2, 2}});
    assert_width(driver, 512);
    g_assert_cmpstr(sl_driver_read(driver, "SlDatasetPicker GtkListView GtkLabel"), ==, "/<b>left");
    g_assert_cmpstr(sl_driver_read(driver, "SlDatasetPicker cause"), ==, "");
    pick(driver, 1);
    assert_width(driver, 8);
    g_assert_cmpfloat(sl_driver_settle(driver)->info.pixel_size.x, ==, 2);

    gtk_widget_activate_action(driver->window, "win.open-dataset", NULL);
    pick(driver, 0);
    assert_width(driver, 7);

    /* The data set that is open still counts, so the other is not taken for the only one. */
    sl_opener_open(driver->document->opener, path, NULL);
    assert_width(driver, 7);
    pick(driver, 0);
    assert_width(driver, 7);

    sl_opener_open(driver->document->opener, path, &(SlOpenOptions){.dataset = "/middle"});
    assert_width(driver, 7);
    g_assert_nonnull(strstr(sl_driver_read(driver, "SlDatasetPicker cause"), "/middle"));
}

SL_DRIVER_TEST(test_scenes_are_offered_with_their_sizes)
{
    g_autofree char *store = sl_test_scratch_path("plate.zarr");
    g_autofree char *group = g_build_filename(store, ".zgroup", NULL);
    g_assert_no_errno(g_mkdir_with_parents(store, 0700));
    g_assert_true(g_file_set_contents(group, "{}", -1, NULL));
    g_autofree char *stack = sl_test_write_image("a.npy", 9, 8, 3, ramp);
    for (int i = 0; i < 2; i++) {
        g_autofree char *path = g_strdup_printf("%s/%d.zarr", store, i);
        sl_driver_open(driver, i == 0 ? stack : "sample:shapes");
        sl_exporter_export_image(driver->document->exporter, path);
        sl_driver_settle(driver);
    }
    sl_driver_open(driver, store);
    assert_width(driver, 9);
    sl_driver_answer("Choose…");
    SL_WAIT_UNTIL(sl_driver_find_text("512 × 512, float32"));
    pick(driver, 1);
    assert_width(driver, 512);
}

static void assert_times(SlDriver *driver, int64_t times)
{
    SL_WAIT_UNTIL(!sl_opener_is_busy(driver->document->opener));
    g_assert_cmpint(sl_driver_settle(driver)->info.shape.t, ==, times);
}

SL_DRIVER_TEST(test_a_recipe_opens_its_input_as_before)
{
    SlDocument *document = driver->document;
    g_autofree char *stack = sl_test_write_image("series.npy", 12, 10, 5, ramp);
    g_autofree char *plane = sl_test_write_image("plane.npy", 9, 8, 1, ramp);
    g_autofree char *recipe = sl_test_scratch_path("series.recipe");
    sl_opener_open(document->opener, stack, &(SlOpenOptions){.axes = "TYX"});
    assert_times(driver, 5);
    sl_driver_add_step(driver, "gaussian");
    sl_exporter_save_recipe(document->exporter, recipe);

    sl_driver_open(driver, stack);
    assert_times(driver, 1);
    sl_opener_open_recipe(document->opener, recipe);
    assert_times(driver, 5);
    g_assert_cmpstr(sl_model_get_location(document->model)->options.axes, ==, "TYX");
    sl_driver_open(driver, plane);
    assert_width(driver, 9);

    /* As at the start with --recipe, where the two are read at once. */
    sl_driver_start(driver, "sample:shapes", "median");
    sl_opener_open_recipe(document->opener, recipe);
    sl_opener_open(document->opener, stack, NULL);
    assert_times(driver, 5);
    sl_driver_assert_steps(driver, "gaussian");
}

int sl_suite_opening(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/opening/arguments", test_each_argument_gets_a_window, NULL);
    g_test_add_func("/opening/wrong-arguments", test_wrong_arguments);
    sl_driver_add("/opening/recorded", test_a_recipe_opens_its_input_as_before, NULL);
    sl_driver_add("/opening/drop", test_drop, NULL);
    sl_driver_add("/opening/dialog", test_file_dialogs, NULL);
    sl_driver_add("/opening/dataset-picker", test_dataset_picker, NULL);
    sl_driver_add("/opening/scenes", test_scenes_are_offered_with_their_sizes, NULL);
    return g_test_run();
}
