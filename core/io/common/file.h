/* Reading bytes from an input file, with failures as messages that name it. */
#pragma once

#include "core/data/base.h"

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

/* A hash of the size and the time of last change, for files that are not held open; 0 if absent. */
uint64_t sl_path_fingerprint(const char *path);
bool sl_path_check_unchanged(const char *path, uint64_t fingerprint, GError **error);

/* True if both exist and are one file, by whatever names or links. */
bool sl_is_same_file(const char *first, const char *second);

/* The names that are not hidden, sorted. */
GPtrArray *sl_folder_list(const char *folder, GError **error);

bool sl_fail_truncated(const char *path, GError **error);

/* For image-sized blocks: NULL with a message that starts with `subject` if memory is short. */
void *sl_try_allocate(int64_t count, size_t size, const char *subject, GError **error);
