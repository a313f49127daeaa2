/* The document's way out to files. */
#include "core/io/common/output.h"
#include "core/io/text/csv.h"
#include "core/recipe/reads.h"
#include "core/recipe/recipe-file.h"
#include "ui/gtk/document/document-private.h"

void sl_document_tell_saved(SlDocument *self, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *text = g_strdup_printf(_("Saved %s"), name);
    g_signal_emit_by_name(self, "notice", text);
}

bool sl_document_may_write(SlDocument *self, const char *path, GError **error)
{
    g_autoptr(SlFileSet) reads = sl_list_reads(self->input, self->recipe, NULL);
    return sl_check_not_read(reads, path, error);
}

void sl_document_save_recipe(SlDocument *self, const char *path)
{
    g_autoptr(GError) error = NULL;
    if (!sl_document_may_write(self, path, &error) || !sl_recipe_save(self->recipe, path, &error)) {
        g_signal_emit_by_name(self, "problem", _("Could Not Save the Recipe"), error->message);
        return;
    }
    sl_document_tell_saved(self, path);
    if (!self->workspace_path)
        sl_document_mark_saved(self, NULL);
}

void sl_document_on_exported(const char *path, const GPtrArray *notes, const GError *error,
                             void *data)
{
    SlDocument *self = data;
    if (g_error_matches(error, SL_ERROR, SL_ERROR_CANCELLED))
        g_signal_emit_by_name(self, "notice", _("Export cancelled"));
    else if (error)
        g_signal_emit_by_name(self, "problem", _("Could Not Export"), error->message);
    else
        sl_document_tell_saved(self, path);
    for (guint i = 0; i < notes->len; i++)
        g_signal_emit_by_name(self, "notice", notes->pdata[i]);
    self->activity.exports--;
    self->activity.fraction = 0;
    g_signal_emit_by_name(self, "activity-changed");
}

void sl_document_export(SlDocument *self, SlExport job)
{
    g_return_if_fail(self->input);
    job.input = self->input;
    job.recipe = self->recipe;
    job.view = self->view;
    sl_worker_export(self->worker, &job);
    self->activity.exports++;
    self->activity.fraction = 0;
    g_signal_emit_by_name(self, "activity-changed");
}

void sl_document_export_image(SlDocument *self, const char *path)
{
    sl_document_export(self, (SlExport){.image_path = path});
}

void sl_document_export_table(SlDocument *self, const char *path)
{
    sl_document_export(self, (SlExport){.table_path = path});
}

void sl_document_export_profile(SlDocument *self, const char *path)
{
    if (!self->panel_data->profile)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(SlOutput) output =
        sl_document_may_write(self, path, &error) ? sl_output_new(path, &error) : NULL;
    if (output && sl_csv_write_table(output, self->panel_data->profile, &error) &&
        sl_output_commit(output, &error))
        sl_document_tell_saved(self, path);
    else
        g_signal_emit_by_name(self, "problem", _("Could Not Export"), error->message);
}
