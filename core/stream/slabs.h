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

/* Another image on the result's slices. It is computed with each slab, while what the two share is
 * still in the cache. It may have one slice or time point for all, which is then given once. */
typedef struct {
    /* NULL ends a list. It is called for each worker's plan. */
    const SlNode *(*find)(const SlNode *result, GError **error);
    SlSliceSink sink; /* workers may call it at once */
    bool is_awaited;  /* its sink has taken a slab before the result's does */
} SlSideOutput;

#define SL_MAX_SIDE_OUTPUTS 2

/* Workers take so many slices in turn, or what is left of a time point. */
typedef struct {
    int64_t slices;
    int worker, workers;
} SlTurns;

/* The same for one worker's turns. `sides` may be NULL. */
SlStatus sl_walk_turns(SlEvaluation *evaluation, const SlNode *node, SlSpan slices, SlTurns turns,
                       SlAccumulator *accumulator, SlSliceSink sink, const SlSideOutput *sides,
                       const SlMonitor *monitor);
