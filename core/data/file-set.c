#include "core/data/file-set.h"

struct SlFileSet {
    GPtrArray *entries;
    GHashTable *by_path, *by_inode;
    GStringChunk *uses;
};

static _Thread_local SlFileSet *recording;

uint64_t sl_status_fingerprint(const struct stat *status)
{
    uint64_t modified_ns = (uint64_t)status->st_mtim.tv_sec * 1000000000U + status->st_mtim.tv_nsec;
    return (modified_ns * 0x9e3779b97f4a7c15U + (uint64_t)status->st_size) * 2 + 1;
}

static SlFileEntry examine(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (SlFileEntry){0};
    return (SlFileEntry){.fingerprint = sl_status_fingerprint(&status),
                         .device = status.st_dev,
                         .inode = status.st_ino,
                         .is_folder = S_ISDIR(status.st_mode)};
}

uint64_t sl_path_fingerprint(const char *path)
{
    return examine(path).fingerprint;
}

static guint hash_inode(const void *entry)
{
    return (guint)((const SlFileEntry *)entry)->inode;
}

static gboolean equal_inodes(const void *first, const void *second)
{
    const SlFileEntry *a = first, *b = second;
    return a->device == b->device && a->inode == b->inode;
}

static void free_entry(void *entry)
{
    g_free(((SlFileEntry *)entry)->path);
    g_free(entry);
}

SlFileSet *sl_file_set_new(void)
{
    SlFileSet *set = g_new(SlFileSet, 1);
    *set = (SlFileSet){g_ptr_array_new_with_free_func(free_entry),
                       g_hash_table_new(g_str_hash, g_str_equal),
                       g_hash_table_new(hash_inode, equal_inodes), g_string_chunk_new(256)};
    return set;
}

void sl_file_set_free(SlFileSet *set)
{
    g_hash_table_unref(set->by_path);
    g_hash_table_unref(set->by_inode);
    g_ptr_array_unref(set->entries);
    g_string_chunk_free(set->uses);
    g_free(set);
}

void sl_file_set_add(SlFileSet *set, const char *path, const char *use)
{
    if (g_hash_table_contains(set->by_path, path))
        return;
    SlFileEntry *entry = g_new(SlFileEntry, 1);
    *entry = examine(path);
    entry->path = g_strdup(path);
    entry->use = use ? g_string_chunk_insert_const(set->uses, use) : NULL;
    g_ptr_array_add(set->entries, entry);
    g_hash_table_insert(set->by_path, entry->path, entry);
    if (entry->fingerprint && !g_hash_table_contains(set->by_inode, entry))
        g_hash_table_add(set->by_inode, entry);
}

void sl_file_set_add_all(SlFileSet *set, const SlFileSet *other, const char *use)
{
    for (guint i = 0; i < other->entries->len; i++)
        sl_file_set_add(set, sl_file_set_at(other, i)->path, use);
}

guint sl_file_set_length(const SlFileSet *set)
{
    return set->entries->len;
}

const SlFileEntry *sl_file_set_at(const SlFileSet *set, guint index)
{
    return set->entries->pdata[index];
}

const SlFileEntry *sl_file_set_find(const SlFileSet *set, const char *path)
{
    SlFileEntry wanted = examine(path);
    return wanted.fingerprint ? g_hash_table_lookup(set->by_inode, &wanted) : NULL;
}

uint64_t sl_file_set_fingerprint(const SlFileSet *set, const char *path)
{
    const SlFileEntry *entry = g_hash_table_lookup(set->by_path, path);
    return entry ? entry->fingerprint : 0;
}

bool sl_file_set_is_unchanged(const SlFileSet *set)
{
    for (guint i = 0; i < set->entries->len; i++) {
        const SlFileEntry *then = sl_file_set_at(set, i);
        SlFileEntry now = examine(then->path);
        if (now.fingerprint != then->fingerprint || now.inode != then->inode)
            return false;
    }
    return true;
}

SlFileSet *sl_file_set_record(SlFileSet *set)
{
    SlFileSet *outer = recording;
    recording = set;
    return outer;
}

void sl_note_read(const char *path)
{
    if (recording)
        sl_file_set_add(recording, path, NULL);
}
