#include "ui/gtk/dialogs/batch-dialog.h"

#include "core/data/number.h"
#include "core/io/formats/formats.h"
#include "core/jobs/time-estimate.h"
#include "ui/gtk/dialogs/batch-job.h"
#include "ui/gtk/dialogs/dialogs.h"

#define POLL_MS 100

struct _SlBatchDialog {
    AdwWindow parent_instance;
    AdwWindowTitle *title;
    GtkStack *pages;
    GtkStringList *inputs;
    GtkWidget *choices, *list_buttons, *start, *stop;
    AdwActionRow *folder_row, *opening_row;
    GtkSwitch *opens_alike;
    AdwComboRow *format;
    GtkLabel *status;
    GtkProgressBar *bar;

    SlDocument *document;
    char *folder;
    GHashTable *positions; /* by input, counted from 1 */
    GHashTable *outcomes;  /* SlBatchOutcome by input */
    SlBatchJob *job;       /* NULL unless it runs */
    int64_t start_us;
    guint poll;
};

G_DEFINE_FINAL_TYPE(SlBatchDialog, sl_batch_dialog, ADW_TYPE_WINDOW)

static guint count_inputs(SlBatchDialog *self)
{
    return g_hash_table_size(self->positions);
}

static SlOpenOptions open_options(SlBatchDialog *self)
{
    return sl_model_get_input(self->document->model)
               ? sl_model_get_workspace(self->document->model).input->options
               : (SlOpenOptions){0};
}

/* The row shows only if the window's input was opened in a special way. */
static void show_open_options(SlBatchDialog *self)
{
    SlOpenOptions options = open_options(self);
    g_autofree char *size =
        options.pixel_size.x > 0
            ? g_strconcat(sl_number_format_digits(options.pixel_size.x, 6).text, " µm", NULL)
            : NULL;
    const char *parts[] = {options.dataset, options.axes, options.raw, size, options.kind};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i])
            g_string_append_printf(text, text->len > 0 ? " · %s" : "%s", parts[i]);
    g_autofree char *valid = g_utf8_make_valid(text->str, -1),
                    *markup = g_markup_escape_text(valid, -1);
    adw_action_row_set_subtitle(self->opening_row, markup);
    gtk_widget_set_visible(GTK_WIDGET(self->opening_row), text->len > 0);
}

static void update(SlBatchDialog *self)
{
    g_autoptr(GString) steps = g_string_new(NULL);
    for (int i = 0; i < sl_model_count_steps(self->document->model); i++)
        g_string_append_printf(steps, i > 0 ? " → %s" : "%s", sl_step_title(self->document, i));
    adw_window_title_set_subtitle(self->title, steps->str);
    show_open_options(self);
    gtk_stack_set_visible_child_name(self->pages, count_inputs(self) > 0 ? "list" : "empty");
    gtk_widget_set_sensitive(self->choices, !self->job);
    gtk_widget_set_sensitive(self->list_buttons, !self->job);
    gtk_widget_set_sensitive(self->start, count_inputs(self) > 0 && self->folder);
    gtk_widget_set_visible(self->start, !self->job);
    gtk_widget_set_visible(self->stop, self->job != NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->bar), self->job != NULL);
}

void sl_batch_dialog_add_input(GtkWidget *dialog, const char *path)
{
    SlBatchDialog *self = SL_BATCH_DIALOG(dialog);
    if (self->job || g_hash_table_contains(self->positions, path))
        return;
    g_hash_table_insert(self->positions, g_strdup(path), GUINT_TO_POINTER(count_inputs(self) + 1));
    gtk_string_list_append(self->inputs, path);
    update(self);
}

void sl_batch_dialog_set_folder(GtkWidget *dialog, const char *path)
{
    SlBatchDialog *self = SL_BATCH_DIALOG(dialog);
    g_free(self->folder);
    self->folder = g_strdup(path);
    g_autofree char *name = g_filename_display_name(path), *markup = g_markup_escape_text(name, -1);
    adw_action_row_set_subtitle(self->folder_row, markup);
    update(self);
}

static void on_add_files(GtkWidget *self)
{
    sl_choose_file(self, SL_CHOOSE_FILES, _("Add Images or Scans"), NULL,
                   sl_batch_dialog_add_input);
}

static void on_add_folder(GtkWidget *self)
{
    sl_choose_file(self, SL_CHOOSE_FOLDER, _("Add a Folder of Numbered Images"), NULL,
                   sl_batch_dialog_add_input);
}

static void on_choose_folder(GtkWidget *self)
{
    sl_choose_file(self, SL_CHOOSE_FOLDER, _("Choose a Folder for the Results"), NULL,
                   sl_batch_dialog_set_folder);
}

static gboolean on_drop(GtkWidget *self, const GValue *value)
{
    for (const GSList *file = g_value_get_boxed(value); file; file = file->next)
        if (g_file_peek_path(file->data))
            sl_batch_dialog_add_input(self, g_file_peek_path(file->data));
    return TRUE;
}

static void on_clear(SlBatchDialog *self)
{
    gtk_string_list_splice(self->inputs, 0, count_inputs(self), NULL);
    g_hash_table_remove_all(self->positions);
    g_hash_table_remove_all(self->outcomes);
    gtk_label_set_text(self->status, "");
    update(self);
}

static void on_setup(G_GNUC_UNUSED GObject *factory, GtkListItem *item)
{
    GtkWidget *row =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "margin-top", 6,
                     "margin-bottom", 6, "margin-start", 12, "margin-end", 12, NULL);
    gtk_box_append(GTK_BOX(row), g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize",
                                              PANGO_ELLIPSIZE_START, NULL));
    gtk_box_append(GTK_BOX(row), g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE,
                                              "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL));
    gtk_widget_add_css_class(gtk_widget_get_last_child(row), "caption");
    gtk_list_item_set_child(item, row);
}

static void on_bind(G_GNUC_UNUSED GObject *factory, GtkListItem *item, SlBatchDialog *self)
{
    const char *input = gtk_string_object_get_string(gtk_list_item_get_item(item));
    const SlBatchOutcome *outcome = g_hash_table_lookup(self->outcomes, input);
    GtkWidget *row = gtk_list_item_get_child(item), *state = gtk_widget_get_last_child(row);
    sl_label_show(GTK_LABEL(gtk_widget_get_first_child(row)), input);
    sl_label_show(GTK_LABEL(state), outcome ? outcome->text : NULL);
    sl_widget_set_css_class(state, "error", outcome && outcome->has_failed);
    sl_widget_set_css_class(state, "dim-label", outcome && !outcome->has_failed);
}

static void show_outcomes(SlBatchDialog *self)
{
    for (SlBatchOutcome *outcome; (outcome = sl_batch_job_take_outcome(self->job));) {
        g_hash_table_replace(self->outcomes, outcome->input, outcome);
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(self->positions, outcome->input));
        gtk_string_list_splice(self->inputs, position - 1, 1, SL_CHOICES(outcome->input));
    }
}

static gboolean follow_job(void *data)
{
    SlBatchDialog *self = data;
    const char *verdict = sl_batch_job_verdict(self->job);
    show_outcomes(self);
    double fraction = sl_batch_job_fraction(self->job);
    g_autofree char *left = sl_time_left_describe(self->start_us, fraction);
    g_autofree char *counted =
        g_strdup_printf(_("%u of %u"), g_hash_table_size(self->outcomes), count_inputs(self));
    g_autofree char *line = g_strjoin(", ", counted, left, NULL);
    gtk_progress_bar_set_fraction(self->bar, fraction);
    sl_label_show(self->status, verdict ? verdict : line);
    if (!verdict)
        return G_SOURCE_CONTINUE;
    self->poll = 0;
    g_clear_pointer(&self->job, sl_batch_job_free);
    update(self);
    gtk_widget_grab_focus(self->start);
    return G_SOURCE_REMOVE;
}

/* The template's own rows follow these: PNG, which comes next in the list, and none. */
static void list_value_formats(SlBatchDialog *self)
{
    g_autofree const SlFormat **formats = sl_list_output_formats();
    GtkStringList *rows = GTK_STRING_LIST(adw_combo_row_get_model(self->format));
    for (guint i = 0; formats[i] != &sl_png_format; i++)
        gtk_string_list_splice(rows, i, 0, SL_CHOICES(formats[i]->name));
    adw_combo_row_set_selected(self->format, 0);
}

static const char *chosen_extension(SlBatchDialog *self)
{
    g_autofree const SlFormat **formats = sl_list_output_formats();
    const SlFormat *format = formats[adw_combo_row_get_selected(self->format)];
    g_autofree char *extension = format->sink ? sl_format_output_extension(format) : NULL;
    return g_intern_string(extension);
}

static void on_start(SlBatchDialog *self)
{
    guint count = count_inputs(self);
    g_auto(GStrv) inputs = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        inputs[i] = g_strdup(gtk_string_list_get_string(self->inputs, i));
    g_hash_table_remove_all(self->outcomes);
    gtk_string_list_splice(self->inputs, 0, count, (const char *const *)inputs);

    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->document->model));
    SlBatch batch = {
        .inputs = (const char *const *)inputs,
        .job = {.recipe = recipe,
                .view = {.content.step = sl_recipe_length(recipe) - 1,
                         .content.z = SL_MIDDLE_SLICE}},
        .folder = self->folder,
        .extension = chosen_extension(self),
    };
    if (g_strcmp0(batch.extension, "png") == 0) {
        batch.job.view.style.colormap = sl_model_get_view(self->document->model).style.colormap;
        batch.job.view.content.overlays = sl_model_get_view(self->document->model).content.overlays;
    }
    if (gtk_switch_get_active(self->opens_alike))
        batch.open = open_options(self);
    SlEngineOptions options = sl_scheduler_get_engine_options(self->document->scheduler);
    self->job = sl_batch_job_start(&batch, sl_model_get_input(self->document->model), &options);
    self->start_us = g_get_monotonic_time();
    self->poll = g_timeout_add(POLL_MS, follow_job, self);
    update(self);
    gtk_widget_grab_focus(self->stop);
}

static void on_stop(SlBatchDialog *self)
{
    sl_batch_job_stop(self->job);
}

static void on_closing_answered(GtkWindow *window, SlAnswer answer, G_GNUC_UNUSED void *data)
{
    if (answer == SL_ANSWER_DISCARD)
        gtk_window_destroy(window);
}

static gboolean ask_before_closing(GtkWindow *window)
{
    if (!SL_BATCH_DIALOG(window)->job)
        return GTK_WINDOW_CLASS(sl_batch_dialog_parent_class)->close_request(window);
    sl_ask(window, _("Stop Applying the Steps?"),
           _("Finished files are kept, and another run continues from there."),
           (const char *[]){_("_Cancel"), _("_Stop and Close"), NULL, NULL}, on_closing_answered,
           NULL, NULL);
    return GDK_EVENT_STOP;
}

void sl_batch_dialog_present(GtkWindow *parent, SlDocument *document)
{
    SlBatchDialog *self = g_object_new(SL_TYPE_BATCH_DIALOG, "transient-for", parent, NULL);
    self->document = sl_widget_follow(self, document, G_CALLBACK(update), "recipe-changed",
                                      "input-changed", NULL);
    update(self);
    gtk_window_present(GTK_WINDOW(self));
}

static void sl_batch_dialog_dispose(GObject *object)
{
    SlBatchDialog *self = SL_BATCH_DIALOG(object);
    g_clear_handle_id(&self->poll, g_source_remove);
    g_clear_pointer(&self->job, sl_batch_job_free);
    G_OBJECT_CLASS(sl_batch_dialog_parent_class)->dispose(object);
}

static void sl_batch_dialog_finalize(GObject *object)
{
    SlBatchDialog *self = SL_BATCH_DIALOG(object);
    g_hash_table_unref(self->positions);
    g_hash_table_unref(self->outcomes);
    g_free(self->folder);
    G_OBJECT_CLASS(sl_batch_dialog_parent_class)->finalize(object);
}

static void sl_batch_dialog_class_init(SlBatchDialogClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sl_batch_dialog_dispose;
    G_OBJECT_CLASS(class)->finalize = sl_batch_dialog_finalize;
    GTK_WINDOW_CLASS(class)->close_request = ask_before_closing;
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/batch-dialog.ui");
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, title);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, pages);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, inputs);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, choices);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, list_buttons);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, start);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, stop);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, folder_row);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, opening_row);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, opens_alike);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, format);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, status);
    gtk_widget_class_bind_template_child(widget_class, SlBatchDialog, bar);
    gtk_widget_class_bind_template_callback(widget_class, on_add_files);
    gtk_widget_class_bind_template_callback(widget_class, on_add_folder);
    gtk_widget_class_bind_template_callback(widget_class, on_choose_folder);
    gtk_widget_class_bind_template_callback(widget_class, on_clear);
    gtk_widget_class_bind_template_callback(widget_class, on_setup);
    gtk_widget_class_bind_template_callback(widget_class, on_bind);
    gtk_widget_class_bind_template_callback(widget_class, on_start);
    gtk_widget_class_bind_template_callback(widget_class, on_stop);
}

static void sl_batch_dialog_init(SlBatchDialog *self)
{
    self->positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->outcomes =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)sl_batch_outcome_free);
    gtk_widget_init_template(GTK_WIDGET(self));
    list_value_formats(self);
    GtkDropTarget *target = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
    g_signal_connect_swapped(target, "drop", G_CALLBACK(on_drop), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(target));
}
