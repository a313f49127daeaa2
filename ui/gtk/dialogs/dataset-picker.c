#include "ui/gtk/dialogs/dataset-picker.h"

#include "ui/gtk/widgets/table-rows.h"

struct _SlDatasetPicker {
    AdwWindow parent_instance;
    AdwWindowTitle *title;
    GtkLabel *cause;
    GtkListView *rows;

    SlDocument *document;
    SlDatasetList *list;
};

G_DEFINE_FINAL_TYPE(SlDatasetPicker, sl_dataset_picker, ADW_TYPE_WINDOW)

static void on_setup(G_GNUC_UNUSED GObject *factory, GtkListItem *item)
{
    GtkWidget *path = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                                   PANGO_ELLIPSIZE_MIDDLE, NULL);
    GtkWidget *summary = gtk_label_new(NULL);
    gtk_widget_add_css_class(summary, "dim-label");
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 18);
    gtk_box_append(GTK_BOX(row), path);
    gtk_box_append(GTK_BOX(row), summary);
    gtk_list_item_set_child(item, row);
}

static void on_bind(G_GNUC_UNUSED GObject *factory, GtkListItem *item, SlDatasetPicker *self)
{
    const SlDatasetInfo *dataset = self->list->datasets->pdata[gtk_list_item_get_position(item)];
    GtkWidget *row = gtk_list_item_get_child(item);
    g_autofree char *summary = sl_lengths_summary(dataset->lengths, dataset->dtype);
    sl_label_show(GTK_LABEL(gtk_widget_get_first_child(row)), dataset->path);
    sl_label_show(GTK_LABEL(gtk_widget_get_last_child(row)), summary);
}

static void on_activate(SlDatasetPicker *self, guint position)
{
    const SlDatasetList *list = self->list;
    const SlDatasetInfo *dataset = list->datasets->pdata[position];
    SlOpenOptions options = list->opened->options;
    options.dataset = dataset->path;
    sl_opener_open(self->document->opener, list->path, &options);
    gtk_window_destroy(GTK_WINDOW(self));
}

void sl_dataset_picker_present(GtkWindow *parent, SlDocument *document, SlDatasetList *list)
{
    SlDatasetPicker *self = g_object_new(SL_TYPE_DATASET_PICKER, "transient-for", parent, NULL);
    self->document = sl_widget_follow(self, document, NULL, NULL);
    self->list = sl_dataset_list_ref(list);
    g_autofree char *name = g_filename_display_basename(list->path);
    adw_window_title_set_subtitle(self->title, name);
    sl_label_show(self->cause, list->cause);

    SlTableRows *rows = g_object_new(SL_TYPE_TABLE_ROWS, NULL);
    sl_table_rows_set_count(rows, list->datasets->len);
    g_autoptr(GObject) selection = G_OBJECT(gtk_no_selection_new(G_LIST_MODEL(rows)));
    gtk_list_view_set_model(self->rows, GTK_SELECTION_MODEL(selection));
    gtk_window_present(GTK_WINDOW(self));
}

static void sl_dataset_picker_finalize(GObject *object)
{
    g_clear_pointer(&SL_DATASET_PICKER(object)->list, sl_dataset_list_unref);
    G_OBJECT_CLASS(sl_dataset_picker_parent_class)->finalize(object);
}

static void sl_dataset_picker_class_init(SlDatasetPickerClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = sl_dataset_picker_finalize;
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/dataset-picker.ui");
    gtk_widget_class_bind_template_child(widget_class, SlDatasetPicker, title);
    gtk_widget_class_bind_template_child(widget_class, SlDatasetPicker, cause);
    gtk_widget_class_bind_template_child(widget_class, SlDatasetPicker, rows);
    gtk_widget_class_bind_template_callback(widget_class, on_setup);
    gtk_widget_class_bind_template_callback(widget_class, on_bind);
    gtk_widget_class_bind_template_callback(widget_class, on_activate);
}

static void sl_dataset_picker_init(SlDatasetPicker *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
