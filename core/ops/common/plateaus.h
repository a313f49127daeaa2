/* Touching maxima, which count as one peak at their centroid. */
#pragma once

#include "kernels/detect/maxima.h"

#include <glib.h>

typedef struct {
    SlMaximum first; /* where it starts, and its greatest value */
    int64_t sum_x, sum_y, size;
} SlPlateau;

/* The higher ranks ahead, and among equals the later in the plane. */
bool sl_ranks_ahead(SlMaximum a, SlMaximum b);

/* Puts `maxima` in raster order, and returns their SlPlateau, ranked by `first`. */
GArray *sl_group_plateaus(GArray *maxima, int width);

SlMaximum sl_plateau_centroid(const SlPlateau *plateau);

/* Among maxima in raster order. NULL if none is there. */
const SlMaximum *sl_find_maximum_at(const GArray *maxima, SlMaximum place);

/* A stable sort of items that start with an SlMaximum. */
void sl_sort_by_falling_value(void *items, guint count, size_t item_size);
