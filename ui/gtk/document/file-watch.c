#include "ui/gtk/document/file-watch.h"

#include "core/io/open.h"

#include <gio/gio.h>

/* Watches are a scarce resource, and nearly every input lies in one folder or a few. */
#define MAX_FOLDERS 8

typedef struct {
    SlDocument *document;
    GHashTable *files;    /* empty once the user has been told */
    GHashTable *monitors; /* by folder */
} Watch;

static void on_event(G_GNUC_UNUSED GFileMonitor *monitor, GFile *file, G_GNUC_UNUSED GFile *other,
                     GFileMonitorEvent event, void *data)
{
    Watch *watch = data;
    const char *path = g_file_peek_path(file);
    bool alters = event == G_FILE_MONITOR_EVENT_CHANGED || event == G_FILE_MONITOR_EVENT_DELETED ||
                  event == G_FILE_MONITOR_EVENT_CREATED;
    if (!alters || !g_hash_table_contains(watch->files, path))
        return;
    g_hash_table_remove_all(watch->files);
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *line =
        g_strdup_printf(g_file_test(path, G_FILE_TEST_EXISTS)
                            ? _("%s has changed on disk; open it again to see that")
                            : _("%s has been moved or deleted"),
                        name);
    g_signal_emit_by_name(watch->document, "notice", line);
}

static void watch_folder_of(void *path, G_GNUC_UNUSED void *value, void *data)
{
    Watch *watch = data;
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_hash_table_size(watch->monitors) == MAX_FOLDERS ||
        g_hash_table_contains(watch->monitors, folder) || !g_file_test(path, G_FILE_TEST_EXISTS))
        return;
    g_autoptr(GFile) file = g_file_new_for_path(folder);
    GFileMonitor *monitor = g_file_monitor_directory(file, G_FILE_MONITOR_NONE, NULL, NULL);
    if (!monitor)
        return;
    g_signal_connect(monitor, "changed", G_CALLBACK(on_event), watch);
    g_hash_table_insert(watch->monitors, g_steal_pointer(&folder), monitor);
}

static void on_input_changed(SlDocument *document, void *data)
{
    Watch *watch = data;
    g_hash_table_remove_all(watch->monitors);
    g_clear_pointer(&watch->files, g_hash_table_unref);
    if (!sl_document_get_input(document))
        return;
    watch->files = sl_source_list_files(sl_document_get_input(document));
    g_hash_table_foreach(watch->files, watch_folder_of, watch);
}

static void end_monitor(void *monitor)
{
    g_file_monitor_cancel(monitor);
    g_object_unref(monitor);
}

static void free_watch(void *data, G_GNUC_UNUSED GClosure *closure)
{
    Watch *watch = data;
    g_hash_table_unref(watch->monitors);
    g_clear_pointer(&watch->files, g_hash_table_unref);
    g_free(watch);
}

void sl_document_watch_input(SlDocument *document)
{
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){document, NULL,
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, end_monitor)};
    g_signal_connect_data(document, "input-changed", G_CALLBACK(on_input_changed), watch,
                          free_watch, 0);
}
