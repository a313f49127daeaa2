/* What became of one input of a batch, one shard of a volume, or one run of numbered files. Each is
 * a small file with one writer, which is how processes share a folder without locks.
 *
 * Checkpoints also prove ownership. Beyond the outputs that the user named, a run may replace or
 * remove a file only if a checkpoint owns it. So that a kill leaves no file without an owner, a
 * checkpoint is saved before its files take their places, and inherits those that they replace. */
#pragma once

#include "core/export/digest.h"
#include "core/io/common/output.h"

#define SL_CHECKPOINT_EXTENSION "receipt"

/* Two arrays of strings: the names of files in their folder, and their fingerprints as written. */
typedef struct {
    GPtrArray *names, *fingerprints;
} SlWrittenFiles;

typedef struct {
    SlDigest settings, content; /* what the outputs were made with, and from */
    SlDigest work;              /* equal for files that belong together; empty in version 1 */
    char *input;                /* as it was named */
    char *name;                 /* of the outputs, without their extensions */
    char *error;                /* NULL if it was done */
    SlWrittenFiles files;       /* the outputs */
    SlWrittenFiles inherited;   /* from earlier runs; none in version 1 */
    /* Arrays of strings. */
    GPtrArray *columns, *values; /* as "label.count" and "12" */
    GPtrArray *warnings;
} SlCheckpoint;

SlCheckpoint *sl_checkpoint_new(const char *input, SlDigest settings, SlDigest content);
void sl_checkpoint_free(SlCheckpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlCheckpoint, sl_checkpoint_free)

/* NULL if it is absent, damaged or of a later version: the work is then done again. */
SlCheckpoint *sl_checkpoint_load(const char *path);
bool sl_checkpoint_save(const SlCheckpoint *checkpoint, const char *path, GError **error);

/* A fingerprint as a checkpoint holds it. */
char *sl_fingerprint_format(uint64_t fingerprint);

/* The output is closed, and not yet committed. */
void sl_checkpoint_add_output(SlCheckpoint *checkpoint, const SlOutput *output);

/* Takes over the files of `earlier`, which may be NULL, that lie unchanged in the folder. */
void sl_checkpoint_inherit(SlCheckpoint *checkpoint, const SlCheckpoint *earlier,
                           const char *folder);

/* True if file number `index` lies in the folder as it was written. */
bool sl_written_file_is_in(const SlWrittenFiles *files, guint index, const char *folder);

/* True if the file at `path` is as this checkpoint or an earlier one wrote it. It may be NULL. */
bool sl_checkpoint_owns(const SlCheckpoint *checkpoint, const char *path);

/* Removes the files that it owns in the folder, then its own file there, and the folder if empty.
 */
void sl_checkpoint_discard(const SlCheckpoint *checkpoint, const char *path);

/* True if the work was done with these settings on this content. `checkpoint` may be NULL. */
bool sl_checkpoint_matches(const SlCheckpoint *checkpoint, SlDigest settings, SlDigest content);

/* The message without the name of the input before it. */
const char *sl_checkpoint_cause(const SlCheckpoint *checkpoint, const char *message);

/* Fails, with what the user can do about a file that no checkpoint owns. */
bool sl_fail_not_owned(const char *path, GError **error);
