#include "ui/gtk/dialogs/figure-texture.h"

#include "ui/gtk/widgets/picture.h"

static void free_job(void *data)
{
    SlExport *job = data;
    sl_source_unref(job->input);
    sl_recipe_unref(job->recipe);
    g_free(job);
}

static void render(SlEngine *engine, const SlMonitor *monitor, GTask *task)
{
    SlExport job = *(const SlExport *)g_task_get_task_data(task);
    cairo_surface_t *surface = NULL;
    GError *error = NULL;
    job.surface = &surface;
    g_autoptr(GPtrArray) findings = sl_engine_export(engine, &job, monitor, NULL, &error);
    if (findings)
        g_task_return_pointer(task, sl_texture_from_surface(surface), g_object_unref);
    else
        g_task_return_error(task, error);
    g_clear_pointer(&surface, cairo_surface_destroy);
}

void sl_figure_render(SlDocument *document, SlFigure figure, GTask *task)
{
    SlRequest request = sl_scheduler_get_request(document->scheduler);
    sl_request_ref(&request);
    SlExport job = {.input = request.input,
                    .recipe = request.recipe,
                    .view = sl_scheduler_get_exported_view(document->scheduler),
                    .figure = figure};
    g_task_set_task_data(task, g_memdup2(&job, sizeof job), free_job);
    sl_scheduler_run(document->scheduler, task, render);
}

/* The task's source is the clipboard, since a document must not be let go on its own worker. */
static void on_rendered(GObject *clipboard, GAsyncResult *result, void *data)
{
    g_autofree GWeakRef *reference = data;
    g_autoptr(SlDocument) document = g_weak_ref_get(reference);
    g_weak_ref_clear(reference);
    g_autoptr(GError) error = NULL;
    g_autoptr(GdkTexture) texture = g_task_propagate_pointer(G_TASK(result), &error);
    if (texture)
        gdk_clipboard_set_texture(GDK_CLIPBOARD(clipboard), texture);
    if (document && texture)
        sl_notifier_tell(document->notifier, _("Copied the picture"));
    else if (document && !g_error_matches(error, SL_ERROR, SL_ERROR_CANCELLED))
        sl_notifier_report(document->notifier, _("Could Not Copy the Picture"), error->message);
}

void sl_figure_copy(GtkWidget *widget, SlDocument *document, SlFigure figure)
{
    GWeakRef *reference = g_new(GWeakRef, 1);
    g_weak_ref_init(reference, document);
    g_autoptr(GTask) task =
        g_task_new(gtk_widget_get_clipboard(widget), NULL, on_rendered, reference);
    sl_figure_render(document, figure, task);
}
