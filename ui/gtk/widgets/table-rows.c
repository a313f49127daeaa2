#include "ui/gtk/widgets/table-rows.h"

#include "ui/gtk/widgets/widgets.h"

struct _SlTableRows {
    GObject parent_instance;
    guint count;
};

static GType get_item_type(G_GNUC_UNUSED GListModel *model)
{
    return G_TYPE_OBJECT;
}

static guint get_n_items(GListModel *model)
{
    return SL_TABLE_ROWS(model)->count;
}

static void *get_item(GListModel *model, guint position)
{
    return position < get_n_items(model) ? g_object_new(G_TYPE_OBJECT, NULL) : NULL;
}

static void list_model_init(GListModelInterface *interface)
{
    interface->get_item_type = get_item_type;
    interface->get_n_items = get_n_items;
    interface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(SlTableRows, sl_table_rows, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, list_model_init))

void sl_table_rows_set_count(SlTableRows *self, guint count)
{
    guint earlier = self->count;
    guint kept = MIN(earlier, count);
    self->count = count;
    if (count != earlier)
        g_list_model_items_changed(G_LIST_MODEL(self), kept, earlier - kept, count - kept);
}

static void sl_table_rows_class_init(G_GNUC_UNUSED SlTableRowsClass *class)
{
}

static void sl_table_rows_init(G_GNUC_UNUSED SlTableRows *self)
{
}

GStrv sl_table_list_names(const SlTable *table)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_auto(GStrv) deferred = g_strsplit(table->deferred ? table->deferred : "", " ", 0);
    g_strv_builder_addv(names, (const char **)table->names);
    g_strv_builder_addv(names, (const char **)deferred);
    return g_strv_builder_end(names);
}

void sl_menu_add_columns(GMenu *menu, const SlTable *table, const char *action)
{
    g_auto(GStrv) names = sl_table_list_names(table);
    g_autoptr(GMenu) section = g_menu_new();
    for (char **name = names; *name; name++)
        sl_menu_add(section, *name, action, g_variant_new_string(*name));
    g_menu_append_section(menu, NULL, G_MENU_MODEL(section));
}
