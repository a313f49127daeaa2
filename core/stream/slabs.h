/* Walks through a result in slabs that fit the memory. Reading, upload, kernels, download and
 * writing overlap. */
#pragma once

#include "core/stream/accumulator.h"
#include "core/stream/write-behind.h"

typedef struct {
    int64_t slices;
    double bytes;          /* about the most that the walk holds */
    double min_bytes;      /* that a single slice is sure to need */
    const SlNode *largest; /* which needs those */
} SlSlabSize;

SlSlabSize sl_slab_size(const SlNode *node, SlSpan slices, const SlDevice *device);

/* Computes the slices at every time point, and adds their findings to the accumulator. `sink.take`
 * may be NULL. Progress goes to `monitor`, as a share of the whole walk, or of a long fit within
 * it. */
SlStatus sl_walk_slabs_into(SlEvaluation *evaluation, const SlNode *node, SlSpan slices,
                            SlAccumulator *accumulator, SlSliceSink sink, const SlMonitor *monitor);

/* Workers take so many slices in turn, or what is left of a time point. */
typedef struct {
    int64_t slices;
    int worker, workers;
} SlTurns;

/* The same for one worker's turns. */
SlStatus sl_walk_turns(SlEvaluation *evaluation, const SlNode *node, SlSpan slices, SlTurns turns,
                       SlAccumulator *accumulator, SlSliceSink sink, const SlMonitor *monitor);
