#include "ui/gtk/dialogs/dataset-picker.h"
#include "ui/gtk/dialogs/dialogs.h"
#include "ui/gtk/dialogs/gallery.h"
#include "ui/gtk/widgets/view-actions.h"
#include "ui/gtk/window/paste.h"
#include "ui/gtk/window/recent.h"
#include "ui/gtk/window/window-private.h"

#include <string.h>

#define PRESENTING_SCALE 1.4 /* as in the style sheet */
#define TOAST_SECONDS 3
#define TOAST_LINE_CHARACTERS 60
#define CHARACTERS_READ_PER_SECOND 15

G_DEFINE_FINAL_TYPE(SlWindow, sl_window, ADW_TYPE_APPLICATION_WINDOW)

/* A toast's own title is markup on one line; a notice is neither. */
static AdwToast *new_toast(const char *text)
{
    gboolean wraps = strlen(text) > TOAST_LINE_CHARACTERS;
    int width = wraps ? TOAST_LINE_CHARACTERS : -1;
    GtkLabel *label = g_object_new(GTK_TYPE_LABEL, "wrap", wraps, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                   "width-chars", width, "max-width-chars", width, NULL);
    sl_label_show(label, text);
    guint seconds = TOAST_SECONDS + (guint)strlen(text) / CHARACTERS_READ_PER_SECOND;
    return g_object_new(ADW_TYPE_TOAST, "custom-title", label, "timeout", seconds, NULL);
}

static void on_notice(SlWindow *self, const char *text)
{
    adw_toast_overlay_add_toast(self->toasts, new_toast(text));
}

/* Its button must never undo anything that the user has done since. */
static void withdraw_undo_toast(SlWindow *self)
{
    g_autoptr(AdwToast) toast = g_steal_pointer(&self->undo_toast);
    if (toast)
        adw_toast_dismiss(toast);
}

static void on_undo_toast_dismissed(SlWindow *self, AdwToast *toast)
{
    if (toast == self->undo_toast)
        g_clear_object(&self->undo_toast);
}

static void show_undo_toast(SlWindow *self, const char *text, const char *label, const char *action)
{
    withdraw_undo_toast(self);
    AdwToast *toast = new_toast(text);
    adw_toast_set_priority(toast, ADW_TOAST_PRIORITY_HIGH);
    adw_toast_set_button_label(toast, label);
    adw_toast_set_action_name(toast, action);
    g_signal_connect_object(toast, "dismissed", G_CALLBACK(on_undo_toast_dismissed), self,
                            G_CONNECT_SWAPPED);
    self->undo_toast = g_object_ref(toast);
    adw_toast_overlay_add_toast(self->toasts, toast);
}

static void on_steps_proposed(SlWindow *self, const char *text)
{
    show_undo_toast(self, text, _("_Undo"), "win.remove-all-steps");
}

static void on_step_replaced(SlWindow *self, const char *text)
{
    show_undo_toast(self, text, _("_Keep Both"), "win.keep-both");
}

static void on_undoable_notice(SlWindow *self, const char *text)
{
    show_undo_toast(self, text, _("_Undo"), "win.undo");
}

static void on_steps_offered(SlWindow *self, const SlFoundSteps *found)
{
    g_autofree char *name = g_filename_display_basename(found->picture->name);
    g_autofree char *text = g_strdup_printf(_("“%s” carries the steps that made it"), name);
    show_undo_toast(self, text, _("_Restore Steps"), "win.restore-steps");
}

static void on_datasets_offered(SlWindow *self, const SlDatasetList *list)
{
    g_autofree char *name = g_filename_display_basename(list->path);
    g_autofree char *text = g_strdup_printf(_("“%s” holds %u images"), name, list->datasets->len);
    show_undo_toast(self, text, _("_Choose…"), "win.open-dataset");
}

static void on_datasets_found(SlWindow *self, SlDatasetList *list)
{
    sl_dataset_picker_present(GTK_WINDOW(self), self->document, list);
}

static void on_file_used(G_GNUC_UNUSED SlWindow *self, const char *path)
{
    sl_recent_add(path);
}

static void on_open_menu_shown(SlWindow *self)
{
    sl_recent_fill_menu(self->recent_menu);
}

/* A workspace's name, or else the input's, marked while there is unsaved work. */
static void update_title(SlWindow *self)
{
    SlSource *input = sl_model_get_input(self->document->model);
    if (!input)
        return;
    const char *workspace = sl_saver_get_workspace_path(self->document->saver);
    g_autofree char *name =
        workspace ? g_filename_display_basename(workspace) : sl_source_title(input);
    g_autofree char *title =
        g_strconcat(sl_saver_is_modified(self->document->saver) ? "• " : "", name, NULL);
    const SlDatasetList *list = sl_opener_get_datasets(self->document->opener);
    g_autofree char *path = g_strjoin(" ", input->name, list ? list->chosen : NULL, NULL);
    g_autofree char *location = g_filename_display_name(path);
    g_autofree char *pictures = sl_pictures_folder();
    bool says_more = !g_str_equal(name, location) && !g_str_has_prefix(path, pictures);
    if (g_strcmp0(name, gtk_window_get_title(GTK_WINDOW(self))) != 0)
        gtk_window_set_title(GTK_WINDOW(self), name);
    adw_window_title_set_title(self->title, title);
    adw_window_title_set_subtitle(self->title, says_more ? location : "");
}

void sl_window_show_gallery(SlWindow *self, bool is_shown)
{
    bool has_input = sl_model_get_input(self->document->model) != NULL;
    bool shows_work = has_input && !is_shown;
    gtk_stack_set_visible_child_name(self->pages, shows_work ? "work" : "gallery");
    gtk_widget_set_visible(self->back_button, has_input && is_shown);
    gtk_widget_set_visible(self->export_button, shows_work);
    gtk_widget_set_visible(self->history_buttons, shows_work);
    if (shows_work)
        gtk_widget_grab_focus(GTK_WIDGET(sl_viewer_get_canvas(self->viewer)));
}

bool sl_window_is_presenting(SlWindow *self)
{
    return gtk_widget_has_css_class(GTK_WIDGET(self), "presenting");
}

void sl_window_set_presenting(SlWindow *self, bool is_presenting)
{
    if (is_presenting == sl_window_is_presenting(self))
        return;
    double width = gtk_paned_get_position(self->columns);
    gtk_paned_set_position(self->columns, (int)round(is_presenting ? width * PRESENTING_SCALE
                                                                   : width / PRESENTING_SCALE));
    sl_widget_set_css_class(self, "presenting", is_presenting);
    gtk_widget_set_visible(self->header, !is_presenting);
    gtk_widget_set_visible(GTK_WIDGET(self->status_bar), !is_presenting);
    if (is_presenting) {
        gtk_window_fullscreen(GTK_WINDOW(self));
        on_notice(self, _("Press F11 to leave full screen"));
    } else {
        gtk_window_unfullscreen(GTK_WINDOW(self));
    }
}

/* The desktop can end it too. */
static void on_fullscreened(SlWindow *self)
{
    if (!gtk_window_is_fullscreen(GTK_WINDOW(self)))
        sl_window_set_presenting(self, false);
}

static void on_input_changed(SlWindow *self)
{
    withdraw_undo_toast(self);
    sl_window_show_gallery(self, false);
    sl_viewer_advise(self->viewer, NULL);
}

/* This comes once the steps have their cards. */
static void on_workspace_opened(SlWindow *self)
{
    if (self->demo) {
        sl_viewer_advise(self->viewer, _(self->demo->advice));
        sl_step_list_fold_all_but(self->steps, self->demo->step);
    }
    self->demo = NULL;
    SlModel *model = self->document->model;
    if (sl_toolbox_find_step(self->document->toolbox, SL_HAND_BRUSH) ==
        MAX(sl_model_get_view(model).content.step, 0))
        sl_toolbox_take(self->document->toolbox, SL_HAND_BRUSH);
}

static void on_sweep_closed(SlWindow *self)
{
    gtk_stack_set_visible_child(self->pictures, GTK_WIDGET(self->viewer));
    gtk_widget_grab_focus(GTK_WIDGET(sl_viewer_get_canvas(self->viewer)));
}

static gboolean on_drop(SlWindow *self, const GValue *value)
{
    return sl_open_file_list(self->document, value);
}

SlWindow *sl_window_new(GtkApplication *application, SlDocument *document)
{
    SlWindow *self = g_object_new(SL_TYPE_WINDOW, "application", application, NULL);
    self->document = sl_widget_follow(self, document, G_CALLBACK(sl_window_update_actions),
                                      "history-changed", "recipe-changed", "frame-changed", NULL);
    const struct {
        const char *signal;
        GCallback handler;
    } handlers[] = {
        {"input-changed", G_CALLBACK(on_input_changed)},
        {"workspace-opened", G_CALLBACK(on_workspace_opened)},
        {"history-changed", G_CALLBACK(update_title)},
        {"saved-changed", G_CALLBACK(update_title)},
        {"recipe-changed", G_CALLBACK(withdraw_undo_toast)},
        {"notice", G_CALLBACK(on_notice)},
        {"undoable-notice", G_CALLBACK(on_undoable_notice)},
        {"steps-proposed", G_CALLBACK(on_steps_proposed)},
        {"step-replaced", G_CALLBACK(on_step_replaced)},
        {"datasets-found", G_CALLBACK(on_datasets_found)},
        {"datasets-offered", G_CALLBACK(on_datasets_offered)},
        {"steps-found", G_CALLBACK(sl_window_offer_steps)},
        {"steps-offered", G_CALLBACK(on_steps_offered)},
        {"file-used", G_CALLBACK(on_file_used)},
        {"problem", G_CALLBACK(sl_show_alert)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(handlers); i++)
        sl_widget_follow(self, document, handlers[i].handler, handlers[i].signal, NULL);
    sl_view_actions_install(GTK_WIDGET(self), document);
    sl_step_list_set_document(self->steps, document);
    sl_viewer_set_document(self->viewer, document);
    sl_sweep_sheet_set_document(self->sweep_sheet, document);
    sl_axis_bar_set_document(self->axis_bar, document);
    sl_display_bar_set_document(self->display_bar, document);
    sl_status_bar_set_document(self->status_bar, document);
    self->recovery = sl_recovery_new();
    sl_recovery_watch(self->recovery, document);
    sl_window_watch_input(self);
    sl_window_update_actions(self);
    return self;
}

/* Restored work that never got its input stays for another try. */
static void sl_window_dispose(GObject *object)
{
    SlWindow *self = SL_WINDOW(object);
    if (self->recovery && sl_model_get_input(self->document->model))
        sl_recovery_discard(self->recovery);
    g_clear_pointer(&self->recovery, sl_recovery_free);
    g_clear_object(&self->undo_toast);
    G_OBJECT_CLASS(sl_window_parent_class)->dispose(object);
    sl_widgets_dispose_strays(self->document);
}

static void sl_window_class_init(SlWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sl_window_dispose;
    g_type_ensure(SL_TYPE_AXIS_BAR);
    g_type_ensure(SL_TYPE_DISPLAY_BAR);
    g_type_ensure(SL_TYPE_GALLERY);
    g_type_ensure(SL_TYPE_STATUS_BAR);
    g_type_ensure(SL_TYPE_STEP_LIST);
    g_type_ensure(SL_TYPE_SWEEP_SHEET);
    g_type_ensure(SL_TYPE_VIEWER);
    sl_window_install_actions(widget_class);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/window.ui");
    gtk_widget_class_bind_template_child(widget_class, SlWindow, title);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, header);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, columns);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, toasts);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, pictures);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, sample_menu);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, recent_menu);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, values_menu);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, open_button);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, export_button);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, history_buttons);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, back_button);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, steps);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, viewer);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, sweep_sheet);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, axis_bar);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, display_bar);
    gtk_widget_class_bind_template_child(widget_class, SlWindow, status_bar);
    gtk_widget_class_bind_template_callback(widget_class, on_sweep_closed);
    gtk_widget_class_bind_template_callback(widget_class, sl_window_ask_before_closing);
}

static void offer_styles(SlWindow *self)
{
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    g_autoptr(GPropertyAction) scheme =
        g_property_action_new("scheme", adw_style_manager_get_default(), "color-scheme");
    g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(scheme));
    gtk_widget_insert_action_group(GTK_WIDGET(self), "style", G_ACTION_GROUP(actions));
}

static void sl_window_init(SlWindow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    sl_window_list_value_formats(self->values_menu);
    offer_styles(self);
    g_signal_connect(self, "notify::fullscreened", G_CALLBACK(on_fullscreened), NULL);
    for (int i = 0; i < sl_sample_count(); i++)
        sl_menu_add(self->sample_menu, _(sl_sample_get(i)->title), "win.open-named",
                    g_variant_new_printf(SL_SAMPLE_PREFIX "%s", sl_sample_get(i)->name));
    g_signal_connect_object(adw_split_button_get_popover(self->open_button), "show",
                            G_CALLBACK(on_open_menu_shown), self, G_CONNECT_SWAPPED);
    /* libadwaita 1.2 leaves the halves of a split button without names. */
    for (GtkWidget *half = gtk_widget_get_first_child(GTK_WIDGET(self->open_button)); half;
         half = gtk_widget_get_next_sibling(half))
        sl_widget_set_accessible_name(
            half, GTK_IS_BUTTON(half) ? _("Open a file") : _("Recent Files, Folders and Samples"));
    GtkDropTarget *target = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
    g_signal_connect_swapped(target, "drop", G_CALLBACK(on_drop), self);
    gtk_widget_add_controller(GTK_WIDGET(self->pages), GTK_EVENT_CONTROLLER(target));
}
