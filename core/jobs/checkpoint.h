/* What became of one input of a batch, or of one shard of a volume. Each is a small file with one
 * writer, which is how processes share a folder without locks. */
#pragma once

#include "core/jobs/digest.h"

typedef struct {
    SlDigest settings, content; /* what the outputs were made with, and from */
    char *input;                /* as it was named */
    char *name;                 /* of the outputs, without their extensions */
    char *error;                /* NULL if it was done */
    /* Arrays of strings. */
    GPtrArray *files, *fingerprints; /* the outputs, by their names in their folder */
    GPtrArray *columns, *values;     /* as "label.count" and "12" */
    GPtrArray *warnings;
} SlCheckpoint;

SlCheckpoint *sl_checkpoint_new(const char *input, SlDigest settings, SlDigest content);
void sl_checkpoint_free(SlCheckpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlCheckpoint, sl_checkpoint_free)

/* NULL if it is absent, damaged or of a later version: the work is then done again. */
SlCheckpoint *sl_checkpoint_load(const char *path);
bool sl_checkpoint_save(const SlCheckpoint *checkpoint, const char *path, GError **error);

void sl_checkpoint_add_file(SlCheckpoint *checkpoint, const char *path);

/* True if output number `index` lies in the folder as it was written. */
bool sl_checkpoint_finds_file(const SlCheckpoint *checkpoint, guint index, const char *folder);

/* True if the work was done with these settings on this content. `checkpoint` may be NULL. */
bool sl_checkpoint_vouches(const SlCheckpoint *checkpoint, SlDigest settings, SlDigest content);

/* The message without the name of the input before it. */
const char *sl_checkpoint_cause(const SlCheckpoint *checkpoint, const char *message);

/* Makes the folder and its parents. */
bool sl_make_folder(const char *path, GError **error);
