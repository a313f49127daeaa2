/* Turns the peaks of each slice into those of a volume. */
#pragma once

#include "core/ops/common/prominence.h"

typedef struct {
    SlMaximum peak;
    int32_t z;
} SlVolumePeak;

typedef SL_LIST(SlVolumePeak) SlVolumePeaks;

/* The lists are in the order of the slices. */

/* Gives -INFINITY as their value to those that something in `search`'s plane, slice z, exceeds
 * within reach. `highest` is that slice's maximum. */
SlStatus sl_outdo_peaks(SlRun *run, const SlPeakSearch *search, int64_t z, int64_t reach_z,
                        float highest, SlVolumePeaks *peaks);

/* Drops those. Equal ones that follow each other through the slices become one at their centroid,
 * and of other equal ones within reach the first stays. The result is the highest first. */
SlStatus sl_stack_peaks(const SlPeakSearch *search, int64_t reach_z, SlVolumePeaks *peaks);
