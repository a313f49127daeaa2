/* Projections resampled so that a leaning axis stands upright, and no view is shifted. */
#pragma once

#include "core/ops/tomography/geometry.h"

/* A helper node that undoes the geometry's roll, about its centre, and its shifts. It is the
 * projections themselves if there are neither. */
const SlNode *sl_turn_upright(const SlNode *projections, const SlScanGeometry *geometry);
