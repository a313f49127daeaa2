/* The rest of the program keeps to the oldest supported API; this file takes the newest. */
#undef GDK_VERSION_MAX_ALLOWED
#undef ADW_VERSION_MAX_ALLOWED

#include "ui/gtk/dialogs/dialogs.h"

#include "core/io/formats/formats.h"

#include <adwaita.h>
#include <string.h>

typedef struct {
    GWeakRef widget;
    SlChoice choice;
    char *extension;
    SlPathFunc chosen;
} Question;

/* Where the last file was chosen, so that the next dialog starts there. */
static GFile *last_folder;

static char *complete_path(const char *path, const char *extension)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *completed = g_strconcat(path, extension, NULL);
    /* The dialog has not asked about replacing the completed name. */
    bool completes = !strchr(name, '.') && !g_file_test(completed, G_FILE_TEST_EXISTS);
    return g_strdup(completes ? completed : path);
}

/* `file` is NULL if the question was dismissed. */
static void answer(Question *question, GFile *file)
{
    g_autoptr(GtkWidget) widget = g_weak_ref_get(&question->widget);
    if (widget && file && g_file_peek_path(file)) {
        g_autofree char *path = complete_path(g_file_peek_path(file), question->extension);
        g_clear_object(&last_folder);
        last_folder = g_file_get_parent(file);
        question->chosen(widget, path);
    }
}

/* Frees the question. `files` may be NULL. */
static void conclude(Question *question, GListModel *files)
{
    for (guint i = 0; files && i < g_list_model_get_n_items(files); i++) {
        g_autoptr(GFile) file = g_list_model_get_item(files, i);
        answer(question, file);
    }
    g_weak_ref_clear(&question->widget);
    g_free(question->extension);
    g_free(question);
}

static GtkFileFilter *add_filter(GListStore *filters, const char *name)
{
    g_autoptr(GtkFileFilter) filter = gtk_file_filter_new();
    gtk_file_filter_set_name(filter, name);
    g_list_store_append(filters, filter);
    return filter;
}

/* All files come first, since a format is known by its content. None for other choices. */
static GListModel *list_filters(SlChoice choice)
{
    GListStore *filters = g_list_store_new(GTK_TYPE_FILE_FILTER);
    if (choice != SL_CHOOSE_FILE && choice != SL_CHOOSE_FILES)
        return G_LIST_MODEL(filters);
    gtk_file_filter_add_pattern(add_filter(filters, _("All Files")), "*");
    GtkFileFilter *images = add_filter(filters, _("All Images and Scans"));
    for (const SlFormat *const *format = sl_formats; *format; format++) {
        if (!(*format)->open || (*format)->find_in_folder)
            continue;
        GtkFileFilter *own = add_filter(filters, (*format)->name);
        g_auto(GStrv) extensions = g_strsplit((*format)->extensions, " ", -1);
        for (char **extension = extensions; *extension; extension++) {
            gtk_file_filter_add_suffix(images, *extension);
            gtk_file_filter_add_suffix(own, *extension);
        }
    }
    return G_LIST_MODEL(filters);
}

#if GTK_CHECK_VERSION(4, 10, 0)

static void on_finished(GObject *object, GAsyncResult *result, void *data)
{
    static GFile *(*const finish[])(GtkFileDialog *, GAsyncResult *, GError **) = {
        [SL_CHOOSE_FILE] = gtk_file_dialog_open_finish,
        [SL_CHOOSE_FOLDER] = gtk_file_dialog_select_folder_finish,
        [SL_CHOOSE_NEW_FILE] = gtk_file_dialog_save_finish,
    };
    Question *question = data;
    g_autoptr(GFile) file = finish[question->choice](GTK_FILE_DIALOG(object), result, NULL);
    answer(question, file);
    conclude(question, NULL);
}

static void on_several_finished(GObject *object, GAsyncResult *result, void *question)
{
    g_autoptr(GListModel) files =
        gtk_file_dialog_open_multiple_finish(GTK_FILE_DIALOG(object), result, NULL);
    conclude(question, files);
}

static void ask(Question *question, GtkWindow *parent, const char *title, const char *name)
{
    g_autoptr(GtkFileDialog) dialog = gtk_file_dialog_new();
    gtk_file_dialog_set_title(dialog, title);
    gtk_file_dialog_set_initial_folder(dialog, last_folder);
    gtk_file_dialog_set_initial_name(dialog, name);
    g_autoptr(GListModel) filters = list_filters(question->choice);
    if (g_list_model_get_n_items(filters) > 0)
        gtk_file_dialog_set_filters(dialog, filters);
    if (question->choice == SL_CHOOSE_FILE)
        gtk_file_dialog_open(dialog, parent, NULL, on_finished, question);
    else if (question->choice == SL_CHOOSE_FILES)
        gtk_file_dialog_open_multiple(dialog, parent, NULL, on_several_finished, question);
    else if (question->choice == SL_CHOOSE_FOLDER)
        gtk_file_dialog_select_folder(dialog, parent, NULL, on_finished, question);
    else
        gtk_file_dialog_save(dialog, parent, NULL, on_finished, question);
}

#else

static void on_response(GtkFileChooser *dialog, int response, Question *question)
{
    g_autoptr(GListModel) files =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_files(dialog) : NULL;
    conclude(question, files);
    g_object_unref(dialog);
}

static void ask(Question *question, GtkWindow *parent, const char *title, const char *name)
{
    static const GtkFileChooserAction actions[] = {
        [SL_CHOOSE_FILE] = GTK_FILE_CHOOSER_ACTION_OPEN,
        [SL_CHOOSE_FILES] = GTK_FILE_CHOOSER_ACTION_OPEN,
        [SL_CHOOSE_FOLDER] = GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
        [SL_CHOOSE_NEW_FILE] = GTK_FILE_CHOOSER_ACTION_SAVE,
    };
    GtkFileChooserNative *dialog =
        gtk_file_chooser_native_new(title, parent, actions[question->choice], NULL, NULL);
    gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(dialog), last_folder, NULL);
    gtk_file_chooser_set_select_multiple(GTK_FILE_CHOOSER(dialog),
                                         question->choice == SL_CHOOSE_FILES);
    if (name)
        gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(dialog), name);
    g_autoptr(GListModel) filters = list_filters(question->choice);
    for (guint i = 0; i < g_list_model_get_n_items(filters); i++) {
        g_autoptr(GtkFileFilter) filter = g_list_model_get_item(filters, i);
        gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(dialog), filter);
    }
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), question);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), TRUE);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}

#endif

void sl_choose_file(GtkWidget *widget, SlChoice choice, const char *title,
                    const char *suggested_name, SlPathFunc chosen)
{
    Question *question = g_new0(Question, 1);
    g_weak_ref_init(&question->widget, widget);
    question->choice = choice;
    question->extension = g_strdup(suggested_name ? strrchr(suggested_name, '.') : NULL);
    question->chosen = chosen;
    if (!last_folder)
        last_folder = g_file_new_for_path(".");
    ask(question, GTK_WINDOW(gtk_widget_get_root(widget)), title, suggested_name);
}

#if ADW_CHECK_VERSION(1, 5, 0)
#define ALERT(function) adw_alert_dialog_##function
#else
#define ALERT(function) adw_message_dialog_##function
#endif

static void *new_alert(G_GNUC_UNUSED GtkWindow *parent, const char *heading, const char *body)
{
    g_autofree char *valid = g_utf8_make_valid(body, -1);
#if ADW_CHECK_VERSION(1, 5, 0)
    return adw_alert_dialog_new(heading, valid);
#else
    return adw_message_dialog_new(parent, heading, valid);
#endif
}

static void present_alert(void *alert, G_GNUC_UNUSED GtkWindow *parent)
{
#if ADW_CHECK_VERSION(1, 5, 0)
    adw_dialog_present(alert, GTK_WIDGET(parent));
#else
    gtk_window_present(alert);
#endif
}

void sl_show_alert(GtkWindow *parent, const char *heading, const char *body)
{
    void *alert = new_alert(parent, heading, body);
    ALERT(add_response)(alert, "close", _("_Close"));
    present_alert(alert, parent);
}

static const char *const answer_ids[] = {"close", "discard", "other", "accept"};

typedef struct {
    SlAnswerFunc answered;
    void *data;
} Listener;

static void on_answered(GObject *alert, const char *id, GtkWindow *parent)
{
    Listener *listener = g_object_get_data(alert, "listener");
    SlAnswerFunc answered = g_steal_pointer(&listener->answered); /* closing answers once more */
    /* The answer may close the parent, to which the alert points until its own end. */
    g_object_set_data_full(alert, "parent", g_object_ref(parent), g_object_unref);
    for (SlAnswer answer = 0; answered && answer <= SL_ANSWER_ACCEPT; answer++)
        if (g_str_equal(id, answer_ids[answer]))
            answered(parent, answer, listener->data);
}

void sl_ask(GtkWindow *parent, const char *heading, const char *body, const char *const labels[4],
            SlAnswerFunc answered, void *data, GDestroyNotify free_data)
{
    static const AdwResponseAppearance looks[] = {ADW_RESPONSE_DEFAULT, ADW_RESPONSE_DESTRUCTIVE,
                                                  ADW_RESPONSE_DEFAULT, ADW_RESPONSE_SUGGESTED};
    void *alert = new_alert(parent, heading, body);
    for (SlAnswer answer = 0; answer <= SL_ANSWER_ACCEPT; answer++) {
        if (!labels[answer])
            continue;
        ALERT(add_response)(alert, answer_ids[answer], labels[answer]);
        ALERT(set_response_appearance)(alert, answer_ids[answer], looks[answer]);
    }
    ALERT(set_default_response)
    (alert, answer_ids[labels[SL_ANSWER_ACCEPT] ? SL_ANSWER_ACCEPT : SL_ANSWER_CANCEL]);
    g_object_set_data_full(alert, "listener",
                           g_memdup2(&(Listener){answered, data}, sizeof(Listener)), g_free);
    g_object_set_data_full(alert, "data", data, free_data);
    g_signal_connect_object(alert, "response", G_CALLBACK(on_answered), parent, 0);
    present_alert(alert, parent);
}

void sl_show_about(GtkWindow *parent)
{
#if ADW_CHECK_VERSION(1, 5, 0)
    void (*show)(GtkWidget *, const char *, ...) = adw_show_about_dialog;
#else
    void (*show)(GtkWindow *, const char *, ...) = adw_show_about_window;
#endif
    show((void *)parent, "application-name", "Slicelens", "application-icon", SL_APP_ID, "version",
         SL_VERSION, "comments", _("Explore images and tomography scans with live sliders"),
         "license-type", GTK_LICENSE_MIT_X11, "copyright",
         _("Photographs (CC0), as distributed with scikit-image: camera by Lav Varshney, coffee by "
           "Rachel Michetti, bricks from CC0Textures."),
         NULL);
}
