/* Applies one recipe to many inputs, into one folder. */
#pragma once

#include "core/engine/device-pool.h"
#include "core/export/checkpoint.h"
#include "core/jobs/shard.h"

typedef struct {
    const char *const *inputs; /* NULL-terminated */
    SlOpenOptions open;
    SlExport job; /* without its input and paths */
    const char *folder;
    const char *extension; /* of the images, as "tif"; NULL for none */
    SlShard shard;
    bool is_forced;    /* what is finished is done again */
    bool hides_folder; /* the summary names inputs from the folder that they share */

    /* Each may be NULL, and is called from any worker; the last two from one at a time. */
    bool (*is_cancelled)(void *data, int step);
    void (*progress)(void *data, double fraction);
    void (*finished)(void *data, const char *input, const SlCheckpoint *checkpoint,
                     bool was_skipped);
    void *data;
} SlBatch;

typedef struct {
    int done, skipped, failed;
} SlBatchCounts;

/* A bad input is only counted. It fails when it is cancelled, the folder cannot be written, or it
 * has a summary.csv that is not a batch's own. */
bool sl_batch_run(SlDevicePool *pool, const SlBatch *batch, SlBatchCounts *counts, GError **error);

/* As "3 done, 1 skipped as finished, 1 failed". */
char *sl_batch_counts_describe(SlBatchCounts counts);
