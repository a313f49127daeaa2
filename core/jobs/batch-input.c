#include "core/jobs/batch-input.h"

#include "core/data/number.h"
#include "core/export/export.h"
#include "core/io/common/tree.h"

#include <math.h>

typedef struct {
    const SlBatchContext *context;
    const SlBatchInput *input;
    const SlFileSet *files;      /* that the input reads */
    const SlCheckpoint *earlier; /* or NULL */
    SlCheckpoint *checkpoint;
    SlSource *source;
} Attempt;

SlDigest sl_batch_settings(const SlBatchContext *context, const char *extension)
{
    g_autofree char *text = g_strconcat(context->recipe_settings.text, extension, NULL);
    return sl_digest_text(text);
}

/* The step's name or operation, numbered from the second step that has it. */
static char *column_prefix(const SlRecipe *recipe, int index)
{
    const SlStep *step = sl_recipe_step(recipe, index);
    const char *label = step->name ? step->name : step->op->id;
    int number = 1;
    for (int i = 0; i < index; i++) {
        const SlStep *other = sl_recipe_step(recipe, i);
        number += g_str_equal(label, other->name ? other->name : other->op->id);
    }
    return number > 1 ? g_strdup_printf("%s#%d", label, number) : g_strdup(label);
}

static void add_values(SlCheckpoint *checkpoint, const SlRecipe *recipe, const GPtrArray *findings)
{
    for (guint step = 0; step < findings->len; step++) {
        const SlFindings *found = findings->pdata[step];
        g_autofree char *prefix = column_prefix(recipe, (int)step);
        for (guint i = 0; found && i < found->results.values->len; i++) {
            SlNamedValue named = g_array_index(found->results.values, SlNamedValue, i);
            if (!isfinite(named.value))
                continue;
            g_ptr_array_add(checkpoint->columns, g_strconcat(prefix, ".", named.name, NULL));
            g_ptr_array_add(checkpoint->values, g_strdup(sl_number_format(named.value).text));
        }
    }
}

static void add_folders(GHashTable *folders, const SlFileSet *files)
{
    for (guint i = 0; i < sl_file_set_length(files); i++)
        g_hash_table_add(folders, g_path_get_dirname(sl_file_set_at(files, i)->path));
}

static int compare_lengths(const void *a, const void *b)
{
    return (int)strlen(b) - (int)strlen(a);
}

/* A summary is passed on with its results, so messages name no absolute folder but the label's. */
static void hide_folders(const Attempt *attempt, char **message)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_folders(folders, attempt->files);
    add_folders(folders, attempt->context->folder->step_reads);
    g_hash_table_add(folders, g_strdup(attempt->context->folder->path));
    g_autoptr(GList) longest_first = g_list_sort(g_hash_table_get_keys(folders), compare_lengths);
    GString *text = g_string_new(*message);
    const SlBatchInput *input = attempt->input;
    g_string_replace(text, input->given, input->label, 0);
    for (const GList *link = longest_first; link; link = link->next) {
        g_autofree char *folder = g_strconcat(link->data, G_DIR_SEPARATOR_S, NULL);
        if (g_path_is_absolute(folder) && !g_str_has_prefix(input->label, folder))
            g_string_replace(text, folder, "", 0);
    }
    g_free(*message);
    *message = g_string_free(text, FALSE);
}

/* An image in another format stays for as long as it shows the same result. A checkpoint of version
 * 1 can show that only where nothing but the format has changed. */
static bool is_same_result(const Attempt *attempt, const char *name)
{
    const SlCheckpoint *earlier = attempt->earlier, *now = attempt->checkpoint;
    const char *dot = strrchr(name, '.');
    if (*earlier->work.text || !dot)
        return sl_digest_equal(earlier->work, now->work);
    return sl_checkpoint_matches(earlier, sl_batch_settings(attempt->context, dot + 1),
                                 now->content) &&
           !sl_input_is_reinterpreted(attempt->source);
}

static void remove_stale_files(const Attempt *attempt)
{
    SlBatchFolder *folder = attempt->context->folder;
    const SlCheckpoint *checkpoint = attempt->checkpoint;
    for (guint i = 0; i < checkpoint->inherited.names->len; i++) {
        const char *name = checkpoint->inherited.names->pdata[i];
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        if (!g_ptr_array_find_with_equal_func(checkpoint->files.names, name, g_str_equal, NULL) &&
            !is_same_result(attempt, name) && sl_batch_folder_may_replace(folder, checkpoint, path))
            sl_tree_remove(path);
    }
}

static bool save_checkpoint(void *data, const GPtrArray *outputs, const GPtrArray *findings,
                            GError **error)
{
    const Attempt *attempt = data;
    SlCheckpoint *checkpoint = attempt->checkpoint;
    g_autoptr(GPtrArray) warnings = sl_source_list_warnings(attempt->source);
    for (guint i = 0; i < warnings->len; i++)
        g_ptr_array_insert(checkpoint->warnings, (int)i, g_strdup(warnings->pdata[i]));
    for (guint i = 0; i < checkpoint->warnings->len; i++)
        hide_folders(attempt, (char **)&checkpoint->warnings->pdata[i]);
    add_values(checkpoint, attempt->context->batch->job.recipe, findings);
    for (guint i = 0; i < outputs->len; i++)
        sl_checkpoint_add_output(checkpoint, outputs->pdata[i]);
    if (!sl_checkpoint_save(checkpoint, attempt->input->checkpoint_path, error))
        return false;
    remove_stale_files(attempt);
    return true;
}

/* Where one of the earlier files may not be replaced, all of them are left to the user. */
static bool choose_name(const Attempt *attempt, GError **error)
{
    const SlBatchContext *context = attempt->context;
    const SlCheckpoint *earlier = attempt->earlier;
    SlCheckpoint *checkpoint = attempt->checkpoint;
    const char *extensions[] = {"json", "csv", context->batch->extension, NULL};
    checkpoint->name =
        sl_batch_folder_claim(context->folder, attempt->input, earlier, extensions, error);
    if (!checkpoint->name || !earlier || !earlier->name)
        return checkpoint->name != NULL;
    if (g_str_equal(checkpoint->name, earlier->name))
        sl_checkpoint_inherit(checkpoint, earlier, context->folder->path);
    else
        g_ptr_array_add(checkpoint->warnings,
                        g_strdup_printf(_("the files named %s are kept, as one was changed or is "
                                          "read; the new results are named %s"),
                                        earlier->name, checkpoint->name));
    return true;
}

static bool export_input(Attempt *attempt, SlEngine *engine, const SlMonitor *monitor,
                         GError **error)
{
    const SlBatch *batch = attempt->context->batch;
    const SlBatchFolder *folder = attempt->context->folder;
    SlCheckpoint *checkpoint = attempt->checkpoint;
    g_autoptr(SlSource) source = sl_source_open(attempt->input->given, &batch->open, error);
    if (!source || !choose_name(attempt, error))
        return false;
    g_autofree char *report = sl_batch_folder_file(folder, checkpoint->name, "json");
    g_autofree char *table = sl_batch_folder_file(folder, checkpoint->name, "csv");
    g_autofree char *image =
        batch->extension ? sl_batch_folder_file(folder, checkpoint->name, batch->extension) : NULL;
    SlExport job = batch->job;
    job.input = attempt->source = source;
    job.image_path = image;
    job.report_path = report;
    job.table_path = table;
    job.table_is_optional = true;
    job.before_commit = save_checkpoint;
    job.commit_data = attempt;
    checkpoint->work = sl_digest_result(&job);
    g_autoptr(GPtrArray) findings =
        sl_engine_export(engine, &job, monitor, checkpoint->warnings, error);
    return findings != NULL;
}

/* The files of earlier runs stay as they are, and keep their owner. */
static SlCheckpoint *save_failure(const Attempt *attempt, const GError *fault, GError **error)
{
    const SlCheckpoint *tried = attempt->checkpoint, *earlier = attempt->earlier;
    const char *folder = attempt->context->folder->path;
    g_autoptr(SlCheckpoint) failure =
        sl_checkpoint_new(tried->input, tried->settings, tried->content);
    failure->name = g_strdup(tried->name || !earlier ? tried->name : earlier->name);
    failure->error = g_strdup(fault->message);
    hide_folders(attempt, &failure->error);
    sl_checkpoint_inherit(failure, tried->name ? tried : earlier, folder);
    if (earlier)
        failure->work = earlier->work;
    return sl_checkpoint_save(failure, attempt->input->checkpoint_path, error)
               ? g_steal_pointer(&failure)
               : NULL;
}

static bool has_all_files(const SlCheckpoint *checkpoint, const char *folder)
{
    for (guint i = 0; i < checkpoint->files.names->len; i++)
        if (!sl_written_file_is_in(&checkpoint->files, i, folder))
            return false;
    return true;
}

static bool is_outdated(const SlCheckpoint *checkpoint, const SlBatch *batch, const char *name)
{
    if (*checkpoint->work.text)
        return false;
    g_autoptr(SlSource) source = sl_source_open(name, &batch->open, NULL);
    return !source || sl_input_is_reinterpreted(source);
}

SlCheckpoint *sl_batch_input_run(const SlBatchContext *context, const SlBatchInput *input,
                                 SlEngine *engine, const SlMonitor *monitor, bool *was_skipped,
                                 GError **error)
{
    const SlBatch *batch = context->batch;
    g_autoptr(SlFileSet) files = sl_source_find_files(input->given, &batch->open);
    SlDigest content = sl_digest_input(input->given, files);
    SlDigest settings = sl_batch_settings(context, batch->extension);
    g_autoptr(SlCheckpoint) earlier = sl_checkpoint_load(input->checkpoint_path);
    *was_skipped = !batch->is_forced && sl_checkpoint_matches(earlier, settings, content) &&
                   has_all_files(earlier, context->folder->path) &&
                   !is_outdated(earlier, batch, input->given);
    if (*was_skipped)
        return g_steal_pointer(&earlier);

    g_autoptr(SlCheckpoint) checkpoint = sl_checkpoint_new(input->label, settings, content);
    Attempt attempt = {context, input, files, earlier, checkpoint, NULL};
    g_autoptr(GError) fault = NULL;
    if (export_input(&attempt, engine, monitor, &fault))
        return g_steal_pointer(&checkpoint);
    return monitor->is_cancelled(monitor->data, 0) ? NULL : save_failure(&attempt, fault, error);
}
