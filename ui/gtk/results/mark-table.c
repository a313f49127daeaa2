#include "ui/gtk/results/mark-table.h"

#include "core/data/number.h"
#include "ui/gtk/document/marking.h"
#include "ui/gtk/widgets/field.h"

/* Each row is several widgets. An export has all the marks. */
#define MAX_ROWS 200
#define MEAN_DIGITS 4

enum {
    LENGTH,
    ANGLE,
    AREA,
    MEAN,
    CELLS
};

typedef struct {
    SlMarkTable *table;
    int note;
    SlField *text;
    GtkImage *icon;
    GtkLabel *cells[CELLS];
    GtkWidget *remove;
} Row;

struct _SlMarkTable {
    GtkBox parent_instance;
    GtkGrid *grid;
    GPtrArray *rows; /* Row */
    SlDocument *document;
};

G_DEFINE_FINAL_TYPE(SlMarkTable, sl_mark_table, GTK_TYPE_BOX)

static void on_named(Row *row, const char *text)
{
    sl_document_set_note(row->table->document, row->note, "text", text);
}

static void on_entered(Row *row)
{
    gtk_widget_activate_action(GTK_WIDGET(row->table), "win.focus-picture", NULL);
}

static void on_removed(Row *row)
{
    on_entered(row);
    sl_document_remove_note(row->table->document, row->note);
}

/* A mark on another slice brings that into view. */
static void on_focused(Row *row)
{
    SlDocument *document = row->table->document;
    const SlMark *mark = sl_document_get_mark(document, row->note, false);
    sl_toolbox_choose_mark(document->toolbox, row->note);
    if (!mark || sl_document_get_mark(document, row->note, true))
        return;
    SlView view = sl_model_get_view(document->model);
    if (mark->z != SL_AUTO_INTEGER)
        sl_content_choose_slice(&view.content, mark->z,
                                sl_scheduler_get_frame(document->scheduler)->info.shape.z);
    view.content.t = mark->t != SL_AUTO_INTEGER ? mark->t : view.content.t;
    sl_model_set_view(document->model, view);
}

static GtkLabel *add_label(SlMarkTable *self, const char *text, int cell, int line)
{
    GtkWidget *label =
        g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 1.0, "hexpand", TRUE, NULL);
    gtk_widget_add_css_class(label, line > 0 ? "numeric" : "dim-label");
    gtk_grid_attach(self->grid, label, 2 + cell, line, 1, 1);
    return GTK_LABEL(label);
}

static void add_row(SlMarkTable *self)
{
    static const char *const names[CELLS] = {"length", "angle", "area", "mean"};
    Row *row = g_new0(Row, 1);
    g_ptr_array_add(self->rows, row);
    int line = (int)self->rows->len;
    g_autofree char *text_name = g_strdup_printf("text-%d", line - 1);
    g_autofree char *remove_name = g_strdup_printf("remove-%d", line - 1);
    row->table = self;
    row->icon = GTK_IMAGE(gtk_image_new());
    row->text = g_object_new(SL_TYPE_FIELD, "name", text_name, "width-chars", 8, "max-width-chars",
                             24, "placeholder-text", _("Text"), NULL);
    row->remove = sl_icon_button_new(GTK_TYPE_BUTTON, remove_name, "window-close-symbolic",
                                     _("Remove the Mark"));
    gtk_widget_add_css_class(row->remove, "minor");
    sl_widget_set_accessible_name(row->text, _("Name"));
    GtkEventController *focus = gtk_event_controller_focus_new();
    g_signal_connect_swapped(focus, "enter", G_CALLBACK(on_focused), row);
    gtk_widget_add_controller(GTK_WIDGET(row->text), focus);
    g_signal_connect_swapped(row->text, "committed", G_CALLBACK(on_named), row);
    g_signal_connect_swapped(row->text, "activate", G_CALLBACK(on_entered), row);
    g_signal_connect_swapped(row->remove, "clicked", G_CALLBACK(on_removed), row);
    gtk_grid_attach(self->grid, GTK_WIDGET(row->icon), 0, line, 1, 1);
    gtk_grid_attach(self->grid, GTK_WIDGET(row->text), 1, line, 1, 1);
    for (int cell = 0; cell < CELLS; cell++) {
        g_autofree char *name = g_strdup_printf("%s-%d", names[cell], line - 1);
        row->cells[cell] = add_label(self, "", cell, line);
        gtk_widget_set_name(GTK_WIDGET(row->cells[cell]), name);
    }
    gtk_grid_attach(self->grid, row->remove, 2 + CELLS, line, 1, 1);
}

static void show_measurement(Row *row, const SlMeasurements *all)
{
    const SlMeasurement *own = NULL;
    for (guint i = 0; all->rows && i < all->rows->len; i++)
        if (g_array_index(all->rows, SlMeasurement, i).note == row->note)
            own = &g_array_index(all->rows, SlMeasurement, i);
    g_autoptr(GString) mean = g_string_new(NULL);
    for (int plane = 0; own && plane < all->planes && !isnan(own->means[plane]); plane++)
        g_string_append_printf(
            mean, plane > 0 ? ", %s" : "%s",
            sl_number_format_digits(own->means[plane], MEAN_DIGITS + (all->planes == 1)).text);
    if (mean->len > 0 && all->unit)
        g_string_append_printf(mean, " %s", all->unit);
    char *texts[CELLS] = {
        own ? sl_length_describe(own->length, 1, all->pixel_size) : NULL,
        own && !isnan(own->angle) ? sl_angle_describe(own->angle) : NULL,
        own && !isnan(own->area) ? sl_length_describe(own->area, 2, all->pixel_size) : NULL,
        g_strdup(mean->str)};
    for (int cell = 0; cell < CELLS; cell++) {
        sl_label_show(row->cells[cell], texts[cell]);
        g_free(texts[cell]);
    }
}

static void show_mark(Row *row, const SlMark *mark)
{
    static const SlHand hands[] = {SL_HAND_RULER, SL_HAND_ANGLE, SL_HAND_ARROW, SL_HAND_TEXT};
    SlDocument *document = row->table->document;
    g_auto(SlMarkShape) shape = {0};
    sl_mark_shape_parse(mark->shape, &shape, NULL);
    SlHand hand = shape.outline ? SL_HAND_RECTANGLE + shape.outline->shape : hands[shape.kind];
    g_autofree char *icon = g_strconcat("slicelens-", sl_hand_names[hand], "-symbolic", NULL);
    if (g_strcmp0(icon, gtk_image_get_icon_name(row->icon)) != 0)
        gtk_image_set_from_icon_name(row->icon, icon);
    sl_widget_set_css_class(row->icon, "accent",
                            sl_toolbox_get(document->toolbox).mark == row->note);
    sl_field_show(row->text, mark->text);
    show_measurement(row, &sl_scheduler_get_panel_data(document->scheduler)->measurements);
}

bool sl_mark_table_update(SlMarkTable *self)
{
    int notes = sl_recipe_count_notes(sl_model_get_recipe(self->document->model));
    guint count = 0;
    for (int note = 0; note < notes && count < MAX_ROWS; note++) {
        const SlMark *mark = sl_document_get_mark(self->document, note, false);
        if (!mark)
            continue;
        if (count == self->rows->len)
            add_row(self);
        Row *row = self->rows->pdata[count++];
        row->note = note;
        show_mark(row, mark);
    }
    while (self->rows->len > count) {
        g_autofree Row *row = g_ptr_array_steal_index(self->rows, self->rows->len - 1);
        row->note = -1; /* its field may still commit as it goes */
        gtk_grid_remove_row(self->grid, (int)self->rows->len + 1);
    }
    return count > 0;
}

void sl_mark_table_edit_chosen(SlMarkTable *self)
{
    for (guint i = 0; i < self->rows->len; i++) {
        const Row *row = self->rows->pdata[i];
        if (row->note == sl_toolbox_get(self->document->toolbox).mark)
            gtk_widget_grab_focus(GTK_WIDGET(row->text));
    }
}

void sl_mark_table_set_document(SlMarkTable *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, NULL, NULL);
}

static void sl_mark_table_finalize(GObject *object)
{
    g_ptr_array_unref(SL_MARK_TABLE(object)->rows);
    G_OBJECT_CLASS(sl_mark_table_parent_class)->finalize(object);
}

static void sl_mark_table_class_init(SlMarkTableClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_mark_table_finalize;
}

static void sl_mark_table_init(SlMarkTable *self)
{
    const char *titles[CELLS] = {_("Length"), _("Angle"), _("Area"), _("Mean")};
    self->rows = g_ptr_array_new_with_free_func(g_free);
    self->grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 12, "row-spacing", 2, NULL);
    gtk_widget_add_css_class(GTK_WIDGET(self->grid), "padded");
    gtk_widget_add_css_class(GTK_WIDGET(self), "compact");
    for (int cell = 0; cell < CELLS; cell++)
        add_label(self, titles[cell], cell, 0);
    GtkWidget *export = sl_icon_button_new(GTK_TYPE_BUTTON, "export-measurements",
                                           "document-save-symbolic", _("Export the Measurements"));
    gtk_actionable_set_action_name(GTK_ACTIONABLE(export), "win.export-measurements");
    gtk_grid_attach(self->grid, export, 2 + CELLS, 0, 1, 1);
    gtk_box_append(GTK_BOX(self),
                   g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->grid, "hexpand", TRUE,
                                "propagate-natural-width", TRUE, NULL));
}
