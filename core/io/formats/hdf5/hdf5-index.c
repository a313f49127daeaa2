#include "core/io/formats/hdf5/hdf5-index.h"

#include "core/io/formats/hdf5/hdf5-dataset.h"

#include <string.h>

#define MAX_DEPTH 32
#define MAX_LINKS 200000

typedef struct {
    GPtrArray *entries;
    GHashTable *by_path;
    GHashTable *objects; /* identity to number */
    GString *path;
    int depth, links;
} Walk;

static void free_entry(void *data)
{
    SlHdf5Entry *entry = data;
    g_hash_table_unref(entry->by_path);
    g_free(entry->path);
    g_free(entry);
}

static void add_entry(Walk *walk, SlHdf5Entry entry)
{
    entry.path = g_strdup(walk->path->str);
    entry.name = strrchr(entry.path, '/') + 1;
    entry.by_path = g_hash_table_ref(walk->by_path);
    SlHdf5Entry *stored = g_memdup2(&entry, sizeof entry);
    g_ptr_array_add(walk->entries, stored);
    g_hash_table_insert(walk->by_path, stored->path, stored);
}

/* Numbers objects from 1, in the order in which they are first seen. */
static int number_object(Walk *walk, SlHid object, bool *is_new)
{
    H5G_stat_t status = {0};
    H5Gget_objinfo(object, ".", true, &status);
    /* By path, since an external file gets a new number each time that it is opened. */
    g_autofree char *holder = sl_hdf5_holder_path(object);
    g_autofree char *canonical = g_canonicalize_filename(holder, NULL);
    char *identity = g_strdup_printf("%lx %lx %s", status.objno[0], status.objno[1], canonical);
    int number = GPOINTER_TO_INT(g_hash_table_lookup(walk->objects, identity));
    *is_new = number == 0;
    if (*is_new)
        number = (int)g_hash_table_size(walk->objects) + 1;
    g_hash_table_insert(walk->objects, identity, GINT_TO_POINTER(number));
    return number;
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *data);

static void visit_object(Walk *walk, SlHid object)
{
    bool is_new;
    SlHdf5Entry entry = {.object = number_object(walk, object, &is_new)};
    if (H5Iget_type(object) == H5I_DATASET) {
        entry.dtype = sl_hdf5_describe(object, &entry.axes);
        if (entry.dtype != SL_DTYPE_AUTO)
            add_entry(walk, entry);
    } else if (is_new && walk->depth < MAX_DEPTH) {
        walk->depth++;
        H5Literate(object, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_link, walk);
        walk->depth--;
    }
}

/* A data set that a source holds open can be opened again only with the same properties. */
static SlHid open_object(SlHid group, const char *name)
{
    SlHid object = H5Oopen(group, name, H5P_DEFAULT);
    if (object >= 0)
        return object;
    g_auto(SlHid) access = sl_hdf5_dataset_access();
    return H5Dopen2(group, name, access);
}

static herr_t visit_link(hid_t group, const char *name, G_GNUC_UNUSED const H5L_info_t *link,
                         void *data)
{
    Walk *walk = data;
    size_t parent_length = walk->path->len;
    g_string_append_printf(walk->path, "/%s", name);
    g_auto(SlHid) object = open_object(group, name);
    if (object < 0)
        add_entry(walk, (SlHdf5Entry){0});
    else
        visit_object(walk, object);
    g_string_truncate(walk->path, parent_length);
    return ++walk->links >= MAX_LINKS;
}

GPtrArray *sl_hdf5_index_new(SlHid file)
{
    g_autoptr(GHashTable) objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    Walk walk = {g_ptr_array_new_with_free_func(free_entry), by_path, objects, path, 0, 0};
    g_auto(SlHid) root = H5Oopen(file, "/", H5P_DEFAULT);
    visit_object(&walk, root);
    return walk.entries;
}

const SlHdf5Entry *sl_hdf5_index_find(const GPtrArray *index, const char *path)
{
    return index->len > 0 ? g_hash_table_lookup(((SlHdf5Entry *)index->pdata[0])->by_path, path)
                          : NULL;
}

const SlHdf5Entry *sl_hdf5_index_sibling(const GPtrArray *index, const SlHdf5Entry *entry,
                                         const char *name)
{
    g_autofree char *path =
        g_strdup_printf("%.*s%s", (int)(entry->name - entry->path), entry->path, name);
    return sl_hdf5_index_find(index, path);
}

const SlHdf5Entry *sl_hdf5_index_find_beside(const GPtrArray *index, const SlHdf5Entry *entry,
                                             const char *name)
{
    const SlHdf5Entry *found = sl_hdf5_index_sibling(index, entry, name);
    for (guint i = 0; !found && i < index->len; i++) {
        const SlHdf5Entry *alias = index->pdata[i];
        if (alias->object == entry->object)
            found = sl_hdf5_index_sibling(index, alias, name);
    }
    return found;
}

const SlHdf5Entry *sl_hdf5_index_find_near(const GPtrArray *index, const SlHdf5Entry *entry,
                                           const char *relative)
{
    const SlHdf5Entry *found = sl_hdf5_index_find_beside(index, entry, relative);
    g_autofree char *group = g_strdup(entry->path);
    for (char *slash; !found && (slash = strrchr(group, '/'));) {
        *slash = '\0';
        g_autofree char *path = g_strconcat(group, "/", relative, NULL);
        found = sl_hdf5_index_find(index, path);
    }
    return found;
}

static SlHid open_entry(const SlHdf5File *file, const SlHdf5Entry *entry)
{
    return entry ? open_object(file->file, entry->path) : H5I_INVALID_HID;
}

char *sl_hdf5_entry_text(const SlHdf5File *file, const SlHdf5Entry *entry, const char *attribute)
{
    g_auto(SlHid) object = open_entry(file, entry);
    char *text = sl_hdf5_text_attribute(object, attribute);
    return text ? text : g_strdup("");
}

int sl_hdf5_entry_numbers(const SlHdf5File *file, const SlHdf5Entry *entry, const char *attribute,
                          double *values, int capacity)
{
    g_auto(SlHid) object = open_entry(file, entry);
    return sl_hdf5_number_attribute(object, attribute, values, capacity);
}

double sl_hdf5_entry_value(const SlHdf5File *file, const SlHdf5Entry *entry, double absent)
{
    g_autoptr(GArray) values =
        entry ? sl_hdf5_read_numbers(file->file, file->name, entry->path, NULL, NULL) : NULL;
    return values && values->len > 0 ? g_array_index(values, double, 0) : absent;
}
