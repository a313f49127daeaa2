/* Figures, the clipboard, and the steps that an exported picture carries. */
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"
#include "ui/gtk/dialogs/figure-dialog.h"

static GdkTexture *copied_texture(SlDriver *driver)
{
    GdkClipboard *clipboard = gtk_widget_get_clipboard(driver->window);
    SL_WAIT_UNTIL(gdk_clipboard_get_content(clipboard));
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, GDK_TYPE_TEXTURE);
    g_assert_true(
        gdk_content_provider_get_value(gdk_clipboard_get_content(clipboard), &value, NULL));
    return g_value_dup_object(&value);
}

static GBytes *read_file(const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    GBytes *bytes = g_file_load_bytes(file, NULL, NULL, NULL);
    g_assert_nonnull(bytes);
    return bytes;
}

static void export_figure(SlDriver *driver, const char *path)
{
    sl_figure_dialog_export(sl_driver_find_dialog(SL_TYPE_FIGURE_DIALOG), path);
    sl_driver_settle(driver);
}

SL_DRIVER_TEST(test_the_figure_is_that_of_the_command_line)
{
    g_autofree char *path = sl_test_scratch_path("figure.png");
    sl_driver_start(driver, "sample:cells", "gaussian");
    sl_driver_act(driver, "win.figure", NULL);
    sl_driver_type(driver, "SlFigureDialog width", "700");
    sl_driver_type(driver, "SlFigureDialog length", "12,5");
    GtkPicture *preview = sl_driver_find(driver, "SlFigureDialog preview");
    SL_WAIT_UNTIL(gtk_picture_get_paintable(preview));
    SL_WAIT_UNTIL(gdk_paintable_get_intrinsic_width(gtk_picture_get_paintable(preview)) == 700);
    export_figure(driver, path);
    g_autoptr(GBytes) from_window = read_file(path);

    g_autofree char *cli = sl_driver_find_program("slicelens-cli", "cli");
    const char *words[] = {cli,
                           "run",
                           "sample:cells",
                           "gaussian",
                           "--size",
                           "700",
                           "--scale-bar",
                           "12.5um",
                           "--color-bar",
                           "--backend",
                           driver->wants_cuda ? "cuda" : "cpu",
                           "-o",
                           path,
                           NULL};
    int status;
    g_assert_true(g_spawn_sync(NULL, (char **)words, NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                               NULL, &status, NULL));
    g_assert_true(g_spawn_check_wait_status(status, NULL));
    g_autoptr(GBytes) from_cli = read_file(path);
    g_assert_true(g_bytes_equal(from_window, from_cli));
}

SL_DRIVER_TEST(test_vectors_and_numbered_files)
{
    g_autofree char *pdf = sl_test_scratch_path("figure.pdf"),
                    *stem = sl_test_scratch_path("slice.png");
    sl_driver_start(driver, "sample:pores", "crop depth=3");
    sl_driver_act(driver, "win.figure", NULL);
    export_figure(driver, pdf);
    g_autoptr(GBytes) bytes = read_file(pdf);
    g_assert_cmpmem(g_bytes_get_data(bytes, NULL), 4, "%PDF", 4);

    sl_driver_act(driver, "win.figure", NULL);
    sl_driver_type(driver, "SlFigureDialog width", "200");
    gtk_drop_down_set_selected(sl_driver_find(driver, "SlFigureDialog numbering"),
                               SL_NUMBER_SLICES);
    export_figure(driver, stem);
    g_autofree char *last = sl_test_scratch_path("slice-002.png");
    g_assert_true(g_file_test(last, G_FILE_TEST_EXISTS));
}

SL_DRIVER_TEST(test_copy_and_paste)
{
    sl_driver_open(driver, "sample:mixture");
    double red = sl_driver_probe(driver, 100, 200);
    sl_driver_act(driver, "win.copy", NULL);
    g_autoptr(GdkTexture) texture = copied_texture(driver);
    g_assert_cmpint(gdk_texture_get_width(texture), ==, 512);
    sl_driver_open(driver, "sample:pores");
    sl_driver_act(driver, "win.paste", NULL);
    SL_WAIT_UNTIL(strstr(sl_model_get_input(driver->document->model)->name, "pasted"));
    g_assert_cmpfloat(sl_driver_probe(driver, 100, 200), ==, red);

    /* The workspace must not lean on the cache. */
    g_autofree char *path = sl_test_scratch_path("kept.slicelens");
    g_assert_true(sl_saver_save_workspace(driver->document->saver, path));
    g_autoptr(SlWorkspace) workspace = sl_workspace_load(path, NULL);
    g_autofree char *beside = sl_test_scratch_path("kept-pasted-");
    g_assert_true(g_str_has_prefix(workspace->input->name, beside));

    gdk_clipboard_set_text(gtk_widget_get_clipboard(driver->window), "words");
    sl_driver_act(driver, "win.paste", NULL);
    SL_WAIT_UNTIL(sl_driver_find_text("The clipboard holds no picture and no file"));
}

SL_DRIVER_TEST(test_an_export_offers_its_steps)
{
    g_autofree char *path = sl_test_scratch_path(data);
    sl_driver_start(driver, "sample:shapes", "gaussian sigma=3.25 bin");
    sl_exporter_export_image(driver->document->exporter, path);
    sl_driver_act(driver, "win.remove-all-steps", NULL);
    sl_driver_open(driver, path);
    sl_driver_answer("Restore Steps");
    sl_driver_assert_steps(driver, "gaussian bin");
    g_assert_cmpfloat(sl_driver_param(driver, 0, "sigma"), ==, 3.25);
    g_assert_cmpstr(sl_model_get_input(driver->document->model)->name, ==, "sample:shapes");

    sl_driver_open(driver, path);
    sl_driver_answer("Open as Image");
    sl_driver_settle(driver);
    g_assert_cmpstr(sl_model_get_input(driver->document->model)->name, ==, path);
}

SL_DRIVER_TEST(test_exported_values_open_at_once)
{
    g_autofree char *path = sl_test_scratch_path(data);
    g_autofree char *input = sl_test_scratch_path("original.npy");
    sl_driver_open(driver, "sample:shapes");
    sl_exporter_export_image(driver->document->exporter, input);
    sl_driver_settle(driver);
    sl_driver_start(driver, input, "gaussian sigma=3.25 bin");
    sl_exporter_export_image(driver->document->exporter, path);
    sl_driver_act(driver, "win.remove-all-steps", NULL);
    sl_driver_open(driver, "sample:shapes");
    sl_driver_open(driver, path);
    g_assert_cmpstr(sl_model_get_input(driver->document->model)->name, ==, path);
    g_assert_cmpint(sl_driver_settle(driver)->info.shape.x, ==, 256);

    sl_driver_answer("Restore Steps");
    g_assert_cmpint(sl_driver_settle(driver)->info.shape.x, ==, 256);
    sl_driver_assert_steps(driver, "gaussian bin");
    g_assert_cmpstr(sl_model_get_input(driver->document->model)->name, ==, input);
}

int sl_suite_publish(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/publish/figure", test_the_figure_is_that_of_the_command_line, NULL);
    sl_driver_add("/publish/vectors-and-numbers", test_vectors_and_numbered_files, NULL);
    sl_driver_add("/publish/copy-and-paste", test_copy_and_paste, NULL);
    sl_driver_add("/publish/steps-in-png", test_an_export_offers_its_steps, "made.png");
    sl_driver_add("/publish/steps-in-tiff", test_exported_values_open_at_once, "made.tif");
    sl_driver_add("/publish/steps-in-zarr", test_exported_values_open_at_once, "made.ome.zarr");
    return g_test_run();
}
