/* The files of one export. None may replace what the run reads or another of them, and all
 * appear together. */
#pragma once

#include "core/export/export-job.h"
#include "core/io/common/output.h"

typedef struct SlOutputs SlOutputs;

/* It borrows the job. */
SlOutputs *sl_outputs_new(const SlExport *job);
void sl_outputs_free(SlOutputs *outputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlOutputs, sl_outputs_free)

/* Makes the checks of sl_outputs_add() for a file that someone else writes. */
bool sl_outputs_reserve(SlOutputs *outputs, const char *path, GError **error);

/* Sets *output, which belongs to the set. A path of NULL gives NULL, and succeeds. */
bool sl_outputs_add(SlOutputs *outputs, const char *path, SlOutput **output, GError **error);

void sl_outputs_drop(SlOutputs *outputs, SlOutput *output);

/* As "a-007.png" for "a.png". */
char *sl_numbered_path(const char *path, int64_t number, int64_t last_number);

/* Adds such a path. Close each such output when it is written. */
SlOutput *sl_outputs_add_numbered(SlOutputs *outputs, const char *path, int64_t number,
                                  int64_t last_number, GError **error);

/* `findings` are passed to the job's before_commit. */
bool sl_outputs_commit(SlOutputs *outputs, const GPtrArray *findings, GError **error);
