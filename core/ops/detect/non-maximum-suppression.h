/* Non-maximum suppression among boxes of one size. */
#pragma once

#include "core/engine/run.h"

/* Drops each box that shares more than `limit` of their union with an earlier one that was kept.
 * `corners` is an array of SlMaximum, which lie in a plane of that shape. */
void sl_drop_overlaps(GArray *corners, SlShape shape, int box_width, int box_height, double limit);
