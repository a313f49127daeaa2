/* Equal bins over a range of values, with the edges that NumPy gives float32 data. */
#pragma once

#include "core/engine/run.h"
#include "kernels/point/contrast.h"
#include "kernels/runtime/voxels.h"

/* `edges` holds them on the device. A range of one value is widened about it, as in NumPy. */
SlStatus sl_bins_make(SlRun *run, SlRange range, int count, SlBuffer *edges, SlBins *bins);

/* Zeroed counts on the device. */
SlStatus sl_allocate_counts(SlRun *run, int64_t count, SlBuffer *counts);

/* The bins that sl_bins_make() gives, without their edges. */
SlBins sl_bins_over(SlRange range, int count);

/* Adds the finite values inside the mask to `count` equal bins on the host. Those below `low` and
 * above `high` are left out. A failure adds nothing. */
SlStatus sl_count_in_bins(SlRun *run, const SlVoxels *voxels, double low, double high, int count,
                          int64_t *counts);
