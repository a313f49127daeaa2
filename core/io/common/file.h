/* Reading bytes from an input file, with failures as messages that name it. */
#pragma once

#include "core/data/file-set.h"

typedef struct {
    char *path;
    int descriptor;
    bool is_unpacked; /* the descriptor and the size are those of a temporary copy */
    int64_t size;
    uint64_t fingerprint, inode;
} SlFile;

SlFile *sl_file_open(const char *path, GError **error);
SlFile *sl_file_ref(const SlFile *file);
void sl_file_unref(SlFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlFile, sl_file_unref)

/* Fails unless all of the bytes are there. */
bool sl_file_read(const SlFile *file, int64_t offset, void *bytes, int64_t size, GError **error);

/* Fails if the file has been written, replaced or removed since it was opened. */
bool sl_file_check_unchanged(const SlFile *file, GError **error);

/* The same for a file that is not held open. */
bool sl_path_check_unchanged(const char *path, uint64_t fingerprint, GError **error);

/* True for anything of that name, a broken link too. */
bool sl_path_is_taken(const char *path);

/* The absolute path with links followed. That of an absent file stays as it is. */
char *sl_path_resolve(const char *path);

/* As "~/scans/a.tif"; NULL if it lies outside the user's home, or that is the root. */
char *sl_path_from_home(const char *path);

/* Makes the folder and its parents. */
bool sl_make_folder(const char *path, GError **error);

/* True if both exist and are one file, by whatever names or links. */
bool sl_is_same_file(const char *first, const char *second);

/* The names that are not hidden, sorted. */
GPtrArray *sl_folder_list(const char *folder, GError **error);

bool sl_fail_truncated(const char *path, GError **error);

/* For image-sized blocks: NULL with a message that starts with `subject` if memory is short. */
void *sl_try_allocate(int64_t count, size_t size, const char *subject, GError **error);

/* The same test without keeping the block. It goes before a call of GLib, which aborts when memory
 * is short, on anything whose size the data decides. */
bool sl_check_memory(int64_t count, size_t size, const char *subject, GError **error);
