#include "core/export/export.h"

#include "core/export/export-files.h"
#include "core/export/export-sweep.h"

static GPtrArray *try_export(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                             GPtrArray *notes, GError **error)
{
    if (job->numbering != SL_NUMBER_NONE && !job->image_path) {
        sl_fail(error, SL_ERROR_USAGE, _("numbered files need a name for the image"));
        return NULL;
    }
    if (job->sweep.count > 0)
        return sl_export_sweep(engine, job, monitor, notes, error);
    return sl_export_files(engine, job, monitor, notes, error);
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
