#include "ui/gtk/window/paste.h"

#include <glib/gstdio.h>

#define PREFIX "pasted-"
#define KEPT_SECONDS (30L * 24 * 60 * 60)

bool sl_open_file_list(SlDocument *document, const GValue *value)
{
    const GSList *files = g_value_get_boxed(value);
    const char *path = files ? g_file_peek_path(files->data) : NULL;
    if (!path) {
        sl_notifier_tell(document->notifier, _("Only files on this computer can be opened"));
        return false;
    }
    if (files->next)
        sl_notifier_tell(document->notifier,
                         _("Opening the first file. Drop their folder to open them as a stack."));
    sl_opener_open(document->opener, path, NULL);
    return true;
}

static void remove_old_pictures(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        GStatBuf status;
        if (g_str_has_prefix(name, PREFIX) && g_stat(file, &status) == 0 &&
            status.st_mtime < g_get_real_time() / G_USEC_PER_SEC - KEPT_SECONDS)
            (void)g_remove(file);
    }
}

static void write_in_thread(GTask *task, void *texture, G_GNUC_UNUSED void *data,
                            G_GNUC_UNUSED GCancellable *cancellable)
{
    g_autofree char *folder = sl_pictures_folder();
    g_mkdir_with_parents(folder, 0700);
    remove_old_pictures(folder);
    g_autoptr(GBytes) png = gdk_texture_save_to_png_bytes(texture);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, png);
    g_autofree char *path = g_strdup_printf("%s/" PREFIX "%.10s.png", folder, digest);
    GError *error = NULL;
    if (g_file_set_contents(path, g_bytes_get_data(png, NULL), (gssize)g_bytes_get_size(png),
                            &error))
        g_task_return_pointer(task, g_steal_pointer(&path), g_free);
    else
        g_task_return_error(task, error);
}

static void on_written(G_GNUC_UNUSED GObject *texture, GAsyncResult *result, void *data)
{
    g_autoptr(SlDocument) document = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_task_propagate_pointer(G_TASK(result), &error);
    if (path)
        sl_opener_open(document->opener, path, NULL);
    else
        sl_notifier_report(document->notifier, _("Could Not Paste"), error->message);
}

static void on_read(GObject *clipboard, GAsyncResult *result, void *data)
{
    g_autoptr(SlDocument) document = data;
    const GValue *value = gdk_clipboard_read_value_finish(GDK_CLIPBOARD(clipboard), result, NULL);
    if (value && G_VALUE_HOLDS(value, GDK_TYPE_FILE_LIST)) {
        sl_open_file_list(document, value);
    } else if (value && g_value_get_object(value)) {
        g_autoptr(GTask) task =
            g_task_new(g_value_get_object(value), NULL, on_written, g_steal_pointer(&document));
        g_task_run_in_thread(task, write_in_thread);
    } else {
        sl_notifier_tell(document->notifier, _("The clipboard holds no picture and no file"));
    }
}

/* A browser offers a picture's address too, so pixels come first. */
void sl_paste(GdkClipboard *clipboard, SlDocument *document)
{
    g_autoptr(GdkContentFormats) formats = gdk_content_formats_union_deserialize_gtypes(
        gdk_content_formats_ref(gdk_clipboard_get_formats(clipboard)));
    GType type = gdk_content_formats_contain_gtype(formats, GDK_TYPE_TEXTURE) ? GDK_TYPE_TEXTURE
                                                                              : GDK_TYPE_FILE_LIST;
    gdk_clipboard_read_value_async(clipboard, type, G_PRIORITY_DEFAULT, NULL, on_read,
                                   g_object_ref(document));
}
