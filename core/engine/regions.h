/* What computing a box reads, by the regions that the operations declare. */
#pragma once

#include "core/engine/node.h"

typedef struct {
    const SlNode *node;
    SlBox box;
    bool is_secondary; /* it is reached through a secondary input */
    bool is_in_parts;  /* or through a step that reads in parts, so it is never held whole */
} SlNodeBox;

/* An array of SlNodeBox: the box itself, then those that it is made from, down to the files. It has
 * nothing of what fits read, nor of the input of a step that fetches that by itself. */
GArray *sl_trace_regions(const SlNode *node, SlBox box);

/* The box of a secondary input that run() reads. It has no slices if there is none. */
SlBox sl_secondary_box(const SlNode *node, int index, SlRegion region);

/* True if one of the reads is of that result, and contains the box. */
bool sl_regions_contain(const GArray *reads, const SlNode *node, SlBox box);
