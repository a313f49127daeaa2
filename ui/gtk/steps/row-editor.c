#include "ui/gtk/steps/row-editor.h"

#include "core/data/number.h"
#include "ui/gtk/document/row-edits.h"
#include "ui/gtk/widgets/field.h"

/* A longer table belongs in a file. */
#define MAX_SHOWN_ROWS 32

struct _SlRowEditor {
    GtkBox parent_instance;
    GtkGrid *grid; /* its row 0 has the headings */
    GtkWidget *add;
    GtkLabel *error;
    int built_rows; /* rows are hidden, not removed, since one may have the focus */

    SlDocument *document;
    int step;
    const SlRowFormat *format;
    SlTable *rows; /* as shown, or NULL */
};

G_DEFINE_FINAL_TYPE(SlRowEditor, sl_row_editor, GTK_TYPE_BOX)

/* False once the step or the row has gone. */
static bool locate(SlRowEditor *self, void *child, int *column, int *row)
{
    gtk_grid_query_child(self->grid, child, column, row, NULL, NULL);
    --*row;
    return sl_document_get_row_format(self->document, self->step) == self->format && self->rows &&
           *row < self->rows->rows;
}

static void on_committed(SlRowEditor *self, const char *text, SlField *field)
{
    int column, row;
    double value;
    if (!locate(self, field, &column, &row) || !sl_read_number(self->document, text, &value))
        return;
    g_autoptr(GError) error = NULL;
    sl_document_set_cells(self->document, self->step, self->rows, row, column, &value, 1, &error);
    sl_label_show(self->error,
                  error ? sl_without_subject(error->message, self->format->key) : NULL);
}

static void on_remove(SlRowEditor *self, GtkButton *button)
{
    int column, row;
    sl_label_show(self->error, NULL);
    if (locate(self, button, &column, &row))
        sl_document_remove_row(self->document, self->step, self->rows, row);
}

static void on_add(SlRowEditor *self)
{
    sl_label_show(self->error, NULL);
    sl_document_add_row(self->document, self->step, self->rows);
}

static char *describe_field(const SlRowField *field)
{
    return field->unit ? g_strdup_printf("%s (%s)", _(field->label), _(field->unit))
                       : g_strdup(_(field->label));
}

static void build_row(SlRowEditor *self)
{
    int number = ++self->built_rows;
    for (int column = 0; column < self->format->count; column++) {
        const SlRowField *field = &self->format->fields[column];
        g_autofree char *name = g_strdup_printf("%s-%d", field->names[0], number);
        g_autofree char *meaning = describe_field(field);
        g_autofree char *title = g_strdup_printf(_("%s, row %d"), meaning, number);
        GtkWidget *entry =
            g_object_new(SL_TYPE_FIELD, "name", name, "width-chars", 1, "max-width-chars",
                         field->is_integer ? 2 : 5, "xalign", 1.0, "hexpand", !field->is_integer,
                         "tooltip-text", meaning, NULL);
        sl_widget_set_accessible_name(entry, title);
        g_signal_connect_swapped(entry, "committed", G_CALLBACK(on_committed), self);
        gtk_grid_attach(self->grid, entry, column, number, 1, 1);
    }
    g_autofree char *name = g_strdup_printf("remove-%d", number);
    g_autofree char *title = g_strdup_printf(_("Remove Row %d"), number);
    GtkWidget *remove = sl_icon_button_new(GTK_TYPE_BUTTON, name, "list-remove-symbolic", title);
    g_signal_connect_swapped(remove, "clicked", G_CALLBACK(on_remove), self);
    gtk_grid_attach(self->grid, remove, self->format->count, number, 1, 1);
}

void sl_row_editor_update(SlRowEditor *self)
{
    SlTable *rows = sl_document_get_rows(self->document, self->step, self->format->max_rows);
    /* The rows of a file stay while the step is at work, so that the sliders below do not move. */
    if (!rows && sl_scheduler_get_activity(self->document->scheduler).is_pending)
        return;
    g_clear_pointer(&self->rows, sl_table_unref);
    self->rows = rows;
    int count = rows && rows->rows <= MAX_SHOWN_ROWS ? (int)rows->rows : 0;
    while (self->built_rows < count)
        build_row(self);
    for (int row = 0; row < self->built_rows; row++)
        for (int column = 0; column <= self->format->count; column++) {
            GtkWidget *child = gtk_grid_get_child_at(self->grid, column, row + 1);
            gtk_widget_set_visible(child, row < count);
            if (row < count && SL_IS_FIELD(child))
                sl_field_show(SL_FIELD(child),
                              sl_number_format(sl_table_row(rows, row)[column]).text);
        }
    gtk_widget_set_visible(GTK_WIDGET(self->grid), count > 0);
    gtk_widget_set_visible(self->add, !rows || rows->rows < MAX_SHOWN_ROWS);
}

GtkWidget *sl_row_editor_new(SlDocument *document, int step)
{
    SlRowEditor *self = g_object_new(SL_TYPE_ROW_EDITOR, "orientation", GTK_ORIENTATION_VERTICAL,
                                     "spacing", 2, NULL);
    self->document = sl_widget_follow(self, document, NULL, NULL);
    self->step = step;
    self->format = sl_document_get_row_format(document, step);
    gtk_button_set_label(GTK_BUTTON(self->add), _(self->format->add_label));
    for (int column = 0; column < self->format->count; column++) {
        const SlRowField *field = &self->format->fields[column];
        g_autofree char *meaning = describe_field(field);
        GtkWidget *heading = gtk_label_new(field->symbol ? field->symbol : _(field->label));
        gtk_widget_set_tooltip_text(heading, meaning);
        gtk_widget_add_css_class(heading, "detail");
        gtk_widget_add_css_class(heading, "dim-label");
        gtk_grid_attach(self->grid, heading, column, 0, 1, 1);
    }
    return GTK_WIDGET(self);
}

static void sl_row_editor_finalize(GObject *object)
{
    g_clear_pointer(&SL_ROW_EDITOR(object)->rows, sl_table_unref);
    G_OBJECT_CLASS(sl_row_editor_parent_class)->finalize(object);
}

static void sl_row_editor_class_init(SlRowEditorClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_row_editor_finalize;
}

static void sl_row_editor_init(SlRowEditor *self)
{
    self->grid =
        g_object_new(GTK_TYPE_GRID, "row-spacing", 2, "column-spacing", 2, "visible", FALSE, NULL);
    self->error = g_object_new(GTK_TYPE_LABEL, "name", "row-error", "visible", FALSE, "xalign", 0.0,
                               "wrap", TRUE, NULL);
    self->add = g_object_new(GTK_TYPE_BUTTON, "name", "add-row", "halign", GTK_ALIGN_START, NULL);
    gtk_widget_add_css_class(GTK_WIDGET(self), "rows");
    gtk_widget_add_css_class(GTK_WIDGET(self->error), "error");
    gtk_widget_add_css_class(GTK_WIDGET(self->error), "detail");
    g_signal_connect_swapped(self->add, "clicked", G_CALLBACK(on_add), self);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->grid));
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->error));
    gtk_box_append(GTK_BOX(self), self->add);
}
