/* What a file of values holds beside them: the valid region, and in HDF5 the raw intensities behind
 * them. */
#pragma once

#include "core/export/export-run.h"

/* Says in the encoding which of them the run's file gets. What it points to lasts with the plan. */
void sl_side_outputs_declare(const SlExportRun *run, SlEncoding *encoding);

typedef struct {
    SlSideOutput list[SL_MAX_SIDE_OUTPUTS + 1]; /* for sl_export_walk() */

    const SlExportRun *run;
    SlValidRegion *valid;
    SlShape valid_shape;
    int64_t first_slice;
    SlWriter *raw_writer;
} SlSideOutputs;

/* The run's slices go to `valid` from its slice `first_slice` on, and to the writer's raw
 * intensities. Each may be NULL. */
void sl_side_outputs_init(SlSideOutputs *sides, const SlExportRun *run, SlValidRegion *valid,
                          int64_t first_slice, SlWriter *raw_writer);
