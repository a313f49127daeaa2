#include "ui/gtk/window/recent.h"

#include "ui/gtk/widgets/widgets.h"

#define APPLICATION "slicelens"
#define MAX_ITEMS 8

void sl_recent_add(const char *path)
{
    g_autofree char *pictures = sl_pictures_folder();
    if (g_str_has_prefix(path, SL_SAMPLE_PREFIX) || g_str_has_prefix(path, pictures))
        return;
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autofree char *uri = g_file_get_uri(file);
    g_autofree char *type = g_content_type_guess(path, NULL, 0, NULL);
    g_mkdir_with_parents(g_get_user_data_dir(), 0700);
    gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri,
                                &(GtkRecentData){.mime_type = type,
                                                 .app_name = (char *)APPLICATION,
                                                 .app_exec = (char *)APPLICATION " %f"});
}

static int compare_newest_first(const void *a, const void *b)
{
    return g_date_time_compare(gtk_recent_info_get_modified((GtkRecentInfo *)b),
                               gtk_recent_info_get_modified((GtkRecentInfo *)a));
}

void sl_recent_fill_menu(GMenu *menu)
{
    g_menu_remove_all(menu);
    GList *items = g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()),
                               compare_newest_first);
    for (GList *link = items; link && g_menu_model_get_n_items(G_MENU_MODEL(menu)) < MAX_ITEMS;
         link = link->next) {
        if (!gtk_recent_info_has_application(link->data, APPLICATION) ||
            !gtk_recent_info_exists(link->data))
            continue;
        const char *uri = gtk_recent_info_get_uri(link->data);
        g_autofree char *path = g_filename_from_uri(uri, NULL, NULL);
        g_autofree char *name = g_filename_display_basename(path);
        sl_menu_add(menu, name, "win.open-recent", g_variant_new_string(uri));
    }
    g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);
}
