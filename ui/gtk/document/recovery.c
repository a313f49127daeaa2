#include "ui/gtk/document/recovery.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

/* The copy is written once the edits pause, so never in the middle of a drag. */
#define PAUSE_MS 700
#define LONGEST_WAIT_US (20 * G_TIME_SPAN_SECOND)

struct SlRecovery {
    char *path, *lock_path;
    int lock; /* a descriptor, or -1 */
    SlDocument *document;
    guint timer;
    int64_t waits_since_us;
    bool has_warned;
};

static char *recovery_folder(void)
{
    return g_build_filename(g_get_user_state_dir(), "slicelens", "unsaved", NULL);
}

static SlRecovery *new_named(const char *name)
{
    g_autofree char *folder = recovery_folder();
    SlRecovery *recovery = g_new0(SlRecovery, 1);
    recovery->path = g_build_filename(folder, name, NULL);
    recovery->lock_path = g_strconcat(recovery->path, ".lock", NULL);
    recovery->lock = -1;
    return recovery;
}

SlRecovery *sl_recovery_new(void)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strconcat(id, SL_WORKSPACE_EXTENSION, NULL);
    return new_named(name);
}

static bool take_lock(SlRecovery *recovery)
{
    if (recovery->lock < 0)
        recovery->lock = g_open(recovery->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return recovery->lock >= 0 && flock(recovery->lock, LOCK_EX | LOCK_NB) == 0;
}

SlRecovery *sl_recovery_find_orphan(void)
{
    g_autofree char *path = recovery_folder();
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!g_str_has_suffix(name, SL_WORKSPACE_EXTENSION))
            continue;
        SlRecovery *recovery = new_named(name);
        if (take_lock(recovery))
            return recovery;
        sl_recovery_free(recovery);
    }
    return NULL;
}

SlWorkspace *sl_recovery_load(const SlRecovery *recovery, GError **error)
{
    return sl_workspace_load(recovery->path, error);
}

void sl_recovery_discard(SlRecovery *recovery)
{
    if (recovery->lock < 0)
        return;
    (void)g_remove(recovery->path);
    (void)g_remove(recovery->lock_path);
    close(recovery->lock);
    recovery->lock = -1;
}

static void write_copy(void *data)
{
    SlRecovery *recovery = data;
    recovery->timer = 0;
    if (!sl_saver_is_modified(recovery->document->saver)) {
        sl_recovery_discard(recovery);
        return;
    }
    g_autofree char *folder = recovery_folder();
    g_mkdir_with_parents(folder, 0700);
    take_lock(recovery);
    SlWorkspace workspace = sl_model_get_workspace(recovery->document->model);
    g_autofree char *text = sl_workspace_format_private(&workspace);
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents_full(recovery->path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                 &error) ||
        recovery->has_warned)
        return;
    recovery->has_warned = true;
    g_autofree char *warning =
        g_strdup_printf(_("Unsaved work would not come back after a crash: %s"), error->message);
    sl_notifier_tell(recovery->document->notifier, warning);
}

static void on_changed(SlRecovery *recovery)
{
    int64_t now = g_get_monotonic_time();
    if (!sl_model_get_input(recovery->document->model) ||
        (recovery->timer && now - recovery->waits_since_us > LONGEST_WAIT_US))
        return;
    if (!recovery->timer)
        recovery->waits_since_us = now;
    g_clear_handle_id(&recovery->timer, g_source_remove);
    recovery->timer = g_timeout_add_once(PAUSE_MS, write_copy, recovery);
}

void sl_recovery_watch(SlRecovery *recovery, SlDocument *document)
{
    recovery->document = g_object_ref(document);
    g_signal_connect_swapped(document->history, "history-changed", G_CALLBACK(on_changed),
                             recovery);
    g_signal_connect_swapped(document->saver, "saved-changed", G_CALLBACK(on_changed), recovery);
}

void sl_recovery_free(SlRecovery *recovery)
{
    g_clear_handle_id(&recovery->timer, g_source_remove);
    if (recovery->document) {
        g_signal_handlers_disconnect_by_data(recovery->document->history, recovery);
        g_signal_handlers_disconnect_by_data(recovery->document->saver, recovery);
    }
    g_clear_object(&recovery->document);
    if (recovery->lock >= 0)
        close(recovery->lock);
    g_free(recovery->path);
    g_free(recovery->lock_path);
    g_free(recovery);
}
