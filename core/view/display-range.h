/* The automatic display range. One serves a whole stack or series, so that a cell that bleaches
 * grows darker and an empty slice stays dark. */
#pragma once

#include "core/view/scene.h"

/* Fills in the scene's extremes, unless it has them. The others need these. */
SlStatus sl_scene_find_extremes(SlScene *scene);

SlStatus sl_find_display_range(const SlScene *scene, double *low, double *high);

/* The same for the slice in view alone. */
SlStatus sl_find_slice_range(const SlScene *scene, double *low, double *high);
