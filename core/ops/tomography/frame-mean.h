/* The mean of a stack's frames, cached between requests. */
#pragma once

#include "core/engine/node.h"

/* One plane per channel. With a `split` above 0 it has two slices: the mean of so many frames, and
 * that of the rest. */
const SlNode *sl_frame_mean(const SlNode *frames, int64_t split);
