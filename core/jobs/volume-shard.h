/* One process's share of the slices of a volume. Each shard writes into a folder of parts beside
 * the output; whichever finds all parts finished joins them, so the result appears only whole. */
#pragma once

#include "core/export/export.h"
#include "core/io/open.h"
#include "core/jobs/shard.h"

typedef struct {
    SlShard shard;       /* as given, or its place in the Slurm array that it repeats a task of */
    SlSpan slices;       /* this shard's; there may be none */
    GPtrArray *findings; /* of these, to be freed; NULL if there was nothing left to compute */
    int64_t waiting;     /* shards that have not finished */
} SlShardOutcome;

/* An image named .h5 becomes a virtual data set, one named .zarr the store that all wrote into, and
 * one named .tif numbered TIFFs. The table gets the rows of all shards; the report is this shard's
 * own. `open` is how the input was opened. */
bool sl_volume_shard_run(SlEngine *engine, const SlExport *job, const SlOpenOptions *open,
                         SlShard shard, const SlMonitor *monitor, GPtrArray *notes,
                         SlShardOutcome *outcome, GError **error);
