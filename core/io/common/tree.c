#include "core/io/common/tree.h"

#include "core/data/file-set.h"

#include <errno.h>
#include <glib/gstdio.h>

static bool is_folder(const char *path)
{
    GStatBuf status;
    return g_lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool add_files(const char *root, const char *prefix, GPtrArray *files, GError **error)
{
    g_autofree char *folder = g_build_filename(root, prefix, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return errno == ENOENT ||
               sl_fail(error, SL_ERROR_IO, _("%s: cannot be read: %s"), folder, g_strerror(errno));
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *relative = g_build_filename(prefix, name, NULL);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!is_folder(path))
            g_ptr_array_add(files, g_steal_pointer(&relative));
        else if (!add_files(root, relative, files, error))
            return false;
    }
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *sl_tree_list(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!add_files(folder, "", files, error))
        return NULL;
    g_ptr_array_sort(files, compare_paths);
    return g_steal_pointer(&files);
}

uint64_t sl_tree_fingerprint(const char *path)
{
    if (!is_folder(path))
        return sl_path_fingerprint(path);
    g_autoptr(GPtrArray) files = sl_tree_list(path, NULL);
    uint64_t sum = 0;
    for (guint i = 0; files && i < files->len; i++) {
        g_autofree char *inner = g_build_filename(path, files->pdata[i], NULL);
        sum =
            (sum + g_str_hash(files->pdata[i])) * 0x9e3779b97f4a7c15U + sl_path_fingerprint(inner);
    }
    return files ? 2 * sum + 1 : 0;
}

void sl_tree_remove_file(const char *root, const char *name)
{
    size_t length = strcspn(name, "/");
    g_autofree char *path = g_strdup_printf("%s/%.*s", root, (int)length, name);
    if (!name[length]) {
        g_unlink(path);
    } else if (is_folder(path)) {
        sl_tree_remove_file(path, name + length + 1);
        g_rmdir(path);
    }
}

void sl_tree_remove(const char *path)
{
    g_autoptr(GDir) listing = is_folder(path) ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        sl_tree_remove(inner);
    }
    (void)g_remove(path);
}

bool sl_tree_move_into(const char *from, const char *to)
{
    g_autoptr(GPtrArray) files = sl_tree_list(from, NULL);
    for (guint i = 0; files && i < files->len; i++) {
        g_autofree char *old = g_build_filename(from, files->pdata[i], NULL);
        g_autofree char *new = g_build_filename(to, files->pdata[i], NULL);
        g_autofree char *parent = g_path_get_dirname(new);
        if (g_mkdir_with_parents(parent, 0777) != 0 || g_rename(old, new) != 0)
            return false;
    }
    return files != NULL;
}
