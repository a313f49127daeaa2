#include "core/jobs/volume-parts.h"

#include "core/export/export-values.h"
#include "core/io/common/file.h"
#include "core/io/formats/formats.h"
#include "core/jobs/table-join.h"
#include "core/recipe/reads.h"

#include <errno.h>
#include <glib/gstdio.h>

void sl_parts_locate(SlParts *parts, const SlOpenOptions *open)
{
    const SlExport *job = parts->job;
    const char *output = job->image_path ? job->image_path : job->table_path;
    parts->settings = sl_digest_settings(job, open);
    /* Parts with checkpoints of version 1 lack the valid region and the raw intensities. */
    if (parts->estimate.has_side_outputs || sl_input_is_reinterpreted(job->input))
        parts->settings = sl_digest_text(parts->settings.text);
    parts->content = sl_digest_input(job->input->name, job->input->files);
    parts->work = sl_digest_series(job);
    g_autofree char *path = g_strndup(output, strlen(output) - g_str_has_suffix(output, "/"));
    parts->home = g_path_get_dirname(path);
    parts->all = sl_parts_folder(path, !parts->is_hdf5);
}

char *sl_parts_job_folder(const SlParts *parts, int64_t shards)
{
    g_autofree char *job = g_strdup_printf(
        "%s %s %lld %d", parts->settings.text, parts->content.text,
        (long long)MIN(shards, parts->estimate.slices.count), parts->job->table_path != NULL);
    return g_strdup_printf("%s/%.*s", parts->all, SL_JOB_NAME_LETTERS, sl_digest_text(job).text);
}

void sl_parts_set_shards(SlParts *parts, int64_t shards)
{
    parts->count = MIN(shards, parts->estimate.slices.count);
    parts->folder = sl_parts_job_folder(parts, shards);
}

void sl_parts_clear(SlParts *parts)
{
    g_free(parts->home);
    g_free(parts->all);
    g_free(parts->folder);
}

SlSpan sl_parts_slices(const SlParts *parts, int64_t index)
{
    return sl_shard_span((SlShard){.index = index, .count = parts->count}, parts->estimate.slices);
}

char *sl_parts_file(const SlParts *parts, int64_t index, const char *extension)
{
    return g_strdup_printf("%s/%lld.%s", parts->folder, (long long)index, extension);
}

char *sl_parts_staged_image(const SlParts *parts)
{
    g_autofree char *name = g_path_get_basename(parts->job->image_path);
    return g_strconcat(parts->folder, "/", name, NULL);
}

bool sl_parts_is_finished(const SlParts *parts, int64_t index)
{
    g_autofree char *path = sl_parts_file(parts, index, SL_CHECKPOINT_EXTENSION);
    g_autoptr(SlCheckpoint) checkpoint = sl_checkpoint_load(path);
    bool holds = sl_checkpoint_matches(checkpoint, parts->settings, parts->content);
    /* In this order, since another process may be moving the files home. */
    for (guint i = 0; holds && i < checkpoint->files.names->len; i++)
        holds = sl_written_file_is_in(&checkpoint->files, i, parts->folder) ||
                ((parts->is_tiff || parts->is_zarr) &&
                 sl_written_file_is_in(&checkpoint->files, i, parts->home));
    return holds;
}

/* Every shard asks, so the checkpoints are read only once all of them are there. */
int64_t sl_parts_count_waiting(const SlParts *parts)
{
    int64_t waiting = parts->count;
    g_autoptr(GDir) listing = g_dir_open(parts->folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        waiting -= g_str_has_suffix(name, "." SL_CHECKPOINT_EXTENSION);
    if (waiting > 0)
        return waiting;
    waiting = 0;
    for (int64_t index = 0; index < parts->count; index++)
        waiting += !sl_parts_is_finished(parts, index);
    return waiting;
}

static bool move_tiffs_home(const SlParts *parts, GError **error)
{
    g_autofree char *name = g_path_get_basename(parts->job->image_path);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    SlSpan slices = parts->estimate.slices;
    for (int64_t z = slices.start; z < sl_span_end(slices); z++)
        g_hash_table_add(names, sl_numbered_path(name, z, parts->estimate.shape.z - 1));
    g_autoptr(SlNumberedFiles) older = sl_numbered_files_survey(parts->job, error);
    if (!older || !sl_numbered_files_make_way(older, names, error))
        return false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (void *file; g_hash_table_iter_next(&each, &file, NULL);) {
        g_autofree char *from = g_build_filename(parts->folder, file, NULL);
        g_autofree char *to = g_build_filename(parts->home, file, NULL);
        if (g_rename(from, to) != 0 && errno != ENOENT)
            return sl_fail(error, SL_ERROR_IO, _("%s: cannot be written: %s"), to,
                           g_strerror(errno));
    }
    sl_numbered_files_forget_replaced(older);
    return true;
}

static bool write_virtual(const SlParts *parts, SlEngine *engine, SlOutput *output, GError **error)
{
    g_auto(SlExportRun) run = {.job = parts->job};
    if (!sl_export_run_begin(&run, engine, error))
        return false;
    /* Named from the output's folder, so that the two can be moved together. */
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree SlHdf5Part *list = g_new(SlHdf5Part, parts->count);
    for (int64_t i = 0; i < parts->count; i++) {
        char *path = sl_parts_file(parts, i, "h5");
        g_ptr_array_add(paths, path);
        list[i] = (SlHdf5Part){path + strlen(parts->home) + 1, sl_parts_slices(parts, i).count};
    }
    SlImageInfo info = sl_export_describe(&run, run.slices);
    g_autofree char *text = sl_export_embedded_recipe(parts->job);
    return sl_write_hdf5_joined(output, &info, sl_export_file_encoding(&run, text), list,
                                parts->count, error);
}

/* True if the result is this job's already, and some shards were only done again. */
static bool has_chunks_at_home(const SlParts *parts)
{
    g_autoptr(GArray) stored = sl_parts_load_checkpoints(parts->folder, NULL);
    for (guint i = 0; i < stored->len; i++) {
        const SlWrittenFiles *files =
            &g_array_index(stored, SlStoredCheckpoint, i).checkpoint->files;
        for (guint file = 0; file < files->names->len; file++)
            if (strchr(files->names->pdata[file], '/') &&
                sl_written_file_is_in(files, file, parts->home))
                return true;
    }
    return false;
}

/* Whoever renames the shards' store completes it. The others drop their output. */
static bool complete_store(const SlParts *parts, SlEngine *engine, SlOutputs *outputs,
                           SlOutput *output, GError **error)
{
    g_auto(SlExportRun) run = {.job = parts->job};
    if (!sl_export_run_begin(&run, engine, error))
        return false;
    g_autofree char *staged = sl_parts_staged_image(parts);
    if (g_rename(staged, sl_output_temporary_path(output)) != 0) {
        int cause = errno;
        sl_outputs_drop(outputs, output);
        return cause == ENOENT || sl_fail(error, SL_ERROR_IO, _("%s: cannot be written: %s"),
                                          parts->job->image_path, g_strerror(cause));
    }
    if (has_chunks_at_home(parts))
        sl_output_keep_other_files(output);
    SlImageInfo info = sl_export_describe(&run, run.slices);
    g_autofree char *text = sl_export_embedded_recipe(parts->job);
    return sl_write_zarr_description(output, &info, sl_export_encoding(parts->job, text), error);
}

static bool write_table(const SlParts *parts, SlOutput *output, GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
    for (int64_t i = 0; i < parts->count; i++) {
        g_autofree char *path = sl_parts_file(parts, i, "csv");
        char *text;
        if (!g_file_get_contents(path, &text, NULL, error))
            return false;
        g_ptr_array_add(tables, text);
    }
    return sl_tables_join(tables, output, error);
}

/* What the run reads, and what any file beside the parts refers to: a result that was renamed or
 * copied needs them as much as it did under its first name. */
static SlFileSet *list_needed_files(const SlParts *parts)
{
    const SlExport *job = parts->job;
    SlFileSet *needed = sl_list_reads(job->input, job->recipe, job->recipe_file);
    g_autoptr(GDir) listing = parts->is_hdf5 ? g_dir_open(parts->home, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(parts->home, name, NULL);
        g_autoptr(SlFileSet) files = sl_format_find(path) == &sl_hdf5_format
                                         ? sl_source_find_files(path, NULL)
                                         : sl_file_set_new();
        sl_file_set_add_all(needed, files, NULL);
    }
    return needed;
}

static bool has_file_of(const SlFileSet *set, const GArray *stored, const char *job_folder)
{
    for (guint i = 0; i < stored->len; i++) {
        const GPtrArray *names =
            g_array_index(stored, SlStoredCheckpoint, i).checkpoint->files.names;
        for (guint file = 0; file < names->len; file++) {
            g_autofree char *path = g_build_filename(job_folder, names->pdata[file], NULL);
            if (sl_file_set_find(set, path))
                return true;
        }
    }
    return false;
}

/* A table or a store keeps no reference to its parts, so those of any other work count as replaced.
 */
static bool was_replaced(const SlParts *parts, const SlFileSet *replaced, const GArray *stored,
                         const char *job_folder)
{
    if (replaced)
        return has_file_of(replaced, stored, job_folder);
    return stored->len > 0 &&
           !sl_checkpoint_matches(g_array_index(stored, SlStoredCheckpoint, 0).checkpoint,
                                  parts->settings, parts->content);
}

/* `replaced` has the files of the HDF5 result that was there before, or is NULL for any other. */
static void remove_replaced_parts(const SlParts *parts, const GPtrArray *jobs,
                                  const SlFileSet *replaced)
{
    g_autoptr(SlFileSet) needed = NULL;
    for (guint i = 0; i < jobs->len; i++) {
        const char *folder = jobs->pdata[i];
        g_autoptr(GArray) stored =
            g_str_equal(folder, parts->folder) ? NULL : sl_parts_load_checkpoints(folder, NULL);
        if (!stored || !was_replaced(parts, replaced, stored, folder))
            continue;
        needed = needed ? needed : list_needed_files(parts);
        if (has_file_of(needed, stored, folder))
            continue;
        g_autofree char *array = g_build_filename(folder, SL_TASK_ARRAY_FILE, NULL);
        g_unlink(array);
        for (guint k = 0; k < stored->len; k++)
            sl_checkpoint_discard(g_array_index(stored, SlStoredCheckpoint, k).checkpoint,
                                  g_array_index(stored, SlStoredCheckpoint, k).path);
    }
}

bool sl_parts_join(const SlParts *parts, SlEngine *engine, GError **error)
{
    const SlExport *job = parts->job;
    g_autoptr(GPtrArray) jobs = sl_parts_list_jobs(parts->all);
    g_autoptr(SlFileSet) replaced =
        parts->is_hdf5 && jobs->len > 1 ? sl_source_find_files(job->image_path, NULL) : NULL;
    g_autoptr(SlOutputs) outputs = sl_outputs_new(job);
    SlOutput *image, *table;
    if (!sl_outputs_add(outputs, parts->is_tiff ? NULL : job->image_path, &image, error) ||
        !sl_outputs_add(outputs, job->table_path, &table, error) ||
        (parts->is_hdf5 && !write_virtual(parts, engine, image, error)) ||
        (table && !write_table(parts, table, error)) ||
        (parts->is_zarr && !complete_store(parts, engine, outputs, image, error)) ||
        (parts->is_tiff && !move_tiffs_home(parts, error)) ||
        !sl_outputs_commit(outputs, NULL, error))
        return false;
    if (!parts->is_tiff)
        remove_replaced_parts(parts, jobs, replaced);
    return true;
}
