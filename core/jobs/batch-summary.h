/* summary.csv, which any number of processes may write at once. Each text that a batch writes there
 * leaves an empty file named by its digest, and no other text is replaced. */
#pragma once

#include "core/jobs/batch-folder.h"

/* Fails if a summary.csv is there that may not be replaced. */
bool sl_batch_summary_check(const SlBatchFolder *folder, GError **error);

/* Writes it from the checkpoints that were made with these settings, by any process. */
bool sl_batch_summary_write(const SlBatchFolder *folder, SlDigest settings, GError **error);
