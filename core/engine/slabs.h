/* Walks through a result in slabs that fit the memory. Reading, upload, kernels, download and
 * writing overlap. */
#pragma once

#include "core/engine/tally.h"
#include "core/engine/write-behind.h"
#include "core/io/write.h"

/* Computes the slices at every time point, and adds their findings to the tally. `writer` may be
 * NULL. Progress goes to `monitor`, as a share of the whole walk. */
SlStatus sl_walk_slabs(SlEvaluation *evaluation, const SlNode *node, SlSpan slices, SlTally *tally,
                       SlWriter *writer, const SlMonitor *monitor);
SlStatus sl_walk_slabs_into(SlEvaluation *evaluation, const SlNode *node, SlSpan slices,
                            SlTally *tally, SlSliceSink sink, const SlMonitor *monitor);
