/* The output folder of a batch: which input owns which name, and the checkpoints. */
#pragma once

#include "core/export/checkpoint.h"

#define SL_SUMMARY_NAME "summary"

typedef struct {
    const char *given;
    char *identity; /* its path with links followed */
    char *label; /* in the summary: `given` without the hidden folder, or with `~` for the home */
    char *name;  /* preferred for its outputs */
    char *checkpoint_path;
} SlBatchInput;

typedef struct {
    const char *path;
    char *checkpoints, *claims, *summaries; /* hidden folders inside it */
    GArray *inputs;         /* SlBatchInput; one that was named twice is there once */
    GHashTable *identities; /* of the inputs */
    const SlOpenOptions *open;
    SlFileSet *step_reads;
    SlFileSet *input_reads; /* of all inputs; listed when a file is first to be replaced */
} SlBatchFolder;

/* It borrows its arguments. `inputs` is NULL-terminated. With `hides_folder`, labels leave out the
 * folder that all inputs share. */
SlBatchFolder *sl_batch_folder_new(const char *path, const char *const *inputs, bool hides_folder,
                                   const SlExport *job, const SlOpenOptions *open);
void sl_batch_folder_free(SlBatchFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlBatchFolder, sl_batch_folder_free)

/* Makes the folder and its hidden ones. */
bool sl_batch_folder_make(const SlBatchFolder *folder, GError **error);

/* True if `earlier` owns the file, and no input or step of the batch reads it. */
bool sl_batch_folder_may_replace(SlBatchFolder *folder, const SlCheckpoint *earlier,
                                 const char *path);

/* Reserves a name for the input's outputs, against other runs too: that of `earlier`, which may be
 * NULL, else the preferred one, else that with a digest. Any file of that name with one of the
 * extensions may be replaced. */
char *sl_batch_folder_claim(SlBatchFolder *folder, const SlBatchInput *input,
                            const SlCheckpoint *earlier, const char *const *extensions,
                            GError **error);

char *sl_batch_folder_file(const SlBatchFolder *folder, const char *name, const char *extension);
