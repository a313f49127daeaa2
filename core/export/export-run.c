#include "core/export/export-run.h"

#include "core/figure/sheet.h"
#include "core/recipe/embedded-recipe.h"
#include "core/recipe/recipe-file.h"

bool sl_export_run_begin(SlExportRun *run, SlEngine *engine, GError **error)
{
    const SlExport *job = run->job;
    const char *shown =
        sl_engine_want_columns(engine, job->table_path ? SL_ALL_COLUMNS : job->plot_columns);
    sl_evaluation_begin(&run->evaluation, engine, job->input, job->recipe, run->monitor);
    sl_engine_want_columns(engine, shown);
    const SlPlan *plan = run->evaluation.plan;
    run->accumulator = sl_accumulator_new(plan, job->view.content.step + 1);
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
    run->type = job->surface ? &sl_png_format : &sl_npy_format;
    return !job->image_path || sl_format_for_output(job->image_path, &run->type, error);
}

void sl_export_run_clear(SlExportRun *run)
{
    if (!run->accumulator)
        return;
    sl_accumulator_free(run->accumulator);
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

static void free_findings(void *findings)
{
    if (findings)
        sl_findings_unref(findings);
}

GPtrArray *sl_export_sum_findings(const SlExportRun *run)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(free_findings);
    for (int step = 0; step <= run->job->view.content.step; step++) {
        SlFindings *sum = sl_accumulator_sum(run->accumulator, step, run->evaluation.costs[step]);
        g_ptr_array_add(all, sum);
        for (guint i = 0; sum && i < sum->diagnostics.notes->len; i++) {
            g_autofree char *note =
                g_strdup_printf("%s: %s", sl_recipe_step(run->job->recipe, step)->op->id,
                                (const char *)sum->diagnostics.notes->pdata[i]);
            sl_notes_add_once(run->notes, note);
        }
    }
    return all;
}

bool sl_export_is_picture(const SlExportRun *run)
{
    return run->type == &sl_png_format || run->type == &sl_pdf_format ||
           run->type == &sl_svg_format;
}

static const SlRecipe *recipe_to_save(const SlExport *job)
{
    return job->learned ? job->learned : job->recipe;
}

char *sl_export_embedded_recipe(const SlExport *job)
{
    const SlStyle *style = &job->view.style;
    bool is_scaled =
        style->has_range && job->dtype != SL_DTYPE_AUTO && job->dtype != SL_DTYPE_FLOAT32;
    return sl_embedded_recipe_format(
        &(SlImageOrigin){recipe_to_save(job), job->view.content.step, job->input, job->image_path,
                         &job->sweep, is_scaled ? style->low : 0, is_scaled ? style->high : 0});
}

char *sl_export_recipe_text(const SlExport *job)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy_for(recipe_to_save(job), job->input);
    return sl_recipe_format(recipe, job->recipe_path);
}
