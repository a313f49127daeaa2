/* The fine search for the rotation axis. */
#pragma once

#include "core/ops/tomography/center.h"
#include "core/ops/tomography/views.h"

/* Moves the position by up to a few pixels, and sets the spread. `half_turn` counts the rows in 180
 * degrees; views beyond those are compared with their opposites. */
SlStatus sl_center_refine(SlDevice *host, const SlViews *views, int half_turn, SlCenter *center);
