#include "core/io/common/file.h"

#include "core/data/list.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_with_errno(const SlFile *file, GError **error)
{
    return sl_fail(error, SL_ERROR_IO, _("%s: cannot be read: %s"), file->path, g_strerror(errno));
}

SlFile *sl_file_open(const char *path, GError **error)
{
    g_autoptr(SlFile) file = g_atomic_rc_box_new0(SlFile);
    file->path = g_strdup(path);
    sl_note_read(path);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not block */
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        fail_with_errno(file, error);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        sl_fail(error, SL_ERROR_IO, _("%s: not a regular file"), path);
        return NULL;
    }
    file->size = status.st_size;
    file->fingerprint = sl_status_fingerprint(&status);
    file->inode = status.st_ino;
    return g_steal_pointer(&file);
}

SlFile *sl_file_ref(const SlFile *file)
{
    return g_atomic_rc_box_acquire((SlFile *)file);
}

static void clear_file(void *data)
{
    SlFile *file = data;
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->path);
}

void sl_file_unref(SlFile *file)
{
    if (file)
        g_atomic_rc_box_release_full(file, clear_file);
}

bool sl_file_read(const SlFile *file, int64_t offset, void *bytes, int64_t size, GError **error)
{
    if (offset < 0 || size > file->size - offset)
        return sl_fail_truncated(file->path, error);
    for (int64_t done = 0; done < size;) {
        ssize_t got = pread(file->descriptor, (char *)bytes + done, size - done, offset + done);
        if (got == 0)
            return sl_fail_truncated(file->path, error);
        if (got < 0 && errno != EINTR)
            return fail_with_errno(file, error);
        done += MAX(got, 0);
    }
    return true;
}

static bool fail_changed(const char *path, bool exists, GError **error)
{
    if (exists)
        return sl_fail(error, SL_ERROR_IO, _("%s: the file has changed; open it again"), path);
    return sl_fail(error, SL_ERROR_IO, _("%s: the file is gone"), path);
}

bool sl_file_check_unchanged(const SlFile *file, GError **error)
{
    struct stat status;
    bool exists = stat(file->path, &status) == 0;
    return (exists && status.st_ino == file->inode &&
            sl_status_fingerprint(&status) == file->fingerprint) ||
           fail_changed(file->path, exists, error);
}

bool sl_path_check_unchanged(const char *path, uint64_t fingerprint, GError **error)
{
    uint64_t found = sl_path_fingerprint(path);
    return (found != 0 && found == fingerprint) || fail_changed(path, found != 0, error);
}

bool sl_path_is_taken(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

char *sl_path_resolve(const char *path)
{
    char *real = realpath(path, NULL);
    char *resolved = g_strdup(real ? real : path);
    free(real);
    return resolved;
}

static char *name_from_home(const char *path, const char *home)
{
    size_t length = strlen(home);
    return length > 1 && g_str_has_prefix(path, home) && path[length] == G_DIR_SEPARATOR
               ? g_strconcat("~", path + length, NULL)
               : NULL;
}

char *sl_path_from_home(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *home = g_canonicalize_filename(g_get_home_dir(), NULL);
    g_autofree char *real_home = sl_path_resolve(home);
    char *name = name_from_home(absolute, home);
    return name ? name : name_from_home(absolute, real_home);
}

bool sl_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           sl_fail(error, SL_ERROR_IO, _("%s: the folder cannot be made: %s"), path,
                   g_strerror(errno));
}

bool sl_is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *sl_folder_list(const char *folder, GError **error)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        sl_fail(error, SL_ERROR_IO, _("%s: cannot be read: %s"), folder, g_strerror(errno));
        return NULL;
    }
    sl_note_read(folder);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            g_ptr_array_add(names, g_strdup(entry->d_name));
    closedir(listing);
    g_ptr_array_sort(names, compare_names);
    return names;
}

bool sl_fail_truncated(const char *path, GError **error)
{
    return sl_fail(error, SL_ERROR_DATA, _("%s: the file is truncated"), path);
}

static bool fail_memory(int64_t count, size_t size, const char *subject, GError **error)
{
    return sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory for %.0f MB"), subject,
                   (double)count * (double)size / 1e6);
}

void *sl_try_allocate(int64_t count, size_t size, const char *subject, GError **error)
{
    void *block = g_try_malloc_n(MAX(count, 1), size);
    if (!block)
        fail_memory(count, size, subject, error);
    return block;
}

bool sl_check_memory(int64_t count, size_t size, const char *subject, GError **error)
{
    g_autofree void *trial = NULL;
    return sl_allocate(&trial, count, size, false) == SL_OK ||
           fail_memory(count, size, subject, error);
}
