/* The points by which an outline is dragged, in the image's pixels. */
#pragma once

#include "core/data/outline.h"
#include "core/engine/param.h"

/* An array of SlPoint. First the middle, which moves the whole; then the corners, of the box
 * about an ellipse or of the shape itself; then the middles of a polygon's sides. */
GArray *sl_outline_handles(const SlOutline *outline);

/* The handles after the first that are corners. */
int sl_outline_count_corners(const SlOutline *outline);

/* These return the new outline's text. The middle of a side becomes a new corner. */
char *sl_outline_drag(const SlOutline *outline, int handle, SlPoint to);

/* The rectangle or ellipse between two opposite corners, which go to the nearest pixel edges. */
char *sl_outline_span(SlOutlineShape shape, SlPoint corner, SlPoint opposite);

/* From an array of SlPoint. */
char *sl_outline_join(const GArray *corners);
