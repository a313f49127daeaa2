/* The table of `measure`. The node has its intensities as the secondary input "intensity". */
#pragma once

#include "core/ops/measure/shape.h"

/* The least that gives all the columns that are shown, exported or used. */
SlObjectDetail sl_wanted_detail(const SlNode *node);

SlStatus sl_begin_object_table(SlRun *run, SlObjectDetail detail);

/* `objects` are merged: those of the chosen intensity, then of each channel if there are several.
 * `scale` is read only for shapes. */
SlStatus sl_add_object_rows(SlRun *run, SlObjectAccumulator *objects, const SlShapeScale *scale,
                            int64_t t);
