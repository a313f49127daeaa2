#include "ui/gtk/document/exporter.h"

#include "core/figure/plot-figure.h"
#include "core/io/common/output.h"
#include "core/io/text/csv.h"
#include "core/recipe/learning.h"
#include "ui/gtk/document/signals.h"

struct _SlExporter {
    GObject parent_instance;
    SlNotifier *notifier;
    SlModel *model;
    SlScheduler *scheduler;
    SlSaver *saver;
};

G_DEFINE_FINAL_TYPE(SlExporter, sl_exporter, G_TYPE_OBJECT)

static void on_export_ended(SlExporter *self, const SlExportEnd *end)
{
    if (g_error_matches(end->error, SL_ERROR, SL_ERROR_CANCELLED))
        sl_notifier_tell(self->notifier, _("Export cancelled"));
    else if (end->error)
        sl_notifier_report(self->notifier, _("Could Not Export"), end->error->message);
    else
        sl_saver_tell_saved(self->saver, end->path);
    for (guint i = 0; i < end->notes->len; i++)
        sl_notifier_tell(self->notifier, end->notes->pdata[i]);
}

void sl_exporter_export(SlExporter *self, SlExport job)
{
    job.input = sl_model_get_input(self->model);
    g_return_if_fail(job.input);
    job.recipe = sl_model_get_recipe(self->model);
    job.view = sl_scheduler_get_exported_view(self->scheduler);
    sl_scheduler_export(self->scheduler, &job);
}

void sl_exporter_export_image(SlExporter *self, const char *path)
{
    sl_exporter_export(self, (SlExport){.image_path = path});
}

void sl_exporter_export_table(SlExporter *self, const char *path)
{
    sl_exporter_export(self, (SlExport){.table_path = path});
}

void sl_exporter_export_profile(SlExporter *self, const char *path)
{
    const SlTable *profile = sl_scheduler_get_panel_data(self->scheduler)->profile;
    if (!profile)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(SlOutput) output =
        sl_saver_may_write(self->saver, path, &error) ? sl_output_new(path, &error) : NULL;
    if (output && sl_csv_write_table(output, profile, &error) && sl_output_commit(output, &error))
        sl_saver_tell_saved(self->saver, path);
    else
        sl_notifier_report(self->notifier, _("Could Not Export"), error->message);
}

void sl_exporter_export_plot(SlExporter *self, const SlTablePlot *plot, const char *path)
{
    if (!plot->table)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(SlOutput) output =
        sl_saver_may_write(self->saver, path, &error) ? sl_output_new(path, &error) : NULL;
    if (output && sl_plot_write(plot, output, &error) && sl_output_commit(output, &error))
        sl_saver_tell_saved(self->saver, path);
    else
        sl_notifier_report(self->notifier, _("Could Not Export"), error->message);
}

void sl_exporter_export_measurements(SlExporter *self, const char *path)
{
    const SlMeasurements *all = &sl_scheduler_get_panel_data(self->scheduler)->measurements;
    g_autofree char *text = all->rows ? sl_measurements_format_csv(all) : NULL;
    g_autoptr(GError) error = NULL;
    if (text && sl_saver_may_write(self->saver, path, &error) && sl_save_text(path, text, &error))
        sl_saver_tell_saved(self->saver, path);
    else if (error)
        sl_notifier_report(self->notifier, _("Could Not Export"), error->message);
}

typedef struct {
    GWeakRef exporter;
    char *path;
} Saving;

static void on_learned(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    g_autofree Saving *saving = data;
    g_autofree char *path = saving->path;
    g_autoptr(SlExporter) self = g_weak_ref_get(&saving->exporter);
    g_autoptr(SlRecipe) learned = g_task_propagate_pointer(G_TASK(result), NULL);
    g_weak_ref_clear(&saving->exporter);
    if (self && learned)
        sl_saver_save_recipe(self->saver, learned, path);
    else if (self)
        sl_notifier_tell(self->notifier, _("Export cancelled"));
}

void sl_exporter_save_recipe(SlExporter *self, const char *path)
{
    const SlRecipe *recipe = sl_model_get_recipe(self->model);
    if (!sl_model_get_input(self->model) || !sl_recipe_find_tied_step(recipe)) {
        sl_saver_save_recipe(self->saver, recipe, path);
        return;
    }
    Saving *saving = g_new(Saving, 1);
    saving->path = g_strdup(path);
    g_weak_ref_init(&saving->exporter, self);
    sl_scheduler_learn(self->scheduler, on_learned, saving);
}

static void sl_exporter_finalize(GObject *object)
{
    SlExporter *self = SL_EXPORTER(object);
    g_object_unref(self->saver);
    g_object_unref(self->scheduler);
    g_object_unref(self->model);
    g_object_unref(self->notifier);
    G_OBJECT_CLASS(sl_exporter_parent_class)->finalize(object);
}

static void sl_exporter_class_init(SlExporterClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_exporter_finalize;
}

static void sl_exporter_init(G_GNUC_UNUSED SlExporter *self)
{
}

SlExporter *sl_exporter_new(SlNotifier *notifier, SlModel *model, SlScheduler *scheduler,
                            SlSaver *saver)
{
    SlExporter *self = g_object_new(SL_TYPE_EXPORTER, NULL);
    self->notifier = g_object_ref(notifier);
    self->model = g_object_ref(model);
    self->scheduler = g_object_ref(scheduler);
    self->saver = g_object_ref(saver);
    sl_signal_listen(self, scheduler, "export-ended", G_CALLBACK(on_export_ended));
    return self;
}
