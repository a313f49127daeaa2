/* Decoding many frames or files at once. */
#pragma once

#include "core/data/base.h"

typedef bool (*SlTask)(const void *data, int64_t index, GError **error);

/* Runs the task for each index below `count`, on several threads. It stops after a failure, and
 * reports that of the lowest index. */
bool sl_run_tasks(int64_t count, SlTask task, const void *data, GError **error);

/* The most threads on one call's tasks, its own included; 0 for one per core. A program sets it
 * before it opens an input. */
void sl_set_decoding_threads(int threads);
