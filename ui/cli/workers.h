/* The flags that spread a job: --device N,N... and --shard. */
#pragma once

#include "core/engine/device-pool.h"
#include "core/jobs/shard.h"
#include "ui/cli/options.h"

typedef struct {
    SlEngineOptions options;
    int devices[SL_MAX_WORKERS], count;
    SlShard shard;
} SlCliWorkers;

/* `shard` is the flag's value, or NULL. */
bool sl_cli_parse_workers(const SlCliEngineFlags *given, const char *shard, SlCliWorkers *workers,
                          GError **error);
