/* One of several processes that share a job. */
#pragma once

#include "core/data/info.h"

/* All zero means no sharding. */
typedef struct {
    int64_t index, count;
} SlShard;

/* Reads "K/N", or "auto" for the place of this process in a Slurm or MPI job. */
bool sl_shard_parse(const char *text, SlShard *shard, GError **error);

/* The shard's run of consecutive items. It is empty where there are more shards than items. */
SlSpan sl_shard_span(SlShard shard, SlSpan items);
