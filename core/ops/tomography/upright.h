/* Projections resampled so that a leaning axis stands upright, and each row is a sinogram. */
#pragma once

#include "core/engine/node.h"

/* A helper node that turns them about the point where the axis crosses the middle row. */
const SlNode *sl_turn_upright(const SlNode *projections, double center, double roll);
