#include "ui/gtk/steps/op-chooser.h"

#include "core/ops/registry.h"
#include "core/ops/search.h"

typedef struct {
    GtkListBoxRow *row;
    GtkLabel *settings;
    SlOpMatch match; /* its rank is 0 while the search leaves the operation out */
    int position;    /* in the list without a search */
} Entry;

struct _SlOpChooser {
    GtkPopover parent_instance;
    GtkEditable *search;
    GtkScrolledWindow *scroller;
    GtkListBox *list;
    GHashTable *entries; /* Entry by SlOp; each belongs to its row */
    bool is_searching;
};

G_DEFINE_FINAL_TYPE(SlOpChooser, sl_op_chooser, GTK_TYPE_POPOVER)

static const Entry *entry_of(GtkListBoxRow *row)
{
    return g_object_get_data(G_OBJECT(row), "sl-entry");
}

static void on_row_activated(SlOpChooser *self, GtkListBoxRow *row)
{
    g_autofree char *words = sl_op_match_format(&entry_of(row)->match);
    gtk_popover_popdown(GTK_POPOVER(self));
    gtk_widget_activate_action(GTK_WIDGET(self), "win.add-step", "s", words);
}

static GtkWidget *new_label(const char *text, const char *css_class)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE,
                                    "max-width-chars", 48, NULL);
    gtk_widget_add_css_class(label, css_class);
    return label;
}

static void add_row(SlOpChooser *self, const SlOp *op)
{
    GtkWidget *settings =
        g_object_new(GTK_TYPE_LABEL, "name", "settings", "visible", FALSE, "valign",
                     GTK_ALIGN_CENTER, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    gtk_widget_add_css_class(settings, "op-settings");
    GtkWidget *heading = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);
    gtk_box_append(GTK_BOX(heading), new_label(_(op->title), "op-title"));
    gtk_box_append(GTK_BOX(heading), settings);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(box), heading);
    gtk_box_append(GTK_BOX(box), new_label(_(op->summary), "op-summary"));

    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){g_object_new(GTK_TYPE_LIST_BOX_ROW, "name", op->id, "child", box, NULL),
                     GTK_LABEL(settings),
                     {.op = op},
                     (int)g_hash_table_size(self->entries)};
    g_object_set_data_full(G_OBJECT(entry->row), "sl-entry", entry, g_free);
    g_hash_table_insert(self->entries, (void *)op, entry);
    sl_widget_set_accessible_name(entry->row, _(op->title));
    gtk_list_box_append(self->list, GTK_WIDGET(entry->row));
}

/* In the words of the step's card: "Action: erode". */
static char *describe_settings(const SlOpMatch *match)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GArray) settings = sl_settings_split(match->settings);
    for (guint i = 0; i < settings->len; i++) {
        SlSetting setting = g_array_index(settings, SlSetting, i);
        const SlParam *param = sl_op_find_param(match->op, setting.key, NULL);
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", _(param->label));
        if (param->type != SL_PARAM_BOOLEAN || !g_str_equal(setting.value, "true"))
            g_string_append_printf(text, ": %s", setting.value);
    }
    return g_string_free(text, FALSE);
}

static void show_match(Entry *entry, SlOpMatch match)
{
    entry->match = match;
    g_autofree char *settings = describe_settings(&match);
    g_autofree char *name = g_strjoin(", ", _(match.op->title), *settings ? settings : NULL, NULL);
    sl_label_show(entry->settings, settings);
    sl_widget_set_accessible_name(entry->row, name);
}

static gboolean is_listed(GtkListBoxRow *row, void *data)
{
    const SlOpChooser *self = data;
    return !self->is_searching || entry_of(row)->match.rank > 0;
}

static int compare_rows(GtkListBoxRow *a, GtkListBoxRow *b, G_GNUC_UNUSED void *data)
{
    const Entry *first = entry_of(a), *second = entry_of(b);
    int by_rank = second->match.rank - first->match.rank;
    return by_rank != 0 ? by_rank : first->position - second->position;
}

/* The closest match goes to the top and is selected, for Enter to add. */
static void on_search_changed(SlOpChooser *self)
{
    for (int i = 0; i < sl_op_count(); i++)
        show_match(g_hash_table_lookup(self->entries, sl_op_get(i)),
                   (SlOpMatch){.op = sl_op_get(i)});
    const char *text = gtk_editable_get_text(self->search);
    self->is_searching = *text != '\0';
    g_autoptr(GArray) matches = sl_op_search(text);
    guint count = self->is_searching ? matches->len : 0;
    for (guint i = 0; i < count; i++) {
        SlOpMatch match = g_array_index(matches, SlOpMatch, i);
        show_match(g_hash_table_lookup(self->entries, match.op), match);
    }
    gtk_list_box_invalidate_filter(self->list);
    gtk_list_box_invalidate_sort(self->list);
    gtk_list_box_select_row(self->list,
                            count > 0 ? gtk_list_box_get_row_at_index(self->list, 0) : NULL);
    gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->scroller), 0);
}

static void on_search_activated(SlOpChooser *self)
{
    GtkListBoxRow *row = gtk_list_box_get_selected_row(self->list);
    if (row)
        on_row_activated(self, row);
}

static void on_shown(SlOpChooser *self)
{
    gtk_editable_set_text(self->search, "");
    gtk_list_box_select_row(self->list, NULL);
    gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

/* Matches are in the order of their ranks, so they have no families to head them. */
static void update_header(GtkListBoxRow *row, GtkListBoxRow *before, void *data)
{
    const SlOpChooser *self = data;
    SlFamily family = entry_of(row)->match.op->family;
    if (self->is_searching || (before && entry_of(before)->match.op->family == family))
        gtk_list_box_row_set_header(row, NULL);
    else if (!gtk_list_box_row_get_header(row))
        gtk_list_box_row_set_header(row, new_label(_(sl_family_title(family)), "op-family"));
}

static void sl_op_chooser_finalize(GObject *object)
{
    g_hash_table_unref(SL_OP_CHOOSER(object)->entries);
    G_OBJECT_CLASS(sl_op_chooser_parent_class)->finalize(object);
}

static void sl_op_chooser_class_init(SlOpChooserClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = sl_op_chooser_finalize;
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/op-chooser.ui");
    gtk_widget_class_bind_template_child(widget_class, SlOpChooser, list);
    gtk_widget_class_bind_template_child(widget_class, SlOpChooser, search);
    gtk_widget_class_bind_template_child(widget_class, SlOpChooser, scroller);
    gtk_widget_class_bind_template_callback(widget_class, on_row_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_search_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_shown);
    gtk_widget_class_bind_template_callback(widget_class, gtk_popover_popdown);
}

static void sl_op_chooser_init(SlOpChooser *self)
{
    self->entries = g_hash_table_new(NULL, NULL);
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_list_box_set_header_func(self->list, update_header, self, NULL);
    gtk_list_box_set_filter_func(self->list, is_listed, self, NULL);
    gtk_list_box_set_sort_func(self->list, compare_rows, NULL, NULL);
    gtk_search_entry_set_key_capture_widget(GTK_SEARCH_ENTRY(self->search), GTK_WIDGET(self));
    for (SlFamily family = 0; family < SL_FAMILY_COUNT; family++)
        for (int i = 0; i < sl_op_count(); i++)
            if (sl_op_get(i)->family == family)
                add_row(self, sl_op_get(i));
}
