#include "core/engine/export-run.h"
#include "core/engine/recipe-file.h"
#include "core/io/text.h"

enum {
    IMAGE,
    TABLE,
    REPORT,
    RECIPE,
    OUTPUT_COUNT
};

bool sl_export_run_begin(SlExportRun *self, SlEngine *engine, GError **error)
{
    const SlExport *job = self->job;
    sl_evaluation_begin(&self->evaluation, engine, job->input, job->recipe, self->monitor);
    const SlPlan *plan = self->evaluation.plan;
    self->tally = sl_tally_new(plan, job->view.step + 1);
    for (int step = 0; step <= job->view.step; step++) {
        const GError *fault = sl_plan_error(plan, step, NULL);
        if (fault) {
            g_propagate_error(error, g_error_copy(fault));
            return false;
        }
    }
    self->node = sl_plan_node(plan, job->view.step);
    SlShape shape = self->node->info.shape;
    self->slices = job->slices;
    if (self->slices.count == 0)
        self->slices.count = shape.z - self->slices.start;
    if (self->slices.count < 1 || sl_span_end(self->slices) > shape.z)
        return sl_fail(error, SL_ERROR_DATA, _("slices: the result has only slices 0:%lld"),
                       (long long)shape.z);
    self->type = job->surface ? SL_FILE_PNG : SL_FILE_NPY;
    return !job->image_path || sl_file_type_of(job->image_path, &self->type, error);
}

void sl_export_run_clear(SlExportRun *self)
{
    if (!self->tally)
        return;
    sl_tally_free(self->tally);
    sl_evaluation_end(&self->evaluation);
}

bool sl_export_run_check(SlExportRun *self, SlStatus status, GError **error)
{
    sl_evaluation_explain(&self->evaluation, self->node, status);
    if (status == SL_CANCELLED || sl_device_is_cancelled(self->evaluation.engine->cpu))
        return sl_fail(error, SL_ERROR_CANCELLED, _("stopped; nothing was written"));
    if (status != SL_OK)
        g_propagate_error(error, g_steal_pointer(&self->evaluation.error));
    return status == SL_OK;
}

void sl_export_report(const SlMonitor *monitor, int step, double fraction)
{
    if (monitor && monitor->progress)
        monitor->progress(monitor->data, step, fraction);
    if (monitor && monitor->pause)
        monitor->pause(monitor->data);
}

SlStatus sl_export_image(SlExportRun *self, SlOutput *output)
{
    return (sl_export_is_picture(self) ? sl_export_picture : sl_export_values)(self, output);
}

/* Runs a step once more, or for the first time, for its findings alone. */
static SlStatus recount(SlExportRun *self, int step, SlSpan slices)
{
    sl_tally_restart(self->tally, step);
    return sl_export_walk(self, step, slices, (SlSliceSink){0});
}

static SlStatus complete_findings(SlExportRun *self)
{
    const SlExport *job = self->job;
    bool wants_all = job->table_path || job->report_path || !(job->image_path || job->surface);
    bool lacks_slices = job->table_path && sl_export_is_picture(self);
    for (int step = job->view.step; step >= 0; step--) {
        const SlNode *node = sl_plan_node(self->evaluation.plan, step);
        if (node->step != step)
            continue;
        SlSpan all = {0, node->info.shape.z}, seen;
        SlSpan wanted = all.count == self->node->info.shape.z ? self->slices : all;
        if (!sl_tally_has(self->tally, step)) {
            if (wants_all)
                SL_TRY(recount(self, step, wanted));
        } else if (lacks_slices && sl_tally_has_slice_table(self->tally, step)) {
            SL_TRY(recount(self, step, wanted));
        } else if (sl_tally_overlaps(self->tally, step, &seen)) {
            SL_TRY(recount(self, step, seen));
        }
        g_autoptr(SlFindings) sum = sl_tally_sum(self->tally, step, (SlStepCost){0});
        lacks_slices &= !(sum && sum->table); /* only the last table is written */
    }
    return SL_OK;
}

static SlStatus compute(SlExportRun *self, SlOutput *image)
{
    if (self->job->numbering != SL_NUMBER_NONE)
        SL_TRY((sl_export_is_picture(self) ? sl_export_numbered_pictures
                                           : sl_export_numbered_values)(self));
    else if (image || self->job->surface)
        SL_TRY(sl_export_image(self, image));
    else
        SL_TRY(sl_export_append(self, NULL));
    return complete_findings(self);
}

static void free_findings(void *findings)
{
    if (findings)
        sl_findings_unref(findings);
}

GPtrArray *sl_export_sum_findings(const SlExportRun *self)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(free_findings);
    for (int step = 0; step <= self->job->view.step; step++) {
        SlFindings *sum = sl_tally_sum(self->tally, step, self->evaluation.costs[step]);
        g_ptr_array_add(all, sum);
        for (guint i = 0; sum && i < sum->notes->len; i++) {
            g_autofree char *note =
                g_strdup_printf("%s: %s", sl_recipe_step(self->job->recipe, step)->op->id,
                                (const char *)sum->notes->pdata[i]);
            sl_notes_add_once(self->notes, note);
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

static bool open_outputs(SlExportRun *self, SlOutput **files, GError **error)
{
    const SlExport *job = self->job;
    bool is_numbered = job->numbering != SL_NUMBER_NONE;
    if (job->numbering == SL_NUMBER_SWEEP)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: there is no sweep to number the files by"),
                       job->image_path);
    if (is_numbered && !sl_export_is_picture(self) &&
        (self->type != SL_FILE_TIFF || job->numbering != SL_NUMBER_SLICES ||
         self->node->info.shape.t > 1))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("%s: only a PNG, PDF or SVG is numbered by slice or time, or a TIFF of "
                         "one time point by slice"),
                       job->image_path);
    const char *paths[OUTPUT_COUNT] = {is_numbered ? NULL : job->image_path, job->table_path,
                                       job->report_path, job->recipe_path};
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!sl_outputs_add(self->outputs, paths[i], &files[i], error))
            return false;
    return sl_export_check_memory(self, error) &&
           sl_check_disk(job->image_path, sl_export_estimate(self).output_bytes, error);
}

GPtrArray *sl_engine_export(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                            GPtrArray *notes, GError **error)
{
    g_autoptr(GPtrArray) own_notes = g_ptr_array_new_with_free_func(g_free);
    notes = notes ? notes : own_notes;
    if (job->numbering != SL_NUMBER_NONE && !job->image_path) {
        sl_fail(error, SL_ERROR_USAGE, _("numbered files need a name for the image"));
        return NULL;
    }
    if (job->sweep.count > 0)
        return sl_export_sweep(engine, job, monitor, notes, error);
    g_autoptr(SlOutputs) outputs = sl_outputs_new(job->input, job->recipe);
    g_auto(SlExportRun) self = {.job = job, .monitor = monitor, .notes = notes, .outputs = outputs};
    SlOutput *files[OUTPUT_COUNT] = {NULL};
    if (!sl_export_run_begin(&self, engine, error) || !open_outputs(&self, files, error) ||
        !sl_export_run_check(&self, compute(&self, files[IMAGE]), error))
        return NULL;
    g_autoptr(GPtrArray) findings = sl_export_sum_findings(&self);
    if (files[TABLE] && !sl_export_last_table(findings))
        sl_outputs_drop(outputs, g_steal_pointer(&files[TABLE]));
    return write_texts(job, files, findings, error) && sl_outputs_commit(outputs, error)
               ? g_steal_pointer(&findings)
               : NULL;
}
