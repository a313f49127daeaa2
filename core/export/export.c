#include "core/export/export-run.h"
#include "core/io/text/text.h"
#include "core/recipe/recipe-file.h"

enum {
    IMAGE,
    TABLE,
    REPORT,
    RECIPE,
    OUTPUT_COUNT
};

bool sl_export_run_begin(SlExportRun *run, SlEngine *engine, GError **error)
{
    const SlExport *job = run->job;
    sl_evaluation_begin(&run->evaluation, engine, job->input, job->recipe, run->monitor);
    const SlPlan *plan = run->evaluation.plan;
    run->tally = sl_tally_new(plan, job->view.content.step + 1);
    for (int step = 0; step <= job->view.content.step; step++) {
        const GError *fault = sl_plan_error(plan, step, NULL);
        if (fault) {
            g_propagate_error(error, g_error_copy(fault));
            return false;
        }
    }
    run->node = sl_plan_node(plan, job->view.content.step);
    SlShape shape = run->node->info.shape;
    run->slices = job->slices;
    if (run->slices.count == 0)
        run->slices.count = shape.z - run->slices.start;
    if (run->slices.count < 1 || sl_span_end(run->slices) > shape.z)
        return sl_fail(error, SL_ERROR_DATA, _("slices: the result has only slices 0:%lld"),
                       (long long)shape.z);
    run->type = job->surface ? SL_FILE_PNG : SL_FILE_NPY;
    return !job->image_path || sl_file_type_of(job->image_path, &run->type, error);
}

void sl_export_run_clear(SlExportRun *run)
{
    if (!run->tally)
        return;
    sl_tally_free(run->tally);
    sl_evaluation_end(&run->evaluation);
}

bool sl_export_run_check(SlExportRun *run, SlStatus status, GError **error)
{
    sl_evaluation_explain(&run->evaluation, run->node, status);
    if (status == SL_CANCELLED || sl_device_is_cancelled(run->evaluation.engine->cpu))
        return sl_fail(error, SL_ERROR_CANCELLED, _("stopped; nothing was written"));
    if (status != SL_OK)
        g_propagate_error(error, g_steal_pointer(&run->evaluation.error));
    return status == SL_OK;
}

void sl_export_report(const SlMonitor *monitor, int step, double fraction)
{
    if (monitor && monitor->progress)
        monitor->progress(monitor->data, step, fraction);
    if (monitor && monitor->pause)
        monitor->pause(monitor->data);
}

SlStatus sl_export_image(SlExportRun *run, SlOutput *output)
{
    return (sl_export_is_picture(run) ? sl_export_picture : sl_export_values)(run, output);
}

/* Runs a step once more, or for the first time, for its findings alone. */
static SlStatus recount(SlExportRun *run, int step, SlSpan slices)
{
    sl_tally_restart(run->tally, step);
    return sl_export_walk(run, step, slices, (SlSliceSink){0});
}

static SlStatus complete_findings(SlExportRun *run)
{
    const SlExport *job = run->job;
    bool wants_all = job->table_path || job->report_path || !(job->image_path || job->surface);
    bool lacks_slices = job->table_path && sl_export_is_picture(run);
    for (int step = job->view.content.step; step >= 0; step--) {
        const SlNode *node = sl_plan_node(run->evaluation.plan, step);
        if (node->step != step)
            continue;
        SlSpan all = {0, node->info.shape.z}, seen;
        SlSpan wanted = all.count == run->node->info.shape.z ? run->slices : all;
        if (!sl_tally_has(run->tally, step)) {
            if (wants_all)
                SL_TRY(recount(run, step, wanted));
        } else if (lacks_slices && sl_tally_has_slice_table(run->tally, step)) {
            SL_TRY(recount(run, step, wanted));
        } else if (sl_tally_overlaps(run->tally, step, &seen)) {
            SL_TRY(recount(run, step, seen));
        }
        g_autoptr(SlFindings) sum = sl_tally_sum(run->tally, step, (SlStepCost){0});
        lacks_slices &= !(sum && sum->table); /* only the last table is written */
    }
    return SL_OK;
}

static SlStatus compute(SlExportRun *run, SlOutput *image)
{
    if (run->job->numbering != SL_NUMBER_NONE)
        SL_TRY((sl_export_is_picture(run) ? sl_export_numbered_pictures
                                          : sl_export_numbered_values)(run));
    else if (image || run->job->surface)
        SL_TRY(sl_export_image(run, image));
    else
        SL_TRY(sl_export_append(run, NULL));
    return complete_findings(run);
}

static void free_findings(void *findings)
{
    if (findings)
        sl_findings_unref(findings);
}

GPtrArray *sl_export_sum_findings(const SlExportRun *run)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(free_findings);
    for (int step = 0; step <= run->job->view.content.step; step++) {
        SlFindings *sum = sl_tally_sum(run->tally, step, run->evaluation.costs[step]);
        g_ptr_array_add(all, sum);
        for (guint i = 0; sum && i < sum->notes->len; i++) {
            g_autofree char *note =
                g_strdup_printf("%s: %s", sl_recipe_step(run->job->recipe, step)->op->id,
                                (const char *)sum->notes->pdata[i]);
            sl_notes_add_once(run->notes, note);
        }
    }
    return all;
}

const SlTable *sl_export_last_table(const GPtrArray *findings)
{
    for (guint step = findings->len; step-- > 0;)
        if (findings->pdata[step] && ((const SlFindings *)findings->pdata[step])->table)
            return ((const SlFindings *)findings->pdata[step])->table;
    return NULL;
}

static bool write_texts(const SlExport *job, SlOutput *const *files, const GPtrArray *findings,
                        GError **error)
{
    const SlTable *table = sl_export_last_table(findings);
    if (job->table_path && !job->table_is_optional && !table)
        return sl_fail(error, SL_ERROR_DATA, _("%s: none of the steps makes a table"),
                       job->table_path);
    for (int i = TABLE; i < OUTPUT_COUNT; i++) {
        if (!files[i])
            continue;
        g_autofree char *text = i == TABLE    ? sl_table_to_csv(table)
                                : i == REPORT ? sl_report_format(job->recipe, findings)
                                              : sl_recipe_format(job->recipe, job->recipe_path);
        if (!sl_output_write_text(files[i], text, error))
            return false;
    }
    return true;
}

static bool open_outputs(SlExportRun *run, SlOutput **files, GError **error)
{
    const SlExport *job = run->job;
    bool is_numbered = job->numbering != SL_NUMBER_NONE;
    if (job->numbering == SL_NUMBER_SWEEP)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: there is no sweep to number the files by"),
                       job->image_path);
    if (is_numbered && !sl_export_is_picture(run) &&
        (run->type != SL_FILE_TIFF || job->numbering != SL_NUMBER_SLICES ||
         run->node->info.shape.t > 1))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("%s: only a PNG, PDF or SVG is numbered by slice or time, or a TIFF of "
                         "one time point by slice"),
                       job->image_path);
    const char *paths[OUTPUT_COUNT] = {is_numbered ? NULL : job->image_path, job->table_path,
                                       job->report_path, job->recipe_path};
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!sl_outputs_add(run->outputs, paths[i], &files[i], error))
            return false;
    return sl_export_check_memory(run, error) &&
           sl_check_disk(job->image_path, sl_export_estimate(run).output_bytes, error);
}

static GPtrArray *try_export(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                             GPtrArray *notes, GError **error)
{
    if (job->numbering != SL_NUMBER_NONE && !job->image_path) {
        sl_fail(error, SL_ERROR_USAGE, _("numbered files need a name for the image"));
        return NULL;
    }
    if (job->sweep.count > 0)
        return sl_export_sweep(engine, job, monitor, notes, error);
    g_autoptr(SlOutputs) outputs = sl_outputs_new(job->input, job->recipe);
    g_auto(SlExportRun) run = {.job = job, .monitor = monitor, .notes = notes, .outputs = outputs};
    SlOutput *files[OUTPUT_COUNT] = {NULL};
    if (!sl_export_run_begin(&run, engine, error) || !open_outputs(&run, files, error) ||
        !sl_export_run_check(&run, compute(&run, files[IMAGE]), error))
        return NULL;
    g_autoptr(GPtrArray) findings = sl_export_sum_findings(&run);
    if (files[TABLE] && !sl_export_last_table(findings))
        sl_outputs_drop(outputs, g_steal_pointer(&files[TABLE]));
    return write_texts(job, files, findings, error) && sl_outputs_commit(outputs, error)
               ? g_steal_pointer(&findings)
               : NULL;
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
