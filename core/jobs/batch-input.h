/* One input of a batch, from its checkpoint to its files. */
#pragma once

#include "core/jobs/batch-folder.h"
#include "core/jobs/batch.h"

typedef struct {
    const SlBatch *batch;
    SlBatchFolder *folder;
    SlDigest recipe_settings; /* of the job alone */
} SlBatchContext;

/* Of the job and the images' format. `extension` may be NULL. */
SlDigest sl_batch_settings(const SlBatchContext *context, const char *extension);

/* Returns the input's checkpoint, which tells of a failure too. NULL if that cannot be saved, or
 * the work was cancelled. */
SlCheckpoint *sl_batch_input_run(const SlBatchContext *context, const SlBatchInput *input,
                                 SlEngine *engine, const SlMonitor *monitor, bool *was_skipped,
                                 GError **error);
