/* The folder in which the shards of a volume leave their parts, and the joining of those. */
#pragma once

#include "core/export/estimate.h"
#include "core/export/export.h"
#include "core/export/numbered.h"
#include "core/io/write.h"
#include "core/jobs/shard.h"

#define SL_TASK_ARRAY_FILE "slurm-array" /* in a job's folder; see task-array.h */

typedef struct {
    const SlExport *job;
    SlEstimate estimate;
    bool is_hdf5, is_tiff, is_zarr;
    int64_t count; /* of the shards that have slices */
    SlDigest settings, content, work;
    char *home;   /* the folder of the outputs */
    char *all;    /* in it: "NAME.parts", hidden unless the result refers to it */
    char *folder; /* in that: this job's, named by a digest, so that two jobs never mix */
} SlParts;

/* `job` and the members before `count` are set. It sets the rest, but for `count` and `folder`. */
void sl_parts_locate(SlParts *parts, const SlOpenOptions *open);

/* The folder of this job when it is shared among so many shards. */
char *sl_parts_job_folder(const SlParts *parts, int64_t shards);
void sl_parts_set_shards(SlParts *parts, int64_t shards);
void sl_parts_clear(SlParts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlParts, sl_parts_clear)

SlSpan sl_parts_slices(const SlParts *parts, int64_t index);

/* A file of one shard, as "FOLDER/3.h5". */
char *sl_parts_file(const SlParts *parts, int64_t index, const char *extension);

/* Where the shards write numbered TIFFs or an OME-Zarr, until all are finished. */
char *sl_parts_staged_image(const SlParts *parts);

bool sl_parts_is_finished(const SlParts *parts, int64_t index);

/* The shards that have not finished. */
int64_t sl_parts_count_waiting(const SlParts *parts);

/* Once all are finished. Any number of processes may do it at once, or again. */
bool sl_parts_join(const SlParts *parts, SlEngine *engine, GError **error);
