#include "core/jobs/volume-shard.h"

#include "core/export/outputs.h"
#include "core/io/common/file.h"
#include "core/jobs/task-array.h"

static bool check_outputs(SlParts *parts, GError **error)
{
    const SlExport *job = parts->job;
    const SlFormat *type = &sl_npy_format;
    if (job->image_path && !sl_format_for_output(job->image_path, &type, error))
        return false;
    parts->is_hdf5 = type == &sl_hdf5_format;
    parts->is_tiff = type == &sl_tiff_format;
    parts->is_zarr = type == &sl_zarr_format;
    if (job->sweep.count > 0)
        return sl_fail(error, SL_ERROR_USAGE, _("a sweep cannot be sharded"));
    if (job->numbering != SL_NUMBER_NONE && (job->numbering != SL_NUMBER_SLICES || !parts->is_tiff))
        return sl_fail(error, SL_ERROR_USAGE, _("shards number only TIFFs, by slice"));
    return parts->is_hdf5 || parts->is_tiff || parts->is_zarr ||
           (!job->image_path && job->table_path) ||
           sl_fail(error, SL_ERROR_USAGE,
                   _("shards write a .h5 file, an .ome.zarr, numbered .tif files or a table"));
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
           sl_fail(error, SL_ERROR_DATA,
                   _("%s: a time series is sharded into a .h5 file or an .ome.zarr"),
                   parts->job->image_path);
}

/* Each shard answers for its own slices. */
static bool reserve_outputs(const SlParts *parts, SlSpan slices, GError **error)
{
    const SlExport *job = parts->job;
    g_autoptr(SlOutputs) trial = sl_outputs_new(job);
    const char *paths[] = {parts->is_tiff ? NULL : job->image_path, job->table_path,
                           job->report_path, job->recipe_path};
    SlOutput *unused;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (!sl_outputs_add(trial, paths[i], &unused, error))
            return false;
    for (int64_t z = slices.start; parts->is_tiff && z < sl_span_end(slices); z++) {
        g_autofree char *path = sl_numbered_path(job->image_path, z, parts->estimate.shape.z - 1);
        if (!sl_outputs_reserve(trial, path, error))
            return false;
    }
    return true;
}

/* What would stop the joining is said before the work. */
static bool prepare_folder(const SlParts *parts, int64_t index, SlSpan slices, GError **error)
{
    const SlExport *job = parts->job;
    if (sl_is_same_file(parts->home, job->input->name))
        return sl_fail(error, SL_ERROR_USAGE, _("%s: this is the input; choose another name"),
                       parts->home);
    bool has_begun = g_file_test(parts->folder, G_FILE_TEST_EXISTS);
    g_autofree char *checkpoint = sl_parts_file(parts, index, SL_CHECKPOINT_EXTENSION);
    /* The first shard looks at all older slices, and the join does again. If every shard did, the
     * cost would grow with the square of the job. */
    bool surveys =
        parts->is_tiff &&
        (!has_begun || (sl_path_is_taken(checkpoint) && !sl_parts_is_finished(parts, index)));
    g_autoptr(SlNumberedFiles) older = surveys ? sl_numbered_files_survey(job, error) : NULL;
    return (!surveys || older) && sl_make_folder(parts->home, error) &&
           reserve_outputs(parts, slices, error) &&
           (has_begun || sl_check_disk(job->image_path, parts->estimate.output_bytes, error)) &&
           sl_make_folder(parts->folder, error);
}

typedef struct {
    const SlParts *parts;
    const char *path; /* of its checkpoint */
    const SlCheckpoint *earlier;
} Part;

/* A part of a virtual data set changes when someone writes to that. */
static bool check_unedited(const Part *part, GError **error)
{
    const SlCheckpoint *earlier = part->earlier;
    for (guint i = 0; earlier && i < earlier->files.names->len; i++) {
        g_autofree char *path =
            g_build_filename(part->parts->folder, earlier->files.names->pdata[i], NULL);
        if (!sl_written_file_is_in(&earlier->files, i, part->parts->folder) &&
            sl_path_is_taken(path) && !sl_checkpoint_owns(earlier, path))
            return sl_fail_not_owned(path, error);
    }
    return true;
}

static bool save_checkpoint(void *data, const GPtrArray *outputs,
                            G_GNUC_UNUSED const GPtrArray *findings, GError **error)
{
    const Part *part = data;
    const SlParts *parts = part->parts;
    /* The parts are passed on with their result, so they do not say where the input lay. */
    g_autofree char *input = g_path_get_basename(parts->job->input->name);
    g_autoptr(SlCheckpoint) checkpoint = sl_checkpoint_new(input, parts->settings, parts->content);
    checkpoint->work = parts->work;
    for (guint i = 0; i < outputs->len; i++)
        if (g_str_has_prefix(sl_output_path(outputs->pdata[i]), parts->folder))
            sl_checkpoint_add_output(checkpoint, outputs->pdata[i]);
    sl_checkpoint_inherit(checkpoint, part->earlier, parts->folder);
    sl_checkpoint_inherit(checkpoint, part->earlier, parts->home);
    return sl_checkpoint_save(checkpoint, part->path, error);
}

static GPtrArray *compute_part(const SlParts *parts, SlEngine *engine, int64_t index,
                               const SlMonitor *monitor, GPtrArray *notes, GError **error)
{
    g_autofree char *path = sl_parts_file(parts, index, SL_CHECKPOINT_EXTENSION);
    g_autoptr(SlCheckpoint) earlier = sl_checkpoint_load(path);
    Part part = {parts, path, earlier};
    SlExport job = *parts->job;
    g_autofree char *image = parts->is_tiff || parts->is_zarr ? sl_parts_staged_image(parts)
                                                              : sl_parts_file(parts, index, "h5");
    g_autofree char *table = sl_parts_file(parts, index, "csv");
    job.slices = sl_parts_slices(parts, index);
    if (parts->is_zarr)
        job.part =
            (SlPart){job.slices.start - parts->estimate.slices.start, parts->estimate.slices.count};
    job.image_path = job.image_path ? image : NULL;
    job.table_path = job.table_path ? table : NULL;
    job.numbering = parts->is_tiff ? SL_NUMBER_SLICES : SL_NUMBER_NONE;
    job.before_commit = save_checkpoint;
    job.commit_data = &part;
    return parts->is_zarr || check_unedited(&part, error)
               ? sl_engine_export(engine, &job, monitor, notes, error)
               : NULL;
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
    sl_parts_locate(&parts, open);
    outcome->shard = shard = sl_task_array_recall(&parts, shard);
    outcome->slices = sl_shard_span(shard, parts.estimate.slices);
    sl_parts_set_shards(&parts, shard.count);
    if (!sl_shard_check(shard, error) ||
        !prepare_folder(&parts, shard.index, outcome->slices, error) ||
        !sl_task_array_remember(&parts, shard, error))
        return false;

    g_autoptr(GPtrArray) findings = NULL;
    if (outcome->slices.count > 0 &&
        (!sl_parts_is_finished(&parts, shard.index) || is_missing(job->report_path) ||
         is_missing(job->recipe_path))) {
        findings = compute_part(&parts, engine, shard.index, monitor, notes, error);
        if (!findings)
            return false;
    }
    outcome->waiting = sl_parts_count_waiting(&parts);
    if (outcome->waiting == 0 && !sl_parts_join(&parts, engine, error))
        return false;
    outcome->findings = g_steal_pointer(&findings);
    return true;
}
