#include "ui/gtk/document/file-watch.h"

#include "core/io/common/file.h"
#include "core/recipe/reads.h"

#include <gio/gio.h>

/* Watches are a scarce resource, and nearly every input lies in one folder or a few. */
#define MAX_FOLDERS 32

typedef struct {
    const SlFileWatch *owner;
    bool is_of_steps;
    GHashTable *files;    /* absolute paths */
    GHashTable *monitors; /* by folder */
    char *named;          /* the values of the steps' file parameters */
    GCancellable *listing;
} Watch;

struct SlFileWatch {
    SlNotifier *notifier;
    SlModel *model;
    SlScheduler *scheduler;
    Watch of_input, of_steps;
};

static void list_step_files(Watch *watch);

static void on_event(G_GNUC_UNUSED GFileMonitor *monitor, GFile *file, G_GNUC_UNUSED GFile *other,
                     GFileMonitorEvent event, void *data)
{
    Watch *watch = data;
    const char *path = g_file_peek_path(file);
    /* A step's file is read again, so its writing must have ended. */
    bool is_written = watch->is_of_steps ? event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT
                                         : event == G_FILE_MONITOR_EVENT_CHANGED ||
                                               event == G_FILE_MONITOR_EVENT_CREATED;
    if ((!is_written && event != G_FILE_MONITOR_EVENT_DELETED) ||
        !g_hash_table_contains(watch->files, path))
        return;
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *line = g_strdup_printf(
        !g_file_test(path, G_FILE_TEST_EXISTS) ? _("%s has been moved or deleted")
        : watch->is_of_steps                   ? _("%s has changed on disk, and is read again")
                             : _("%s has changed on disk; open it again to see that"),
        name);
    g_hash_table_remove_all(watch->files); /* one notice for many events */
    sl_notifier_tell(watch->owner->notifier, line);
    if (watch->is_of_steps) {
        list_step_files(watch);
        sl_scheduler_refresh(watch->owner->scheduler);
    }
}

/* Takes the path. */
static void watch_path(Watch *watch, char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_hash_table_add(watch->files, path);
    if (g_hash_table_size(watch->monitors) == MAX_FOLDERS ||
        g_hash_table_contains(watch->monitors, folder))
        return;
    g_autoptr(GFile) file = g_file_new_for_path(folder);
    GFileMonitor *monitor = g_file_monitor_directory(file, G_FILE_MONITOR_NONE, NULL, NULL);
    if (!monitor)
        return;
    g_signal_connect(monitor, "changed", G_CALLBACK(on_event), watch);
    g_hash_table_insert(watch->monitors, g_steal_pointer(&folder), monitor);
}

/* A link and its target change in different folders. `files` may be NULL. */
static void watch_files(Watch *watch, const SlFileSet *files)
{
    g_hash_table_remove_all(watch->monitors);
    g_hash_table_remove_all(watch->files);
    for (guint i = 0; files && i < sl_file_set_length(files); i++) {
        const char *path = sl_file_set_at(files, i)->path;
        watch_path(watch, g_canonicalize_filename(path, NULL));
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) && g_file_test(path, G_FILE_TEST_EXISTS))
            watch_path(watch, sl_path_resolve(path));
    }
}

static void on_input_changed(SlModel *model, void *watch)
{
    const SlSource *input = sl_model_get_input(model);
    watch_files(watch, input ? input->files : NULL);
}

static void list_in_thread(GTask *task, G_GNUC_UNUSED void *object, void *recipe,
                           G_GNUC_UNUSED GCancellable *cancellable)
{
    g_task_return_pointer(task, sl_list_reads(NULL, recipe, NULL),
                          (GDestroyNotify)sl_file_set_free);
}

/* A cancelled task gives NULL, and its watch may be gone. */
static void on_listed(G_GNUC_UNUSED GObject *object, GAsyncResult *result, void *watch)
{
    g_autoptr(SlFileSet) files = g_task_propagate_pointer(G_TASK(result), NULL);
    if (files)
        watch_files(watch, files);
}

/* Listing opens files, which the window's thread must not wait for. */
static void list_step_files(Watch *watch)
{
    g_cancellable_cancel(watch->listing);
    g_clear_object(&watch->listing);
    watch->listing = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, watch->listing, on_listed, watch);
    g_task_set_task_data(task, sl_recipe_copy(sl_model_get_recipe(watch->owner->model)),
                         (GDestroyNotify)sl_recipe_unref);
    g_task_run_in_thread(task, list_in_thread);
}

static void on_recipe_changed(SlModel *model, void *data)
{
    Watch *watch = data;
    const SlRecipe *recipe = sl_model_get_recipe(model);
    g_autoptr(GString) named = g_string_new(NULL);
    for (int index = 0; index < sl_recipe_length(recipe); index++) {
        const SlStep *step = sl_recipe_step(recipe, index);
        for (int i = 0; i < step->op->param_count; i++)
            if (sl_param_role(&step->op->params[i], step->params) != SL_TEXT_LITERAL)
                g_string_append_printf(named, "%s\n",
                                       sl_param_text(&step->op->params[i], step->params));
    }
    if (g_str_equal(named->str, watch->named))
        return;
    g_free(watch->named);
    watch->named = g_strdup(named->str);
    list_step_files(watch);
}

static void end_monitor(void *monitor)
{
    g_file_monitor_cancel(monitor);
    g_object_unref(monitor);
}

static void start_watch(Watch *watch, const SlFileWatch *owner, bool is_of_steps)
{
    *watch = (Watch){
        .owner = owner,
        .is_of_steps = is_of_steps,
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .monitors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, end_monitor),
        .named = g_strdup(""),
    };
}

static void end_watch(Watch *watch)
{
    g_signal_handlers_disconnect_by_data(watch->owner->model, watch);
    g_cancellable_cancel(watch->listing);
    g_clear_object(&watch->listing);
    g_hash_table_unref(watch->monitors);
    g_hash_table_unref(watch->files);
    g_free(watch->named);
}

SlFileWatch *sl_file_watch_new(SlNotifier *notifier, SlModel *model, SlScheduler *scheduler)
{
    SlFileWatch *self = g_new(SlFileWatch, 1);
    *self = (SlFileWatch){.notifier = notifier, .model = model, .scheduler = scheduler};
    start_watch(&self->of_input, self, false);
    start_watch(&self->of_steps, self, true);
    g_signal_connect(model, "input-changed", G_CALLBACK(on_input_changed), &self->of_input);
    g_signal_connect(model, "recipe-changed", G_CALLBACK(on_recipe_changed), &self->of_steps);
    return self;
}

void sl_file_watch_free(SlFileWatch *self)
{
    end_watch(&self->of_input);
    end_watch(&self->of_steps);
    g_free(self);
}
