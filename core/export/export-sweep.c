#include "core/export/export-sweep.h"

#include "core/export/export-files.h"
#include "core/export/export-pictures.h"
#include "core/export/export-values.h"
#include "core/io/text/csv.h"
#include "core/stream/slabs.h"

typedef struct {
    SlEngine *engine;
    const SlExport *job;
    SlMonitor monitor; /* the caller's, without progress: that is told value by value */
    GPtrArray *notes;
    GArray *values;
    SlOutputs *outputs;
    SlOutput *image, *table, *recipe;
    SlSheet *sheet;
    SlWriter *writer;
    SlShape shape; /* of the first value's result */
    GPtrArray *findings;
} Sweep;

static void clear_sweep(Sweep *self)
{
    g_clear_pointer(&self->sheet, sl_sheet_free);
    g_clear_pointer(&self->writer, sl_writer_free);
    sl_outputs_free(self->outputs);
    g_array_unref(self->values);
    g_ptr_array_unref(self->findings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, clear_sweep)

static SlStatus add_to_sheet(Sweep *self, SlExportRun *run, const char *caption)
{
    if (!self->sheet)
        self->sheet =
            sl_sheet_new(&self->job->figure, (int)self->values->len, self->image, self->notes);
    g_auto(SlPanel) panel = {0};
    SL_TRY(sl_export_load_panel(run, &panel));
    return sl_sheet_add(self->sheet, &run->evaluation, &panel, caption);
}

/* The results follow one another as the slices of a stack, or as time points if they are stacks. */
static SlStatus add_to_stack(Sweep *self, SlExportRun *run)
{
    SlImageInfo info = run->node->info;
    info.shape.z = run->slices.count;
    GError **error = &run->evaluation.error;
    if (!self->writer) {
        self->shape = info.shape;
        bool is_plane = info.shape.z == 1 && info.shape.t == 1;
        *(is_plane ? &info.shape.z : &info.shape.t) *= self->values->len;
        info.pixel_size.z = is_plane ? 0 : info.pixel_size.z;
        info.time_step = 0;
        info.kind = sl_kind_is_segmentation(info.kind) ? info.kind : SL_KIND_INTENSITY;
        info.has_flat_objects |= is_plane && info.kind == SL_KIND_LABELS;
        /* These may differ from value to value. */
        info.class_count = 0;
        info.disc_radius = 0;
        info.polar = (SlPolarOrigin){0};
        info.angles = NULL;
        info.beam = (SlBeam){0};
        info.flats = info.darks = NULL;
        g_autofree char *embedded_text = sl_export_embedded_recipe(self->job);
        SlEncoding encoding = sl_export_encoding(self->job, embedded_text);
        encoding.has_valid_region = true;
        self->writer = sl_writer_new(self->image, run->type, &info, encoding, error);
    } else if (!sl_shape_equal(info.shape, self->shape) || info.shape.t > 1) {
        sl_fail(error, SL_ERROR_DATA, _("%s: these results make no single stack; number the files"),
                self->job->image_path);
    }
    if (*error)
        return SL_FAILED;
    return sl_export_append(run, self->writer);
}

static SlStatus write_numbered(Sweep *self, SlExportRun *run, guint index)
{
    GError **error = &run->evaluation.error;
    SlOutput *output = sl_outputs_add_numbered(self->outputs, self->job->image_path, index,
                                               self->values->len - 1, error);
    SL_TRY(output ? sl_export_image(run, output) : SL_FAILED);
    return sl_output_close(output, error) ? SL_OK : SL_FAILED;
}

static bool take_image(Sweep *self, const SlExport *job, guint index, const char *caption,
                       GError **error)
{
    g_auto(SlExportRun) run = {
        .job = job, .monitor = &self->monitor, .notes = self->notes, .outputs = self->outputs};
    if (!sl_export_run_begin(&run, self->engine, error))
        return false;
    SlStatus status = job->numbering == SL_NUMBER_SWEEP ? write_numbered(self, &run, index)
                      : sl_export_is_picture(&run)      ? add_to_sheet(self, &run, caption)
                                                        : add_to_stack(self, &run);
    if (status == SL_OK)
        g_ptr_array_unref(sl_export_sum_findings(&run)); /* for their warnings */
    return sl_export_run_check(&run, status, error);
}

/* Over all the slices asked for, not just the one on the sheet. */
static bool take_numbers(Sweep *self, const SlExport *job, GError **error)
{
    SlExport bare = {
        .input = job->input, .recipe = job->recipe, .view = job->view, .slices = job->slices};
    GPtrArray *findings = sl_export_files(self->engine, &bare, &self->monitor, self->notes, error);
    if (findings)
        g_ptr_array_add(self->findings, findings);
    return findings != NULL;
}

static bool take_value(Sweep *self, guint index, GError **error)
{
    SlExport job = *self->job;
    double value = g_array_index(self->values, double, index);
    g_autoptr(SlRecipe) recipe = job.recipe = sl_sweep_recipe(&job.sweep, job.recipe, value, error);
    g_autofree char *caption = sl_sweep_caption(&job.sweep, value);
    job.sweep.count = 0;
    bool has_image = job.image_path || job.surface;
    if (recipe && ((has_image && !job.table_path) || take_numbers(self, &job, error)) &&
        (!has_image || take_image(self, &job, index, caption, error)))
        return true;
    if (error && (*error)->code != SL_ERROR_CANCELLED)
        g_prefix_error(error, "%s: ", caption);
    return false;
}

static bool check_job(const SlExport *job, GError **error)
{
    if (job->report_path)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("%s: a sweep has no report; its table has the values"), job->report_path);
    if (job->numbering != SL_NUMBER_NONE && job->numbering != SL_NUMBER_SWEEP)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("a sweep's files are numbered by its values alone"));
    const SlFormat *type = &sl_npy_format;
    if (job->image_path && job->numbering == SL_NUMBER_NONE)
        sl_format_for_output(job->image_path, &type, NULL);
    return type != &sl_png_format || job->dtype != SL_DTYPE_UINT16 ||
           sl_fail(error, SL_ERROR_USAGE, _("%s: a 16-bit PNG holds one result; number the files"),
                   job->image_path);
}

static bool finish_files(Sweep *self, const SlTable *table, GError **error)
{
    const SlExport *job = self->job;
    if (table && table->columns == 1)
        return sl_fail(error, SL_ERROR_DATA, _("none of the steps gives a number to tabulate"));
    g_autofree char *embedded_text = sl_export_embedded_recipe(job);
    g_autofree char *recipe = self->recipe ? sl_export_recipe_text(job) : NULL;
    return (!self->table || sl_csv_write_table(self->table, table, error)) &&
           (!recipe || sl_output_write_text(self->recipe, recipe, error)) &&
           (!self->writer || sl_writer_finish(self->writer, error)) &&
           (!self->sheet || sl_sheet_finish(self->sheet, embedded_text, job->surface, error)) &&
           sl_outputs_commit(self->outputs, NULL, error);
}

GPtrArray *sl_export_sweep(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                           GPtrArray *notes, GError **error)
{
    g_auto(Sweep) self = {
        .engine = engine,
        .job = job,
        .monitor = monitor ? *monitor : (SlMonitor){0},
        .notes = notes,
        .values = sl_sweep_values(&job->sweep),
        .outputs = sl_outputs_new(job),
        .findings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
    };
    self.monitor.progress = NULL;
    const char *image_path = job->numbering == SL_NUMBER_NONE ? job->image_path : NULL;
    if (!check_job(job, error) || !sl_outputs_add(self.outputs, image_path, &self.image, error) ||
        !sl_outputs_add(self.outputs, job->table_path, &self.table, error) ||
        !sl_outputs_add(self.outputs, job->recipe_path, &self.recipe, error))
        return NULL;
    for (guint i = 0; i < self.values->len; i++) {
        if (!take_value(&self, i, error))
            return NULL;
        sl_export_report(monitor, job->sweep.step, (i + 1.0) / self.values->len);
    }
    g_autoptr(GPtrArray) result = g_ptr_array_new_with_free_func((GDestroyNotify)sl_findings_unref);
    SlFindings *all = sl_findings_new();
    g_ptr_array_add(result, all);
    if (self.findings->len > 0) {
        all->results.table =
            sl_sweep_tabulate(&job->sweep, job->recipe, self.values, self.findings);
        if (!all->results.table) {
            sl_fail(error, SL_ERROR_MEMORY, _("not enough memory"));
            return NULL;
        }
    }
    return finish_files(&self, all->results.table, error) ? g_steal_pointer(&result) : NULL;
}
