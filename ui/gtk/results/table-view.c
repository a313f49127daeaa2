#include "ui/gtk/results/table-view.h"

#include "ui/gtk/widgets/table-rows.h"
#include "ui/gtk/widgets/track.h"

#include <math.h>

#define REFRESH_MS 200

/* The toolkit makes widgets for every column, in view or not. */
#define MAX_COLUMNS 40

struct _SlTableView {
    GtkBox parent_instance;
    GtkLabel *summary;
    GtkColumnView *columns;
    GtkMenuButton *sort_button; /* the keyboard cannot reach the headings */

    SlDocument *document;
    SlTableRows *rows;
    GtkSingleSelection *selection;
    GArray *order;   /* of each position in the list, its row of the table as a guint */
    int sort_column; /* or -1 */
    bool is_descending, is_updating;
    int frames_to_reveal;
    GHashTable *cells; /* of each bound GtkListItem, its column */
    SlTable *table, *next_table;
    GStrv names; /* of the columns; the last may be still to be computed */
    guint timer;
};

G_DEFINE_FINAL_TYPE(SlTableView, sl_table_view, GTK_TYPE_BOX)

static void fill_cell(void *item, void *column, void *data)
{
    SlTableView *self = data;
    guint position = gtk_list_item_get_position(item);
    if (position >= self->order->len)
        return;
    guint row = g_array_index(self->order, guint, position);
    int index = GPOINTER_TO_INT(column);
    bool is_there = index < self->table->columns;
    SlNumberText value =
        sl_number_format_readout(is_there ? sl_table_row(self->table, row)[index] : 0);
    gtk_inscription_set_text(GTK_INSCRIPTION(gtk_list_item_get_child(item)),
                             is_there ? value.text : "…");
}

static int count_columns(SlTableView *self)
{
    return self->names ? MIN((int)g_strv_length(self->names), MAX_COLUMNS) : 0;
}

static void want_column(SlTableView *self, int index)
{
    if (index >= self->table->columns)
        sl_scheduler_want_column(self->document->scheduler, self->names[index]);
}

/* All columns are about as wide. */
static void on_scrolled(SlTableView *self)
{
    GtkAdjustment *scroll = gtk_scrollable_get_hadjustment(GTK_SCROLLABLE(self->columns));
    double width = gtk_adjustment_get_upper(scroll), page = gtk_adjustment_get_page_size(scroll);
    if (!self->table || !self->table->deferred || !(page > 0) ||
        !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    double shown = ceil((gtk_adjustment_get_value(scroll) + page) / width * count_columns(self));
    want_column(self, CLAMP((int)shown, 1, count_columns(self)) - 1);
}

static void on_setup(G_GNUC_UNUSED GObject *factory, GtkListItem *item)
{
    gtk_list_item_set_child(item, g_object_new(GTK_TYPE_INSCRIPTION, "min-chars", 10, NULL));
    gtk_list_item_set_activatable(item, FALSE);
}

static void on_bind(GObject *factory, GtkListItem *item, SlTableView *self)
{
    void *column = g_object_get_data(factory, "column");
    g_hash_table_insert(self->cells, item, column);
    fill_cell(item, column, self);
}

static void on_unbind(G_GNUC_UNUSED GObject *factory, GtkListItem *item, SlTableView *self)
{
    g_hash_table_remove(self->cells, item);
}

/* GTK 4.8 does not tell which column it sorts by, but it asks that column's sorter first. */
static int note_sort_column(const void *view, G_GNUC_UNUSED const void *other, void *column)
{
    ((SlTableView *)view)->sort_column = GPOINTER_TO_INT(column);
    return -1;
}

static void find_sort_column(SlTableView *self)
{
    GtkSorter *sorter = gtk_column_view_get_sorter(self->columns);
    self->sort_column = -1;
    self->is_descending = gtk_sorter_compare(sorter, self, self->rows) == GTK_ORDERING_LARGER;
}

/* Cells without a value come last either way. */
static int compare_rows(const void *first, const void *second, void *data)
{
    const SlTableView *self = data;
    double a = sl_table_row(self->table, *(const guint *)first)[self->sort_column];
    double b = sl_table_row(self->table, *(const guint *)second)[self->sort_column];
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return self->is_descending ? (a < b) - (a > b) : (a > b) - (a < b);
}

static void show_choice(SlTableView *self)
{
    int64_t row = sl_row_choice_find(self->document->row_choice, self->table);
    guint position = GTK_INVALID_LIST_POSITION;
    for (guint i = 0; row >= 0 && i < self->order->len; i++)
        position = g_array_index(self->order, guint, i) == row ? i : position;
    bool was_updating = self->is_updating;
    self->is_updating = true;
    gtk_single_selection_set_selected(self->selection, position);
    self->is_updating = was_updating;
}

static void arrange_rows(SlTableView *self)
{
    g_array_set_size(self->order, (guint)MIN(self->table->rows, G_MAXINT));
    for (guint i = 0; i < self->order->len; i++)
        g_array_index(self->order, guint, i) = i;
    find_sort_column(self);
    want_column(self, self->sort_column);
    if (self->sort_column >= 0 && self->sort_column < self->table->columns)
        g_array_sort_with_data(self->order, compare_rows, self);
    sl_table_rows_set_count(self->rows, self->order->len);
    g_hash_table_foreach(self->cells, fill_cell, self);
    show_choice(self);
}

static void on_sorted(SlTableView *self)
{
    if (!self->is_updating && self->table)
        arrange_rows(self);
}

/* The same column again turns the order round. */
static void on_sort(GtkWidget *widget, G_GNUC_UNUSED const char *action, GVariant *argument)
{
    SlTableView *self = SL_TABLE_VIEW(widget);
    int index = g_variant_get_int32(argument);
    g_autoptr(GObject) column =
        g_list_model_get_item(gtk_column_view_get_columns(self->columns), (guint)index);
    bool descends = index == self->sort_column && !self->is_descending;
    gtk_column_view_sort_by_column(self->columns, GTK_COLUMN_VIEW_COLUMN(column),
                                   descends ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
}

/* Only on demand, since the columns may change with every frame. */
static void fill_sort_menu(GtkMenuButton *button, void *data)
{
    SlTableView *self = data;
    g_autoptr(GMenu) menu = g_menu_new();
    for (int i = 0; i < count_columns(self); i++)
        sl_menu_add(menu, self->names[i], "table.sort", g_variant_new_int32(i));
    gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

static void on_selected(SlTableView *self)
{
    if (self->is_updating)
        return;
    guint position = gtk_single_selection_get_selected(self->selection);
    int64_t row =
        position < self->order->len ? (int64_t)g_array_index(self->order, guint, position) : -1;
    sl_row_choice_set(self->document->row_choice, self->table, row);
}

/* A table that a click has just brought up has no layout until the frame after. */
static gboolean reveal_choice(GtkWidget *widget, G_GNUC_UNUSED GdkFrameClock *clock,
                              G_GNUC_UNUSED void *data)
{
    SlTableView *self = SL_TABLE_VIEW(widget);
    if (self->next_table || --self->frames_to_reveal > 0)
        return G_SOURCE_CONTINUE;
    guint position = gtk_single_selection_get_selected(self->selection);
    if (position < self->order->len) {
        GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->columns));
        double height = gtk_adjustment_get_upper(scroll) / self->order->len;
        gtk_adjustment_clamp_page(scroll, position * height, (position + 1) * height);
    }
    return G_SOURCE_REMOVE;
}

static void on_row_chosen(SlTableView *self)
{
    show_choice(self);
    if (self->frames_to_reveal == 0)
        gtk_widget_add_tick_callback(GTK_WIDGET(self), reveal_choice, NULL, NULL);
    self->frames_to_reveal = 2;
}

static void replace_columns(SlTableView *self)
{
    gtk_column_view_sort_by_column(self->columns, NULL, GTK_SORT_ASCENDING);
    GListModel *columns = gtk_column_view_get_columns(self->columns);
    while (g_list_model_get_n_items(columns) > 0) {
        g_autoptr(GObject) column = g_list_model_get_item(columns, 0);
        gtk_column_view_remove_column(self->columns, GTK_COLUMN_VIEW_COLUMN(column));
    }
    for (int i = 0; i < count_columns(self); i++) {
        GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
        g_object_set_data(G_OBJECT(factory), "column", GINT_TO_POINTER(i));
        g_signal_connect(factory, "setup", G_CALLBACK(on_setup), NULL);
        g_signal_connect(factory, "bind", G_CALLBACK(on_bind), self);
        g_signal_connect(factory, "unbind", G_CALLBACK(on_unbind), self);
        GtkColumnViewColumn *column = gtk_column_view_column_new(NULL, factory);
        g_autoptr(GtkSorter) sorter =
            GTK_SORTER(gtk_custom_sorter_new(note_sort_column, GINT_TO_POINTER(i), NULL));
        gtk_column_view_column_set_sorter(column, sorter);
        gtk_column_view_column_set_expand(column, TRUE);
        gtk_column_view_append_column(self->columns, column);
        g_object_unref(column);
    }
}

static void update_summary(SlTableView *self)
{
    int64_t rows = self->table->rows;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, g_dngettext(GETTEXT_PACKAGE, "%lld row", "%lld rows", rows),
                    (long long)rows);
    int columns = (int)g_strv_length(self->names);
    if (columns > MAX_COLUMNS)
        g_string_append_printf(text, _("; export it to see all %d columns"), columns);
    sl_label_show(self->summary, text->str);
}

static void update_titles(SlTableView *self)
{
    for (int i = 0; i < count_columns(self); i++) {
        g_autoptr(GObject) column =
            g_list_model_get_item(gtk_column_view_get_columns(self->columns), (guint)i);
        g_autofree char *title = i < self->table->columns ? sl_table_column_title(self->table, i)
                                                          : g_strdup(self->names[i]);
        gtk_column_view_column_set_title(GTK_COLUMN_VIEW_COLUMN(column), title);
    }
}

static gboolean refresh(void *data)
{
    SlTableView *self = data;
    if (!self->next_table) {
        self->timer = 0;
        return G_SOURCE_REMOVE;
    }
    g_autoptr(SlTable) earlier = self->table;
    self->table = g_steal_pointer(&self->next_table);
    self->is_updating = true;
    g_auto(GStrv) earlier_names = self->names;
    self->names = sl_table_list_names(self->table);
    if (!earlier ||
        !g_strv_equal((const char *const *)earlier_names, (const char *const *)self->names)) {
        sl_table_rows_set_count(self->rows, 0);
        replace_columns(self);
    } else {
        on_scrolled(self);
    }
    update_titles(self);
    arrange_rows(self);
    self->is_updating = false;
    update_summary(self);
    return G_SOURCE_CONTINUE;
}

void sl_table_view_show(SlTableView *self, SlTable *table)
{
    g_clear_pointer(&self->next_table, sl_table_unref);
    if (!table || table == self->table)
        return;
    self->next_table = sl_table_ref(table);
    if (!self->timer) {
        refresh(self);
        self->timer = g_timeout_add(REFRESH_MS, refresh, self);
    }
}

void sl_table_view_set_document(SlTableView *self, SlDocument *document)
{
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(on_row_chosen), "row-chosen", NULL);
}

static void sl_table_view_dispose(GObject *object)
{
    SL_TABLE_VIEW(object)->is_updating = true; /* the columns' end changes the sorter */
    g_clear_handle_id(&SL_TABLE_VIEW(object)->timer, g_source_remove);
    G_OBJECT_CLASS(sl_table_view_parent_class)->dispose(object);
}

static void sl_table_view_finalize(GObject *object)
{
    SlTableView *self = SL_TABLE_VIEW(object);
    g_object_unref(self->selection);
    g_object_unref(self->rows);
    g_array_unref(self->order);
    g_hash_table_unref(self->cells);
    g_strfreev(self->names);
    g_clear_pointer(&self->table, sl_table_unref);
    g_clear_pointer(&self->next_table, sl_table_unref);
    G_OBJECT_CLASS(sl_table_view_parent_class)->finalize(object);
}

static void sl_table_view_class_init(SlTableViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sl_table_view_dispose;
    G_OBJECT_CLASS(class)->finalize = sl_table_view_finalize;
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/table-view.ui");
    gtk_widget_class_bind_template_child(widget_class, SlTableView, summary);
    gtk_widget_class_bind_template_child(widget_class, SlTableView, columns);
    gtk_widget_class_bind_template_child(widget_class, SlTableView, sort_button);
    gtk_widget_class_install_action(widget_class, "table.sort", "i", on_sort);
}

static void sl_table_view_init(SlTableView *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_menu_button_set_create_popup_func(self->sort_button, fill_sort_menu, self, NULL);
    self->cells = g_hash_table_new(NULL, NULL);
    self->rows = g_object_new(SL_TYPE_TABLE_ROWS, NULL);
    self->order = g_array_new(FALSE, FALSE, sizeof(guint));
    self->selection = g_object_new(GTK_TYPE_SINGLE_SELECTION, "autoselect", FALSE, "can-unselect",
                                   TRUE, "model", self->rows, NULL);
    gtk_column_view_set_model(self->columns, GTK_SELECTION_MODEL(self->selection));
    GtkAdjustment *scroll = gtk_scrollable_get_hadjustment(GTK_SCROLLABLE(self->columns));
    g_signal_connect_object(scroll, "value-changed", G_CALLBACK(on_scrolled), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(scroll, "changed", G_CALLBACK(on_scrolled), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(self->selection, "notify::selected", G_CALLBACK(on_selected), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(gtk_column_view_get_sorter(self->columns), "changed",
                            G_CALLBACK(on_sorted), self, G_CONNECT_SWAPPED);
}
