#include "ui/gtk/steps/op-chooser.h"

struct _SlOpChooser {
    GtkPopover parent_instance;
    GtkEditable *search;
    GtkListBox *list;
};

G_DEFINE_FINAL_TYPE(SlOpChooser, sl_op_chooser, GTK_TYPE_POPOVER)

static void on_row_activated(SlOpChooser *self, GtkWidget *row)
{
    gtk_popover_popdown(GTK_POPOVER(self));
    gtk_widget_activate_action(GTK_WIDGET(self), "win.add-step", "s", gtk_widget_get_name(row));
}

static GtkWidget *new_label(const char *text, const char *css_class)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE,
                                    "max-width-chars", 48, NULL);
    gtk_widget_add_css_class(label, css_class);
    return label;
}

static GtkWidget *new_row(const SlOp *op)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(box), new_label(_(op->title), "op-title"));
    gtk_box_append(GTK_BOX(box), new_label(_(op->summary), "op-summary"));
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "name", op->id, "child", box, NULL);
    sl_widget_set_accessible_name(row, _(op->title));
    return row;
}

static const SlOp *op_of(void *row)
{
    return sl_op_find(gtk_widget_get_name(row), NULL);
}

static const char *search_text(SlOpChooser *self)
{
    return gtk_editable_get_text(self->search);
}

static bool matches_name(SlOpChooser *self, const SlOp *op)
{
    g_autofree char *names = g_strjoin(" ", _(op->title), op->id, NULL);
    return g_str_match_string(search_text(self), names, TRUE);
}

static gboolean matches(GtkListBoxRow *row, void *data)
{
    const SlOp *op = op_of(row);
    g_autofree char *words =
        g_strjoin(" ", _(op->title), op->id, _(op->summary), _(sl_family_title(op->family)), NULL);
    return g_str_match_string(search_text(data), words, TRUE);
}

/* An operation's exact name goes before part of a name, and that before the rest of the words. */
static int rank_of(SlOpChooser *self, GtkListBoxRow *row)
{
    const SlOp *op = op_of(row);
    if (g_ascii_strcasecmp(search_text(self), op->id) == 0)
        return 3;
    return matches_name(self, op) ? 2 : matches(row, self);
}

/* Selects the row that Enter will add. */
static void on_search_changed(SlOpChooser *self)
{
    gtk_list_box_invalidate_filter(self->list);
    GtkListBoxRow *best = NULL;
    int best_rank = 0;
    for (int i = 0; *search_text(self) && i < sl_op_count(); i++) {
        GtkListBoxRow *row = gtk_list_box_get_row_at_index(self->list, i);
        int rank = rank_of(self, row);
        best = rank > best_rank ? row : best;
        best_rank = MAX(rank, best_rank);
    }
    gtk_list_box_select_row(self->list, best);
}

static void on_search_activated(SlOpChooser *self)
{
    GtkListBoxRow *row = gtk_list_box_get_selected_row(self->list);
    if (row)
        on_row_activated(self, GTK_WIDGET(row));
}

static void on_shown(SlOpChooser *self)
{
    gtk_editable_set_text(self->search, "");
    gtk_list_box_select_row(self->list, NULL);
    gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

static void update_header(GtkListBoxRow *row, GtkListBoxRow *before, G_GNUC_UNUSED void *data)
{
    SlFamily family = op_of(row)->family;
    if (before && op_of(before)->family == family)
        gtk_list_box_row_set_header(row, NULL);
    else if (!gtk_list_box_row_get_header(row))
        gtk_list_box_row_set_header(row, new_label(_(sl_family_title(family)), "op-family"));
}

static void sl_op_chooser_class_init(SlOpChooserClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/op-chooser.ui");
    gtk_widget_class_bind_template_child(widget_class, SlOpChooser, list);
    gtk_widget_class_bind_template_child(widget_class, SlOpChooser, search);
    gtk_widget_class_bind_template_callback(widget_class, on_row_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_search_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_shown);
    gtk_widget_class_bind_template_callback(widget_class, gtk_popover_popdown);
}

static void sl_op_chooser_init(SlOpChooser *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_list_box_set_header_func(self->list, update_header, NULL, NULL);
    gtk_list_box_set_filter_func(self->list, matches, self, NULL);
    gtk_search_entry_set_key_capture_widget(GTK_SEARCH_ENTRY(self->search), GTK_WIDGET(self));
    for (SlFamily family = 0; family < SL_FAMILY_COUNT; family++)
        for (int i = 0; i < sl_op_count(); i++)
            if (sl_op_get(i)->family == family)
                gtk_list_box_append(self->list, new_row(sl_op_get(i)));
}
