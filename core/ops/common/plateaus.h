/* Touching maxima, which count as one peak at their centroid. */
#pragma once

#include "core/data/list.h"
#include "kernels/detect/maxima.h"

typedef struct {
    SlMaximum first; /* where it starts, and its greatest value */
    int64_t sum_x, sum_y, size;
} SlPlateau;

typedef SL_LIST(SlMaximum) SlMaxima;
typedef SL_LIST(SlPlateau) SlPlateaus;

/* The higher ranks ahead, and among equals the later in the plane. */
bool sl_ranks_ahead(SlMaximum a, SlMaximum b);

/* Puts `maxima` in raster order, and lists their plateaus, ranked by `first`. scikit-image also
 * joins touching maxima of unequal height. */
SL_MUST_CHECK SlStatus sl_group_plateaus(SlMaxima *maxima, int width, bool joins_unequal,
                                         SlPlateaus *plateaus);

SlMaximum sl_plateau_centroid(const SlPlateau *plateau);

/* Among maxima in raster order. NULL if none is there. */
const SlMaximum *sl_find_maximum_at(const SlMaxima *maxima, SlMaximum place);

/* A stable sort of items that start with an SlMaximum. */
SL_MUST_CHECK SlStatus sl_sort_by_falling_value(void *items, int64_t count, size_t item_size);
