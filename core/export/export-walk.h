/* Schedules the slabs of an export on the workers, and hands their slices on in order. */
#pragma once

#include "core/export/export-run.h"

/* Computes the slices of a step on every idle worker. */
SlStatus sl_export_walk(SlExportRun *run, int step, SlSpan slices, SlSliceSink sink,
                        const SlSideOutput *sides);
