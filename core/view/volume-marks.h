/* What is drawn over a volume: its box and axes, or the crosshair and the oblique plane's trace. */
#pragma once

#include "core/view/camera.h"

void sl_volume_marks_draw(cairo_t *cr, const SlPaneLayout *layout, const SlVolumeView *view);

/* The ends of the oblique plane's trace on an orthogonal pane, by which it is turned. False if the
 * two are parallel. */
bool sl_volume_marks_find_handles(const SlPaneLayout *layout, const SlVolumeView *view, int pane,
                                  SlPoint handles[2]);
