/* Compressed chunks through the shared reader. The library would decode them on one thread, and all
 * of each even for one row. */
#pragma once

#include "core/io/common/chunked.h"
#include "core/io/formats/hdf5/hdf5-library.h"

/* NULL for filters and types that only the library decodes. The caller holds the lock, but not
 * while it reads. After a failed read the library's own says why, or does better. */
SlChunked *sl_hdf5_chunks_new(SlHid dataset, const SlAxes *axes, SlDtype dtype);
