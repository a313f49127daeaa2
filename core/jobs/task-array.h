/* A Slurm array that repeats some tasks of an earlier one must give them their old places: task 2
 * of 0-3, submitted again as --array=2, is shard 2/4 and not 0/1. So a job remembers its array. */
#pragma once

#include "core/jobs/volume-parts.h"

/* The shard's place in an earlier array of the same work that this one repeats a part of; else its
 * own. */
SlShard sl_task_array_recall(const SlParts *parts, SlShard shard);

/* In the job's folder. It does nothing outside an array. */
bool sl_task_array_remember(const SlParts *parts, SlShard shard, GError **error);
