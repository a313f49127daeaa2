/* The ramp filter would turn a value that is not finite into a streak across the slice. */
#pragma once

#include "core/engine/run.h"

/* If `*values`, which are rows of `bins` on the device, have such gaps, it points them at a copy in
 * `filled` that is interpolated along the rows, and says so in a note. */
SlStatus sl_fill_gaps(SlRun *run, const float **values, int64_t rows, int bins, SlBuffer *filled);
