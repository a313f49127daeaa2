#include "core/export/export-files.h"

#include "core/export/estimate.h"
#include "core/export/export-pictures.h"
#include "core/export/export-values.h"
#include "core/export/export-walk.h"
#include "core/figure/plot-figure.h"
#include "core/io/text/csv.h"
#include "core/stream/report.h"
#include "core/view/measurements.h"

enum {
    IMAGE,
    TABLE,
    PLOT,
    MEASUREMENTS,
    REPORT,
    RECIPE,
    OUTPUT_COUNT
};

SlStatus sl_export_image(SlExportRun *run, SlOutput *output)
{
    return (sl_export_is_picture(run) ? sl_export_picture : sl_export_values)(run, output);
}

/* Runs a step once more, or for the first time, for its findings alone. */
static SlStatus recount(SlExportRun *run, int step, SlSpan slices)
{
    sl_accumulator_restart(run->accumulator, step);
    return sl_export_walk(run, step, slices, (SlSliceSink){0}, NULL);
}

static SlStatus complete_findings(SlExportRun *run)
{
    const SlExport *job = run->job;
    bool wants_table = job->table_path || job->plot_path;
    bool wants_all = wants_table || job->report_path || !(job->image_path || job->surface);
    bool lacks_slices = wants_table && sl_export_is_picture(run);
    for (int step = job->view.content.step; step >= 0; step--) {
        const SlNode *node = sl_plan_node(run->evaluation.plan, step);
        if (node->step != step)
            continue;
        SlSpan all = {0, node->info.shape.z}, seen;
        SlSpan wanted = all.count == run->node->info.shape.z ? run->slices : all;
        const SlTable *table = sl_accumulator_table(run->accumulator, step);
        if (!sl_accumulator_has(run->accumulator, step)) {
            if (wants_all)
                SL_TRY(recount(run, step, wanted));
        } else if (lacks_slices && table && table->scope == SL_SCOPE_SLICE) {
            SL_TRY(recount(run, step, wanted));
        } else if (sl_accumulator_overlaps(run->accumulator, step, &seen)) {
            SL_TRY(recount(run, step, seen));
        }
        /* Only the last table is written. */
        lacks_slices &= !sl_accumulator_table(run->accumulator, step);
    }
    return SL_OK;
}

static SlStatus write_measurements(SlExportRun *run, SlOutput *output)
{
    g_auto(SlPanel) panel = {0};
    g_auto(SlMeasurements) measurements = {0};
    SlView view = run->job->view;
    view.volume.mode = SL_MODE_SLICE; /* marks lie on slices */
    SL_TRY(sl_panel_load(&panel, &run->evaluation, run->node, view));
    SL_TRY(sl_scene_load_valid(&panel.scene));
    SL_TRY(sl_scene_measure(&panel.scene, run->job->recipe, &measurements));
    g_autofree char *text = sl_measurements_format_csv(&measurements);
    GError **error = &run->evaluation.error;
    if (measurements.rows->len == 0)
        sl_fail(error, SL_ERROR_DATA, _("%s: no ruler, angle or region lies on the last image"),
                run->job->measurements_path);
    return !*error && sl_output_write_text(output, text, error) ? SL_OK : SL_FAILED;
}

static SlStatus compute(SlExportRun *run, SlOutput *const *files)
{
    SlOutput *image = files[IMAGE];
    if (files[MEASUREMENTS])
        SL_TRY(write_measurements(run, files[MEASUREMENTS]));
    if (run->job->numbering != SL_NUMBER_NONE)
        SL_TRY((sl_export_is_picture(run) ? sl_export_numbered_pictures
                                          : sl_export_numbered_values)(run));
    else if (image || run->job->surface)
        SL_TRY(sl_export_image(run, image));
    else
        SL_TRY(sl_export_append(run, NULL));
    return complete_findings(run);
}

static bool write_plot(const SlExport *job, SlOutput *output, const SlTable *table, GError **error)
{
    if (!table)
        return sl_fail(error, SL_ERROR_DATA, _("%s: none of the steps makes a table"),
                       job->plot_path);
    g_auto(SlTablePlot) plot = {0};
    return sl_plot_choose(&plot, (SlTable *)table, job->plot_columns, error) &&
           sl_plot_write(&plot, output, error);
}

static bool write_texts(const SlExport *job, SlOutput *const *files, const GPtrArray *findings,
                        GError **error)
{
    const SlTable *table = sl_export_last_table(findings);
    if (job->table_path && !job->table_is_optional && !table)
        return sl_fail(error, SL_ERROR_DATA, _("%s: none of the steps makes a table"),
                       job->table_path);
    if (files[TABLE] && !sl_csv_write_table(files[TABLE], table, error))
        return false;
    if (files[PLOT] && !write_plot(job, files[PLOT], table, error))
        return false;
    for (int i = REPORT; i < OUTPUT_COUNT; i++) {
        if (!files[i])
            continue;
        g_autofree char *text =
            i == REPORT ? sl_report_format(job->recipe, findings) : sl_export_recipe_text(job);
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
        (run->type != &sl_tiff_format || job->numbering != SL_NUMBER_SLICES ||
         run->node->info.shape.t > 1))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("%s: only a PNG, PDF or SVG is numbered by slice or time, or a TIFF of "
                         "one time point by slice"),
                       job->image_path);
    if (job->plot_path && !sl_plot_check_path(job->plot_path, error))
        return false;
    const char *paths[OUTPUT_COUNT] = {is_numbered ? NULL : job->image_path,
                                       job->table_path,
                                       job->plot_path,
                                       job->measurements_path,
                                       job->report_path,
                                       job->recipe_path};
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!sl_outputs_add(run->outputs, paths[i], &files[i], error))
            return false;
    return sl_export_check_memory(run, error) &&
           sl_check_disk(job->image_path, sl_export_estimate(run).output_bytes, error);
}

GPtrArray *sl_export_files(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                           GPtrArray *notes, GError **error)
{
    g_autoptr(SlOutputs) outputs = sl_outputs_new(job);
    g_auto(SlExportRun) run = {.job = job, .monitor = monitor, .notes = notes, .outputs = outputs};
    SlOutput *files[OUTPUT_COUNT] = {NULL};
    if (!sl_export_run_begin(&run, engine, error) || !open_outputs(&run, files, error) ||
        !sl_export_run_check(&run, compute(&run, files), error))
        return NULL;
    g_autoptr(GPtrArray) findings = sl_export_sum_findings(&run);
    if (files[TABLE] && !sl_export_last_table(findings))
        sl_outputs_drop(outputs, g_steal_pointer(&files[TABLE]));
    return write_texts(job, files, findings, error) && sl_outputs_commit(outputs, findings, error)
               ? g_steal_pointer(&findings)
               : NULL;
}
