/* What the window asks: about unsaved work, and about a picture that carries steps. */
#include "ui/gtk/dialogs/dialogs.h"
#include "ui/gtk/window/window-private.h"

static void save_and_close(GtkWidget *window, const char *path)
{
    if (sl_saver_save_workspace(SL_WINDOW(window)->document->saver, path))
        gtk_window_close(GTK_WINDOW(window));
}

static void on_closing_answered(GtkWindow *window, SlAnswer answer, G_GNUC_UNUSED void *data)
{
    SlDocument *document = SL_WINDOW(window)->document;
    g_autofree char *path = g_strdup(sl_saver_get_workspace_path(document->saver));
    g_autofree char *name = sl_suggest_file_name(document, &SL_WORKSPACE_EXTENSION[1]);
    if (answer == SL_ANSWER_DISCARD)
        gtk_window_destroy(window);
    else if (answer == SL_ANSWER_ACCEPT && path)
        save_and_close(GTK_WIDGET(window), path);
    else if (answer == SL_ANSWER_ACCEPT)
        sl_choose_file(GTK_WIDGET(window), SL_CHOOSE_NEW_FILE, _("Save the Workspace"), name,
                       save_and_close);
}

gboolean sl_window_ask_before_closing(GtkWindow *window)
{
    SlDocument *document = SL_WINDOW(window)->document;
    if (sl_saver_is_modified(document->saver))
        sl_ask(window, _("Save the Workspace?"),
               _("The steps and the view have changes that will be lost unless they are saved."),
               (const char *[]){_("_Cancel"), _("_Discard"), NULL, _("_Save")}, on_closing_answered,
               NULL, NULL);
    else if (sl_scheduler_get_activity(document->scheduler).exports > 0)
        sl_ask(window, _("Stop the Export?"),
               _("An export is under way. Closing now leaves no file."),
               (const char *[]){_("_Cancel"), _("_Stop and Close"), NULL, NULL},
               on_closing_answered, NULL, NULL);
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

/* The window that gets the work also takes over its copy. */
static void restore(SlWindow *self, SlRecovery **orphan, SlWorkspace *workspace)
{
    if (sl_model_get_input(self->document->model) || sl_opener_is_busy(self->document->opener)) {
        SlEngineOptions options = sl_scheduler_get_engine_options(self->document->scheduler);
        g_autoptr(SlDocument) document = sl_document_new(&options);
        self = sl_window_new(gtk_window_get_application(GTK_WINDOW(self)), document);
        gtk_window_present(GTK_WINDOW(self));
    }
    sl_recovery_free(self->recovery);
    self->recovery = g_steal_pointer(orphan);
    sl_recovery_watch(self->recovery, self->document);
    sl_opener_open_workspace(self->document->opener, workspace, true);
}

typedef struct {
    SlRecovery *orphan;
    SlWorkspace *workspace;
} Offer;

static void free_offer(void *data)
{
    Offer *offer = data;
    g_clear_pointer(&offer->orphan, sl_recovery_free);
    g_clear_pointer(&offer->workspace, sl_workspace_free);
    g_free(offer);
}

static void on_recovery_answered(GtkWindow *window, SlAnswer answer, void *data)
{
    Offer *offer = data;
    if (answer == SL_ANSWER_CANCEL)
        return;
    if (answer == SL_ANSWER_ACCEPT)
        restore(SL_WINDOW(window), &offer->orphan, g_steal_pointer(&offer->workspace));
    else
        sl_recovery_discard(offer->orphan);
    sl_window_offer_recovery(SL_WINDOW(window));
}

void sl_window_offer_recovery(SlWindow *self)
{
    SlRecovery *orphan = sl_recovery_find_orphan();
    if (!orphan)
        return;
    g_autoptr(GError) error = NULL;
    Offer *offer = g_new(Offer, 1);
    *offer = (Offer){orphan, sl_recovery_load(orphan, &error)};
    g_autofree char *name =
        error ? NULL : g_filename_display_basename(offer->workspace->input->name);
    g_autofree char *body =
        error ? g_strdup(error->message)
              : g_strdup_printf(_("Slicelens ended before your work on “%s” was saved."), name);
    sl_ask(GTK_WINDOW(self),
           error ? _("Unsaved Work Cannot Be Restored") : _("Restore Unsaved Work?"), body,
           (const char *[]){_("_Later"), _("_Discard"), NULL, error ? NULL : _("_Restore")},
           on_recovery_answered, offer, free_offer);
}

static void on_steps_answered(GtkWindow *window, SlAnswer answer, void *data)
{
    SlLocation *picture = data;
    if (answer == SL_ANSWER_ACCEPT)
        sl_opener_open_recipe(SL_WINDOW(window)->document->opener, picture->name);
    else if (answer == SL_ANSWER_OTHER)
        sl_opener_open_picture(SL_WINDOW(window)->document->opener, picture);
}

void sl_window_offer_steps(SlWindow *self, const SlFoundSteps *found)
{
    g_autofree char *name = g_filename_display_basename(found->picture->name);
    g_autofree char *input = found->made_from ? g_utf8_make_valid(found->made_from, -1) : NULL;
    g_autofree char *body =
        input ? g_strdup_printf(_("“%s” carries the steps that made it from “%s”."), name, input)
              : g_strdup_printf(_("“%s” carries the steps that made it."), name);
    sl_ask(GTK_WINDOW(self), _("Restore the Steps?"), body,
           (const char *[]){_("_Cancel"), NULL, _("_Open as Image"), _("_Restore Steps")},
           on_steps_answered, sl_location_ref(found->picture), (GDestroyNotify)sl_location_unref);
}
