#include "core/export/export.h"

#include "core/export/export-files.h"
#include "core/export/export-sweep.h"
#include "core/export/numbered.h"
#include "core/recipe/learning.h"

static GPtrArray *export_once(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                              GPtrArray *notes, GError **error)
{
    if (job->sweep.count > 0) /* which learns for each of its values, also when it is replayed */
        return sl_export_sweep(engine, job, monitor, notes, error);
    SlExport own = *job;
    g_autoptr(SlRecipe) learned = job->image_path || job->recipe_path
                                      ? sl_recipe_learn(engine, job->input, job->recipe, monitor)
                                      : NULL;
    own.learned = learned;
    return sl_export_files(engine, &own, monitor, notes, error);
}

static GPtrArray *try_export(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                             GPtrArray *notes, GError **error)
{
    if (job->numbering == SL_NUMBER_NONE || job->before_commit)
        return export_once(engine, job, monitor, notes, error);
    if (!job->image_path) {
        sl_fail(error, SL_ERROR_USAGE, _("numbered files need a name for the image"));
        return NULL;
    }
    g_autoptr(SlNumberedFiles) older =
        sl_format_for_output(job->image_path, &(const SlFormat *){NULL}, error)
            ? sl_numbered_files_survey(job, error)
            : NULL;
    if (!older)
        return NULL;
    SlExport numbered = *job;
    numbered.before_commit = sl_numbered_files_take_over;
    numbered.commit_data = older;
    GPtrArray *findings = export_once(engine, &numbered, monitor, notes, error);
    if (findings)
        sl_numbered_files_forget_replaced(older);
    return findings;
}

GPtrArray *sl_engine_export(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                            GPtrArray *notes, GError **error)
{
    g_autoptr(GPtrArray) own_notes = g_ptr_array_new_with_free_func(g_free);
    notes = notes ? notes : own_notes;
    bool had_gpu = engine->device->is_cuda;
    GError *failure = NULL;
    GPtrArray *findings = try_export(engine, job, monitor, notes, &failure);
    /* A step starts again by itself when the GPU is lost, but a slab on its way out cannot. */
    if (had_gpu && g_error_matches(failure, SL_ERROR, SL_ERROR_DEVICE) &&
        (!engine->device->is_cuda || sl_engine_abandon_gpu(engine))) {
        g_clear_error(&failure);
        findings = try_export(engine, job, monitor, notes, &failure);
    }
    if (failure)
        g_propagate_error(error, failure);
    return findings;
}
