#include "core/engine/open-files.h"

#include "core/io/open.h"

#define MAX_OPEN_FILES 16

typedef struct {
    char *path;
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

SlSource *sl_open_files_get(SlOpenFiles *open, const char *path, GError **error)
{
    GPtrArray *files = open->files;
    for (guint i = 0; i < files->len; i++) {
        OpenFile *file = files->pdata[i];
        if (g_str_equal(file->path, path) && sl_file_set_is_unchanged(file->source->files)) {
            g_ptr_array_add(files, g_ptr_array_steal_index(files, i));
            return file->source;
        }
    }
    SlSource *source = sl_source_open(path, NULL, error);
    if (!source)
        return NULL;
    if (files->len == MAX_OPEN_FILES)
        g_ptr_array_remove_index(files, 0);
    g_ptr_array_add(files, g_memdup2(&(OpenFile){g_strdup(path), source}, sizeof(OpenFile)));
    return source;
}
