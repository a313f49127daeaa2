/* A quick way through stacks whose frames are compressed one by one, as detectors write them. The
 * library decodes on one thread, and all of each frame even for one row. */
#pragma once

#include "core/io/common/decode.h"
#include "core/io/formats/hdf5/bitshuffle.h"
#include "core/io/formats/hdf5/hdf5-library.h"

typedef struct {
    SlHid dataset;
    H5Z_filter_t codec; /* 0 if this way is closed */
    bool is_shuffled;
    SlBitshuffle bitshuffle;
    SlStorage storage;
    int64_t rows, columns; /* of a chunk, which is as wide as a frame */
} SlHdf5Chunks;

/* The caller holds the lock. */
SlHdf5Chunks sl_hdf5_chunks_describe(SlHid dataset, SlDtype dtype);

/* Reads some rows of the frames; `frames` is NULL or maps them to stored ones. The caller does not
 * hold the lock. After a failure the library's own read says why, or does better. */
bool sl_hdf5_chunks_read(const SlHdf5Chunks *chunks, const GArray *frames, SlSpan z, SlSpan y,
                         float *samples);
