/* The dialog that applies the steps to many files. */
#include "core/recipe/recipe-words.h"
#include "tests/ui/driver.h"
#include "tests/ui/suites.h"
#include "ui/gtk/dialogs/batch-dialog.h"

#include <glib/gstdio.h>

static GtkWidget *open_dialog(SlDriver *driver, const char *steps, const char *folder)
{
    sl_driver_start(driver, "sample:shapes", steps);
    g_assert_true(gtk_widget_activate_action(driver->window, "win.batch", NULL));
    GtkWidget *dialog = sl_driver_find_dialog(SL_TYPE_BATCH_DIALOG);
    sl_batch_dialog_add_input(dialog, "sample:shapes");
    g_assert_false(gtk_widget_get_sensitive(sl_driver_find(driver, "SlBatchDialog start")));
    sl_batch_dialog_set_folder(dialog, folder);
    return dialog;
}

static const char *await_verdict(SlDriver *driver)
{
    GtkWidget *start = sl_driver_find(driver, "SlBatchDialog start");
    SL_WAIT_UNTIL(gtk_widget_get_visible(start));
    return sl_driver_read(driver, "SlBatchDialog verdict");
}

SL_DRIVER_TEST(test_applies_and_skips)
{
    GtkWidget *dialog = open_dialog(driver, "gaussian threshold label", "<b>&");
    sl_batch_dialog_add_input(dialog, "absent.tif");
    sl_batch_dialog_add_input(dialog, "sample:shapes");
    sl_driver_click(driver, "SlBatchDialog start");
    g_assert_cmpstr(await_verdict(driver), ==, "1 done, 0 skipped as finished, 1 failed");

    g_autofree char *summary = NULL;
    g_assert_true(g_file_get_contents("<b>&/summary.csv", &summary, NULL, NULL));
    g_autofree char *row = g_strdup_printf(
        ",%g,,\r\nabsent.tif,failed,",
        sl_findings_value(sl_scheduler_get_findings(driver->document->scheduler, 2), "count"));
    g_assert_nonnull(strstr(summary, row));
    g_assert_true(g_file_test("<b>&/sample-shapes.tif", G_FILE_TEST_IS_REGULAR));

    sl_driver_click(driver, "SlBatchDialog start");
    g_assert_cmpstr(await_verdict(driver), ==, "0 done, 1 skipped as finished, 1 failed");

    sl_opener_open(driver->document->opener, "sample:shapes",
                   &(SlOpenOptions){.pixel_size = {2, 2, 2}});
    sl_driver_settle(driver);
    sl_driver_click(driver, "SlBatchDialog start");
    await_verdict(driver);
    g_autoptr(SlSource) result = sl_source_open("<b>&/sample-shapes.tif", NULL, NULL);
    g_assert_cmpfloat(result->info.pixel_size.x, ==, 2);
    gtk_window_destroy(GTK_WINDOW(dialog));
}

SL_DRIVER_TEST(test_stops_and_closes_at_work)
{
    GtkWidget *dialog = open_dialog(driver, "gaussian", "stopped");
    g_autoptr(SlRecipe) slow = sl_recipe_new();
    g_assert_true(sl_recipe_append_words(
        slow, SL_CHOICES("radon", "em", "center=250", "iterations=10000"), NULL));
    sl_model_set_recipe(driver->document->model, slow, SL_STEP_INPUT);
    sl_driver_click(driver, "SlBatchDialog start");
    sl_driver_click(driver, "SlBatchDialog stop");
    g_assert_true(g_str_has_prefix(await_verdict(driver), "stopped"));
    sl_driver_click(driver, "SlBatchDialog start");
    sl_driver_wait_ms(100);
    gtk_window_close(GTK_WINDOW(dialog));
    g_assert_nonnull(sl_driver_find_dialog(SL_TYPE_BATCH_DIALOG));
    sl_driver_answer("Stop and Close");
    SL_WAIT_UNTIL(!sl_driver_find_dialog(SL_TYPE_BATCH_DIALOG));

    g_autoptr(GDir) folder = g_dir_open("stopped", 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));)
        g_assert_true(g_strv_contains(SL_CHOICES(".slicelens", "summary.csv"), name));
}

/* A file chooser gives absolute paths. */
SL_DRIVER_TEST(test_the_summary_names_no_folder)
{
    g_autofree char *folder = sl_test_scratch_path("results");
    g_autofree char *first = sl_test_scratch_path("a/absent.tif"),
                    *second = sl_test_scratch_path("b/absent.tif");
    GtkWidget *dialog = open_dialog(driver, "gaussian", folder);
    sl_batch_dialog_add_input(dialog, first);
    sl_batch_dialog_add_input(dialog, second);
    sl_driver_click(driver, "SlBatchDialog start");
    g_assert_cmpstr(await_verdict(driver), ==, "1 done, 0 skipped as finished, 2 failed");
    g_autofree char *summary = NULL, *scratch = g_path_get_dirname(folder);
    g_assert_true(g_file_get_contents("results/summary.csv", &summary, NULL, NULL));
    g_assert_nonnull(strstr(summary, "\nb/absent.tif,failed,"));
    g_assert_null(strstr(summary, scratch));
    gtk_window_close(GTK_WINDOW(dialog));
    SL_WAIT_UNTIL(!sl_driver_find_dialog(SL_TYPE_BATCH_DIALOG));
}

int sl_suite_batch(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    g_autofree char *scratch = sl_test_scratch_path("");
    g_assert_cmpint(g_chdir(scratch), ==, 0);
    sl_driver_add("/batch/applies-and-skips", test_applies_and_skips, NULL);
    sl_driver_add("/batch/stops-and-closes-at-work", test_stops_and_closes_at_work, NULL);
    sl_driver_add("/batch/summary-names-no-folder", test_the_summary_names_no_folder, NULL);
    return g_test_run();
}
