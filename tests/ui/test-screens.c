/* Every screen is audited. With --german it is so in German, dark and at double scale. */
#include "core/ops/registry.h"
#include "tests/ui/audit.h"
#include "tests/ui/images.h"
#include "tests/ui/pointer.h"
#include "tests/ui/suites.h"
#include "ui/gtk/dialogs/batch-dialog.h"
#include "ui/gtk/dialogs/demos.h"

#include <locale.h>

static bool is_german;

static float ramp(int64_t x, int64_t y, G_GNUC_UNUSED int64_t z)
{
    return (float)(x + 100 * y) + 0.5F;
}

SL_DRIVER_TEST(test_demonstrations)
{
    g_assert_nonnull(sl_driver_find_text(is_german ? "Einen Kern bearbeiten" : "Edit a Kernel"));
    sl_audit(driver, driver->window, "gallery");
    for (int i = 0; sl_demo_get(i); i++) {
        sl_driver_act(driver, "win.open-demo", sl_demo_get(i)->name);
        sl_audit(driver, driver->window, sl_demo_get(i)->name);
    }
}

SL_DRIVER_TEST(test_panes_and_dialogs)
{
    sl_driver_start(driver, "sample:scan", "flat-field minus-log em iterations=2");
    sl_driver_click(driver, "table");
    sl_driver_act(driver, "view.explain", NULL);
    sl_driver_act(driver, "view.profile", NULL);
    sl_audit(driver, driver->window, "all panes");

    sl_driver_start(driver, "sample:cells", "gaussian statistics");
    sl_driver_act(driver, "view.composite", NULL);
    sl_audit(driver, driver->window, "composite");
    sl_driver_click(driver, "input-settings");
    sl_driver_click(driver, "tool-ruler");
    sl_driver_drag(driver, (SlPoint){10, 10}, (SlPoint){90, 50});
    sl_audit(driver, driver->window, "input and marks");
    sl_driver_click(driver, "input-settings");
    sl_driver_click(driver, "step-0 sigma sweep");
    sl_audit(driver, driver->window, "sweep");
    sl_driver_click(driver, "close-sweep");

    sl_driver_act(driver, "win.choose-step", NULL);
    sl_audit(driver, sl_driver_find(driver, "SlOpChooser"), "operations");
    gtk_popover_popdown(sl_driver_find(driver, "SlOpChooser"));
    gtk_menu_button_popup(sl_driver_find(driver, "devices"));
    SL_WAIT_UNTIL(gtk_widget_get_first_child(sl_driver_find(driver, "device-list")));
    sl_audit(driver, sl_driver_find(driver, "SlDeviceChooser"), "devices");
    gtk_popover_popdown(sl_driver_find(driver, "SlDeviceChooser"));

    sl_driver_act(driver, "win.figure", NULL);
    sl_audit(driver, sl_driver_find(driver, "SlFigureDialog"), "figure");
    gtk_window_destroy(sl_driver_find(driver, "SlFigureDialog"));
    sl_driver_act(driver, "win.batch", NULL);
    sl_batch_dialog_add_input(sl_driver_find(driver, "SlBatchDialog"), "sample:cells");
    sl_audit(driver, sl_driver_find(driver, "SlBatchDialog"), "batch");
    gtk_window_destroy(sl_driver_find(driver, "SlBatchDialog"));
}

SL_DRIVER_TEST(test_volume_modes)
{
    g_autofree char *path = sl_test_write_image("stack.npy", 12, 10, 8, ramp);
    for (int has_labels = 0; has_labels <= 1; has_labels++) {
        sl_driver_start(driver, path, has_labels ? "threshold label" : "");
        for (int mode = SL_MODE_SLICE; mode <= SL_MODE_TRANSLUCENT; mode++) {
            sl_driver_act(driver, "view.mode", sl_mode_names[mode]);
            sl_audit(driver, driver->window, sl_mode_names[mode]);
        }
    }
}

SL_DRIVER_TEST(test_every_card)
{
    g_autofree char *path = sl_test_write_image("ramp.npy", 40, 30, 1, ramp);
    sl_driver_open(driver, path);
    for (int i = 0; i < sl_op_count(); i++) {
        g_autoptr(SlRecipe) recipe = sl_recipe_new();
        sl_recipe_insert(recipe, 0, sl_op_get(i), NULL);
        sl_model_set_recipe(driver->document->model, recipe, 0);
        gtk_expander_set_expanded(sl_driver_find(driver, "step-0 GtkExpander"), TRUE);
        sl_audit(driver, driver->window, sl_op_get(i)->id);
    }
}

/* The program that the files are compared with runs in the C locale. */
SL_DRIVER_TEST(test_files_do_not_depend_on_the_locale)
{
    g_assert_cmpstr(localeconv()->decimal_point, ==, is_german ? "," : ".");
    sl_driver_start(driver, "sample:cells", "channel gaussian threshold label measure");
    sl_driver_type(driver, "step-1 sigma", "1,25");
    g_assert_cmpfloat(sl_driver_param(driver, 1, "sigma"), ==, 1.25);
    sl_driver_compare_with_cli(driver, "csv", NULL);
    sl_driver_compare_with_cli(driver, "tif", NULL);
    sl_driver_compare_with_cli(driver, "png", "--overlays", NULL);
}

SL_DRIVER_TEST(test_the_picture_has_the_screens_pixels)
{
    g_autofree char *path = sl_test_write_image("ramp.npy", 41, 31, 1, ramp);
    sl_driver_open(driver, path);
    GtkWidget *canvas = sl_driver_find(driver, "canvas");
    int width = gtk_widget_get_width(canvas);
    g_assert_cmpint(cairo_image_surface_get_width(sl_driver_settle(driver)->surface), ==,
                    is_german ? 2 * width : width);
    sl_point_at(sl_on_screen(canvas, width / 2.0, gtk_widget_get_height(canvas) / 2.0), "sleep 0");
    SL_WAIT_UNTIL(g_str_equal(sl_driver_read(driver, "readout"), "x 20   y 15   =  1520.5"));
}

SL_DRIVER_TEST(test_search_knows_both_languages)
{
    sl_driver_open(driver, "sample:shapes");
    GtkEditable *search = sl_driver_find(driver, "SlOpChooser GtkSearchEntry");
    GtkListBox *list = sl_driver_find(driver, "SlOpChooser GtkListBox");
    const char *const words[] = {"ring removal", "Remove stripes",
                                 is_german ? "Streifen entfernen" : "REMOVE_STRIPES"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        gtk_editable_set_text(search, words[i]);
        GtkListBoxRow *row = gtk_list_box_get_selected_row(list);
        g_assert_nonnull(row);
        g_assert_cmpstr(gtk_widget_get_name(GTK_WIDGET(row)), ==, "remove-stripes");
    }
}

/* Few machines have the locale, so it is made here. */
static bool become_german(void)
{
    g_autofree char *path = sl_test_scratch_path("de_DE.UTF-8"), *folder = g_path_get_dirname(path);
    const char *words[] = {"localedef", "-i", "de_DE", "-f", "UTF-8", path, NULL};
    int status;
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                      &status, NULL) ||
        !g_spawn_check_wait_status(status, NULL))
        return false;
    g_setenv("LOCPATH", folder, TRUE);
    g_setenv("LC_ALL", "de_DE.UTF-8", TRUE);
    g_setenv("LANGUAGE", "de", TRUE);
    sl_init_locale();
    g_setenv("LC_ALL", "C", TRUE);
    g_setenv("GDK_SCALE", "2", TRUE);
    return true;
}

int sl_suite_screens(int argc, char **argv)
{
    is_german = g_strv_contains((const char *const *)argv, "--german");
    if (is_german && !become_german()) {
        g_print("1..0 # SKIP the locale sources are not installed\n");
        return EXIT_SUCCESS;
    }
    sl_driver_init(&argc, &argv);
    g_object_set(gtk_settings_get_default(), "gtk-font-name", "Cantarell 11", NULL);
    if (is_german)
        adw_style_manager_set_color_scheme(adw_style_manager_get_default(),
                                           ADW_COLOR_SCHEME_FORCE_DARK);
    sl_driver_add("/screens/demonstrations", test_demonstrations, NULL);
    sl_driver_add("/screens/panes-and-dialogs", test_panes_and_dialogs, NULL);
    sl_driver_add("/screens/volume", test_volume_modes, NULL);
    sl_driver_add("/screens/cards", test_every_card, NULL);
    sl_driver_add("/screens/files", test_files_do_not_depend_on_the_locale, NULL);
    sl_driver_add("/screens/scale", test_the_picture_has_the_screens_pixels, NULL);
    sl_driver_add("/screens/search", test_search_knows_both_languages, NULL);
    return g_test_run();
}
