/* The output folder of a batch: which input owns which name, the checkpoints, and summary.csv. */
#pragma once

#include "core/jobs/checkpoint.h"

#define SL_SUMMARY_NAME "summary"

typedef struct {
    const char *given;
    char *identity; /* see sl_input_identity() */
    char *name;     /* preferred for its outputs */
    char *checkpoint_path;
} SlBatchInput;

typedef struct {
    const char *path;
    char *checkpoints, *claims; /* hidden folders inside it */
    GArray *inputs;             /* SlBatchInput; one that was named twice is there once */
    GHashTable *identities;     /* of the inputs */
} SlBatchFolder;

/* It borrows `path` and the NULL-terminated `inputs`. */
SlBatchFolder *sl_batch_folder_open(const char *path, const char *const *inputs, GError **error);
void sl_batch_folder_free(SlBatchFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlBatchFolder, sl_batch_folder_free)

/* Reserves a name for the input's outputs, against other runs too: `earlier` if given, else the
 * preferred one, else that with a digest. It is never that of a file which no batch made. */
char *sl_batch_folder_claim(const SlBatchFolder *folder, const SlBatchInput *input,
                            const char *earlier, const char *const *extensions, GError **error);

char *sl_batch_folder_file(const SlBatchFolder *folder, const char *name, const char *extension);

/* Writes summary.csv from the checkpoints that were made with these settings, by any process. */
bool sl_batch_folder_summarize(const SlBatchFolder *folder, SlDigest settings, GError **error);
