#include "core/jobs/volume-parts.h"

#include "core/export/export-values.h"
#include "core/io/series/series.h"
#include "core/jobs/table-join.h"

#include <errno.h>
#include <glib/gstdio.h>

#define DIGEST_LETTERS 12

void sl_parts_locate(SlParts *parts, const SlOpenOptions *open, SlShard shard)
{
    const SlExport *job = parts->job;
    const char *output = job->image_path ? job->image_path : job->table_path;
    parts->count = MIN(shard.count, parts->estimate.slices.count);
    parts->settings = sl_digest_settings(job, open);
    parts->content = sl_digest_input(job->input->name);
    g_autofree char *work =
        g_strdup_printf("%s %s %lld %d", parts->settings.text, parts->content.text,
                        (long long)parts->count, job->table_path != NULL);
    g_autofree char *name = g_path_get_basename(output);
    parts->home = g_path_get_dirname(output);
    parts->all = g_strdup_printf("%s/%s%s.parts", parts->home, parts->is_hdf5 ? "" : ".", name);
    parts->folder =
        g_strdup_printf("%s/%.*s", parts->all, DIGEST_LETTERS, sl_digest_text(work).text);
}

void sl_parts_clear(SlParts *parts)
{
    g_free(parts->home);
    g_free(parts->all);
    g_free(parts->folder);
}

SlSpan sl_parts_slices(const SlParts *parts, int64_t index)
{
    return sl_shard_span((SlShard){index, parts->count}, parts->estimate.slices);
}

char *sl_parts_file(const SlParts *parts, int64_t index, const char *extension)
{
    return g_strdup_printf("%s/%lld.%s", parts->folder, (long long)index, extension);
}

static SlCheckpoint *load_checkpoint(const SlParts *parts, int64_t index)
{
    g_autofree char *path = sl_parts_file(parts, index, "receipt");
    return sl_checkpoint_load(path);
}

bool sl_parts_is_finished(const SlParts *parts, int64_t index)
{
    g_autoptr(SlCheckpoint) checkpoint = load_checkpoint(parts, index);
    bool holds = sl_checkpoint_vouches(checkpoint, parts->settings, parts->content);
    /* In this order, since another process may be moving the TIFFs home. */
    for (guint i = 0; holds && i < checkpoint->files->len; i++)
        holds = sl_checkpoint_finds_file(checkpoint, i, parts->folder) ||
                (parts->is_tiff && sl_checkpoint_finds_file(checkpoint, i, parts->home));
    return holds;
}

static bool move_tiffs_home(const SlParts *parts, GError **error)
{
    g_autofree char *name = g_path_get_basename(parts->job->image_path);
    SlSpan slices = parts->estimate.slices;
    for (int64_t z = slices.start; z < sl_span_end(slices); z++) {
        g_autofree char *file = sl_numbered_path(name, z, parts->estimate.shape.z - 1);
        g_autofree char *from = g_build_filename(parts->folder, file, NULL);
        g_autofree char *to = g_build_filename(parts->home, file, NULL);
        if (g_rename(from, to) != 0 && errno != ENOENT)
            return sl_fail(error, SL_ERROR_IO, _("%s: cannot be written: %s"), to,
                           g_strerror(errno));
    }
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
    return sl_write_hdf5_joined(output, &info, sl_export_encoding(parts->job, NULL), list,
                                parts->count, error);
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
    g_autofree char *joined = sl_tables_join(tables);
    return sl_output_write_text(output, joined, error);
}

/* The parts of the result that this one has replaced. */
static void remove_other_jobs(const SlParts *parts)
{
    g_autoptr(GPtrArray) names = sl_folder_list(parts->all, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_strconcat(parts->all, "/", name, NULL);
        if (strlen(name) != DIGEST_LETTERS || name[strspn(name, G_CSET_DIGITS "abcdef")] ||
            g_str_equal(path, parts->folder) || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
        for (const char *file; folder && (file = g_dir_read_name(folder));) {
            g_autofree char *inner = g_build_filename(path, file, NULL);
            g_unlink(inner);
        }
        g_rmdir(path);
    }
}

bool sl_parts_join(const SlParts *parts, SlEngine *engine, GError **error)
{
    const SlExport *job = parts->job;
    g_autoptr(SlOutputs) outputs = sl_outputs_new(job->input, job->recipe);
    SlOutput *image, *table;
    if (!sl_outputs_add(outputs, parts->is_hdf5 ? job->image_path : NULL, &image, error) ||
        !sl_outputs_add(outputs, job->table_path, &table, error) ||
        (image && !write_virtual(parts, engine, image, error)) ||
        (table && !write_table(parts, table, error)) ||
        (parts->is_tiff && !move_tiffs_home(parts, error)) || !sl_outputs_commit(outputs, error))
        return false;
    remove_other_jobs(parts);
    return true;
}
