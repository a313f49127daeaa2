/* One of several processes that share a job. */
#pragma once

#include "core/data/info.h"

/* The numbers of a Slurm array. `step` is 0 if they are not evenly spaced. */
typedef struct {
    int64_t first, last, step, count;
    int64_t ranks; /* processes in each task */
} SlTaskArray;

/* All zero means no sharding. */
typedef struct {
    int64_t index, count;
    SlTaskArray array; /* with a count of 0 outside one */
    int64_t task, rank;
} SlShard;

/* Reads "K/N", or "auto" for the place of this process in a Slurm or MPI job. */
bool sl_shard_parse(const char *text, SlShard *shard, GError **error);

/* Fails for a task of an array that is not evenly spaced, which has no place by itself. */
bool sl_shard_check(SlShard shard, GError **error);

/* The place that the same task and rank have in `array`, which is evenly spaced and has the task.
 */
SlShard sl_shard_in_array(SlShard shard, SlTaskArray array);

/* The Kth of N contiguous blocks of the items. It is empty where there are more shards than items.
 */
SlSpan sl_shard_span(SlShard shard, SlSpan items);
