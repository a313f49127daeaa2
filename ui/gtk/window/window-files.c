/* The window's actions that open, save and export. */
#include "core/io/formats/formats.h"
#include "ui/gtk/dialogs/batch-dialog.h"
#include "ui/gtk/dialogs/dataset-picker.h"
#include "ui/gtk/dialogs/dialogs.h"
#include "ui/gtk/dialogs/figure-dialog.h"
#include "ui/gtk/dialogs/figure-texture.h"
#include "ui/gtk/window/paste.h"
#include "ui/gtk/window/window-private.h"

static SlDocument *document_of(GtkWidget *window)
{
    return SL_WINDOW(window)->document;
}

static void open_path(GtkWidget *window, const char *path)
{
    sl_opener_open(document_of(window)->opener, path, NULL);
}

static void open_recipe_path(GtkWidget *window, const char *path)
{
    sl_opener_open_recipe(document_of(window)->opener, path);
}

static void save_recipe_path(GtkWidget *window, const char *path)
{
    sl_exporter_save_recipe(document_of(window)->exporter, path);
}

static void export_image_path(GtkWidget *window, const char *path)
{
    sl_exporter_export_image(document_of(window)->exporter, path);
}

static void export_table_path(GtkWidget *window, const char *path)
{
    sl_exporter_export_table(document_of(window)->exporter, path);
}

static void export_values_png_path(GtkWidget *window, const char *path)
{
    sl_exporter_export(document_of(window)->exporter,
                       (SlExport){.image_path = path, .dtype = SL_DTYPE_UINT16});
}

static void export_profile_path(GtkWidget *window, const char *path)
{
    sl_exporter_export_profile(document_of(window)->exporter, path);
}

static void export_measurements_path(GtkWidget *window, const char *path)
{
    sl_exporter_export_measurements(document_of(window)->exporter, path);
}

static void save_workspace_path(GtkWidget *window, const char *path)
{
    sl_saver_save_workspace(document_of(window)->saver, path);
}

static void choose_output(SlWindow *self, const char *title, const char *extension,
                          SlPathFunc chosen)
{
    g_autofree char *name = sl_suggest_file_name(self->document, extension);
    sl_choose_file(GTK_WIDGET(self), SL_CHOOSE_NEW_FILE, title, name, chosen);
}

static void open_file(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_choose_file(GTK_WIDGET(self), SL_CHOOSE_FILE, _("Open an Image or Scan"), NULL, open_path);
}

static void open_folder(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_choose_file(GTK_WIDGET(self), SL_CHOOSE_FOLDER, _("Open a Folder of Numbered Images"), NULL,
                   open_path);
}

static void open_named(SlWindow *self, const char *name)
{
    sl_opener_open(self->document->opener, name, NULL);
}

static void open_dataset(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_dataset_picker_present(GTK_WINDOW(self), self->document,
                              sl_opener_get_datasets(self->document->opener));
}

static void open_recipe(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_choose_file(GTK_WIDGET(self), SL_CHOOSE_FILE, _("Open a Recipe"), NULL, open_recipe_path);
}

static void restore_steps(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_opener_restore_steps(self->document->opener);
}

static void save_recipe(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    choose_output(self, _("Save the Recipe"), "recipe", save_recipe_path);
}

static void export_image(SlWindow *self, const char *extension)
{
    choose_output(self, _("Export the Step in View"), extension, export_image_path);
}

void sl_window_list_value_formats(GMenu *menu)
{
    g_autofree const SlFormat **formats = sl_list_output_formats();
    for (int i = 0; formats[i] != &sl_png_format; i++) {
        g_autofree char *extension = sl_format_output_extension(formats[i]);
        g_autofree char *label = g_strdup_printf(_("Values as %s…"), formats[i]->name);
        g_autofree char *action = g_strconcat("win.export::", extension, NULL);
        g_menu_insert(menu, i, label, action);
    }
}

static void export_table(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    choose_output(self, _("Export the Table"), "csv", export_table_path);
}

static void export_values_png(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    choose_output(self, _("Export the Step in View"), "png", export_values_png_path);
}

static void export_profile(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    choose_output(self, _("Export the Profile"), "profile.csv", export_profile_path);
}

static void export_measurements(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    choose_output(self, _("Export the Measurements"), "measurements.csv", export_measurements_path);
}

static void open_recent(SlWindow *self, const char *uri)
{
    g_autofree char *path = g_filename_from_uri(uri, NULL, NULL);
    open_named(self, path ? path : uri);
}

static void open_demo(SlWindow *self, const char *name)
{
    const SlDemo *demo = sl_demo_find(name);
    g_return_if_fail(demo);
    g_autoptr(GError) error = NULL;
    SlWorkspace *workspace = sl_demo_load(demo, &error);
    self->demo = workspace ? demo : NULL;
    if (workspace)
        sl_opener_open_workspace(self->document->opener, workspace, false);
    else
        sl_show_alert(GTK_WINDOW(self), _("Could Not Open the File"), error->message);
}

static void paste(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_paste(gtk_widget_get_clipboard(GTK_WIDGET(self)), self->document);
}

static void save_as(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    choose_output(self, _("Save the Workspace"), &SL_WORKSPACE_EXTENSION[1], save_workspace_path);
}

static void save(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    g_autofree char *path = g_strdup(sl_saver_get_workspace_path(self->document->saver));
    if (path)
        sl_saver_save_workspace(self->document->saver, path);
    else
        save_as(self, NULL);
}

static void compose_figure(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_figure_dialog_present(GTK_WINDOW(self), self->document);
}

static void copy(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_figure_copy(GTK_WIDGET(self), self->document, (SlFigure){0});
}

static void batch(SlWindow *self, G_GNUC_UNUSED const char *argument)
{
    sl_batch_dialog_present(GTK_WINDOW(self), self->document);
}

const SlWindowAction sl_window_file_actions[] = {
    {"win.open", false, open_file},
    {"win.open-folder", false, open_folder},
    {"win.open-named", true, open_named},
    {"win.open-dataset", false, open_dataset},
    {"win.open-recipe", false, open_recipe},
    {"win.restore-steps", false, restore_steps},
    {"win.save-recipe", false, save_recipe},
    {"win.export", true, export_image},
    {"win.export-table", false, export_table},
    {"win.export-values-png", false, export_values_png},
    {"win.export-profile", false, export_profile},
    {"win.export-measurements", false, export_measurements},
    {"win.open-recent", true, open_recent},
    {"win.open-demo", true, open_demo},
    {"win.paste", false, paste},
    {"win.save", false, save},
    {"win.save-as", false, save_as},
    {"win.figure", false, compose_figure},
    {"win.copy", false, copy},
    {"win.batch", false, batch},
    {0},
};
