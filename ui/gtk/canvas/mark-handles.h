/* The points by which a mark is drawn and dragged, in the image's pixels. */
#pragma once

#include "core/data/mark.h"
#include "ui/gtk/document/toolbox.h"

/* How many points make the mark of this hand: 0 if it draws none, and INT_MAX for a polygon. */
int sl_hand_count_points(SlHand hand);

/* From an array of SlPoint. With too few it is the line that is begun, or fails. */
bool sl_mark_shape_from_points(SlHand hand, const GArray *points, SlMarkShape *shape);

/* An array of SlPoint. The first moves the whole. */
GArray *sl_mark_handles(const SlMarkShape *shape);

/* Returns the text of the new shape. */
char *sl_mark_drag(const SlMarkShape *shape, int handle, SlPoint to);
