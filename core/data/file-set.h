/* The files that something reads, each as it was when it was added. */
#pragma once

#include "core/data/base.h"

#include <sys/stat.h>

typedef struct {
    char *path;
    uint64_t fingerprint; /* 0 if it was absent */
    uint64_t device, inode;
    bool is_folder;
    const char *use; /* a sentence that says what reads it, or NULL */
} SlFileEntry;

typedef struct SlFileSet SlFileSet;

SlFileSet *sl_file_set_new(void);
void sl_file_set_free(SlFileSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlFileSet, sl_file_set_free)

/* A path keeps its first entry. `use` may be NULL. */
void sl_file_set_add(SlFileSet *set, const char *path, const char *use);

/* Adds the other's paths, with the files that they lead to now. */
void sl_file_set_add_all(SlFileSet *set, const SlFileSet *other, const char *use);

/* In the order of adding. */
guint sl_file_set_length(const SlFileSet *set);
const SlFileEntry *sl_file_set_at(const SlFileSet *set, guint index);

/* The entry of the file at `path`, by whatever name or link it was added; else NULL. */
const SlFileEntry *sl_file_set_find(const SlFileSet *set, const char *path);

/* The fingerprint with which exactly this path was added, or 0. */
uint64_t sl_file_set_fingerprint(const SlFileSet *set, const char *path);

bool sl_file_set_is_unchanged(const SlFileSet *set);

/* From now on, this thread's calls of sl_note_read() add to `set`, which may be NULL. Returns the
 * set before it, which the caller puts back. */
SlFileSet *sl_file_set_record(SlFileSet *set);

/* Whatever opens a file or lists a folder calls this, so no reader can leave one out. A reader
 * calls it itself only for files that it will first open later, or that a library opens for it. */
void sl_note_read(const char *path);

/* A hash of the size and the time of last change; 0 if the file is absent. */
uint64_t sl_path_fingerprint(const char *path);
uint64_t sl_status_fingerprint(const struct stat *status);
