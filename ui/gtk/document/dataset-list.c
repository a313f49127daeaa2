#include "ui/gtk/document/dataset-list.h"

#include "core/io/open.h"

#include <string.h>

/* The reader's way to ask for a choice is to name the data sets. */
static bool only_asks_for_choice(const SlDatasetList *list, const GError *error)
{
    const SlDatasetInfo *first = list->datasets->pdata[0];
    const SlDatasetInfo *second = list->datasets->pdata[1];
    return !list->chosen && strstr(error->message, first->path) &&
           strstr(error->message, second->path);
}

SlDatasetList *sl_dataset_list_new(const char *path, const SlOpenOptions *options,
                                   const SlSource *source, const GError *error)
{
    g_autoptr(GPtrArray) datasets = sl_source_list_datasets(path);
    if (datasets->len < 2)
        return NULL;
    SlDatasetList *list = g_atomic_rc_box_new0(SlDatasetList);
    list->path = g_strdup(path);
    list->datasets = g_steal_pointer(&datasets);
    list->opened = sl_location_new(path, options);
    list->chosen = g_strdup(options->dataset);
    list->serial = source ? source->serial : 0;
    if (error && !only_asks_for_choice(list, error))
        list->cause = g_strdup(error->message);
    return list;
}

SlDatasetList *sl_dataset_list_ref(SlDatasetList *list)
{
    return g_atomic_rc_box_acquire(list);
}

static void clear_list(void *data)
{
    SlDatasetList *list = data;
    g_free(list->path);
    g_ptr_array_unref(list->datasets);
    sl_location_unref(list->opened);
    g_free(list->chosen);
    g_free(list->cause);
}

void sl_dataset_list_unref(SlDatasetList *list)
{
    g_atomic_rc_box_release_full(list, clear_list);
}
