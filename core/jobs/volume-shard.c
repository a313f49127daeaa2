#include "core/jobs/volume-shard.h"

#include "core/export/outputs.h"
#include "core/io/common/file.h"
#include "core/io/series/series.h"
#include "core/jobs/volume-parts.h"

static bool check_outputs(SlParts *parts, GError **error)
{
    const SlExport *job = parts->job;
    SlFileType type = SL_FILE_NPY;
    if (job->image_path && !sl_file_type_of(job->image_path, &type, error))
        return false;
    parts->is_hdf5 = type == SL_FILE_HDF5;
    parts->is_tiff = type == SL_FILE_TIFF;
    if (job->sweep.count > 0)
        return sl_fail(error, SL_ERROR_USAGE, _("a sweep cannot be sharded"));
    if (job->numbering != SL_NUMBER_NONE && (job->numbering != SL_NUMBER_SLICES || !parts->is_tiff))
        return sl_fail(error, SL_ERROR_USAGE, _("shards number only TIFFs, by slice"));
    return parts->is_hdf5 || parts->is_tiff || (!job->image_path && job->table_path) ||
           sl_fail(error, SL_ERROR_USAGE,
                   _("shards write a .h5 file, numbered .tif files or a table"));
}

static bool check_recipe(const SlParts *parts, GError **error)
{
    const SlEstimate *estimate = &parts->estimate;
    if (estimate->whole_step)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: cannot be sharded, as it needs the whole volume at once"),
                       estimate->whole_step);
    if (estimate->shape.z == 1)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: cannot be sharded, as the result has one slice"),
                       parts->job->input->name);
    return !parts->is_tiff || estimate->shape.t == 1 ||
           sl_fail(error, SL_ERROR_DATA, _("%s: a time series is sharded into a .h5 file"),
                   parts->job->image_path);
}

/* A file that is numbered like the slices but is none of them would be read as one. */
static bool check_no_strays(const SlParts *parts, GError **error)
{
    g_autofree char *name = g_path_get_basename(parts->job->image_path);
    const char *extension = strrchr(name, '.');
    size_t stem = (size_t)(extension - name);
    int64_t last = parts->estimate.shape.z - 1;
    g_autoptr(GPtrArray) files = sl_folder_list(parts->home, NULL);
    for (guint i = 0; files && i < files->len; i++) {
        char *file = files->pdata[i], *end;
        if (strncmp(file, name, stem) != 0 || file[stem] != '-' || !g_ascii_isdigit(file[stem + 1]))
            continue;
        int64_t number = g_ascii_strtoll(file + stem + 1, &end, 10);
        g_autofree char *own = sl_numbered_path(name, MIN(number, last), last);
        if (g_str_equal(end, extension) && !g_str_equal(own, file))
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s/%s: belongs to another stack; remove it or choose another folder"),
                           parts->home, file);
    }
    return true;
}

/* What would stop the joining is said before the work. */
static bool prepare_folder(const SlParts *parts, GError **error)
{
    const SlExport *job = parts->job;
    if (sl_is_same_file(parts->home, job->input->name))
        return sl_fail(error, SL_ERROR_USAGE, _("%s: this is the input; choose another name"),
                       parts->home);
    g_autofree char *first = parts->is_tiff
                                 ? sl_numbered_path(job->image_path, parts->estimate.slices.start,
                                                    parts->estimate.shape.z - 1)
                                 : g_strdup(job->image_path);
    g_autoptr(SlOutputs) trial = sl_outputs_new(job->input, job->recipe);
    SlOutput *unused;
    bool has_begun = g_file_test(parts->folder, G_FILE_TEST_EXISTS);
    return (!parts->is_tiff || check_no_strays(parts, error)) &&
           sl_make_folder(parts->home, error) && sl_outputs_add(trial, first, &unused, error) &&
           sl_outputs_add(trial, job->table_path, &unused, error) &&
           (has_begun || sl_check_disk(first, parts->estimate.output_bytes, error)) &&
           sl_make_folder(parts->folder, error);
}

static GPtrArray *compute_part(const SlParts *parts, SlEngine *engine, int64_t index,
                               const SlMonitor *monitor, GPtrArray *notes, GError **error)
{
    SlExport job = *parts->job;
    g_autofree char *name = parts->is_tiff ? g_path_get_basename(job.image_path) : NULL;
    g_autofree char *image =
        name ? g_build_filename(parts->folder, name, NULL) : sl_parts_file(parts, index, "h5");
    g_autofree char *table = sl_parts_file(parts, index, "csv");
    job.slices = sl_parts_slices(parts, index);
    job.image_path = job.image_path ? image : NULL;
    job.table_path = job.table_path ? table : NULL;
    job.numbering = parts->is_tiff ? SL_NUMBER_SLICES : SL_NUMBER_NONE;
    g_autoptr(GPtrArray) findings = sl_engine_export(engine, &job, monitor, notes, error);
    if (!findings)
        return NULL;

    g_autoptr(SlCheckpoint) checkpoint =
        sl_checkpoint_new(job.input->name, parts->settings, parts->content);
    for (int64_t z = job.slices.start; parts->is_tiff && z < sl_span_end(job.slices); z++) {
        g_autofree char *slice = sl_numbered_path(image, z, parts->estimate.shape.z - 1);
        sl_checkpoint_add_file(checkpoint, slice);
    }
    if (parts->is_hdf5)
        sl_checkpoint_add_file(checkpoint, image);
    if (job.table_path)
        sl_checkpoint_add_file(checkpoint, table);
    g_autofree char *path = sl_parts_file(parts, index, "receipt");
    return sl_checkpoint_save(checkpoint, path, error) ? g_steal_pointer(&findings) : NULL;
}

static bool is_missing(const char *path)
{
    return path && !g_file_test(path, G_FILE_TEST_EXISTS);
}

bool sl_volume_shard_run(SlEngine *engine, const SlExport *job, const SlOpenOptions *open,
                         SlShard shard, const SlMonitor *monitor, GPtrArray *notes,
                         SlShardOutcome *outcome, GError **error)
{
    *outcome = (SlShardOutcome){0};
    g_auto(SlParts) parts = {.job = job};
    if (!check_outputs(&parts, error) ||
        !sl_engine_estimate(engine, job, monitor, &parts.estimate, error) ||
        !check_recipe(&parts, error))
        return false;
    sl_parts_locate(&parts, open, shard);
    if (!prepare_folder(&parts, error))
        return false;

    outcome->slices = sl_shard_span(shard, parts.estimate.slices);
    g_autoptr(GPtrArray) findings = NULL;
    if (outcome->slices.count > 0 &&
        (!sl_parts_is_finished(&parts, shard.index) || is_missing(job->report_path) ||
         is_missing(job->recipe_path))) {
        findings = compute_part(&parts, engine, shard.index, monitor, notes, error);
        if (!findings)
            return false;
    }
    for (int64_t index = 0; index < parts.count; index++)
        outcome->waiting += !sl_parts_is_finished(&parts, index);
    if (outcome->waiting == 0 && !sl_parts_join(&parts, engine, error))
        return false;
    outcome->findings = g_steal_pointer(&findings);
    return true;
}
