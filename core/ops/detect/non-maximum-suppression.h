/* Non-maximum suppression among boxes of one size. */
#pragma once

#include "core/data/info.h"
#include "core/ops/common/plateaus.h"

/* Drops each box that shares more than `limit` of their union with an earlier one that was kept.
 * `corners` lie in a plane of that shape. */
SL_MUST_CHECK SlStatus sl_drop_overlaps(SlMaxima *corners, SlShape shape, int box_width,
                                        int box_height, double limit);
