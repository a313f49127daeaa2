#include "core/engine/open-files.h"

#include "core/io/open.h"

#include <glib/gstdio.h>

#define MAX_OPEN_FILES 16

typedef struct {
    char *path;
    GStatBuf status;
    SlSource *source;
} OpenFile;

struct SlOpenFiles {
    GPtrArray *files; /* the last used at the end */
};

static void free_open_file(void *data)
{
    OpenFile *file = data;
    sl_source_unref(file->source);
    g_free(file->path);
    g_free(file);
}

SlOpenFiles *sl_open_files_new(void)
{
    SlOpenFiles *files = g_new(SlOpenFiles, 1);
    files->files = g_ptr_array_new_with_free_func(free_open_file);
    return files;
}

void sl_open_files_free(SlOpenFiles *files)
{
    g_ptr_array_unref(files->files);
    g_free(files);
}

static bool is_same_file(const GStatBuf *a, const GStatBuf *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

SlSource *sl_open_files_get(SlOpenFiles *open, const char *path, GError **error)
{
    GPtrArray *files = open->files;
    GStatBuf status = {0};
    (void)g_stat(path, &status); /* a sample has no file, and opening reports a missing one */
    for (guint i = 0; i < files->len; i++) {
        OpenFile *file = files->pdata[i];
        if (g_str_equal(file->path, path) && is_same_file(&file->status, &status)) {
            g_ptr_array_add(files, g_ptr_array_steal_index(files, i));
            return file->source;
        }
    }
    SlSource *source = sl_source_open(path, NULL, error);
    if (!source)
        return NULL;
    if (files->len == MAX_OPEN_FILES)
        g_ptr_array_remove_index(files, 0);
    g_ptr_array_add(files,
                    g_memdup2(&(OpenFile){g_strdup(path), status, source}, sizeof(OpenFile)));
    return source;
}
