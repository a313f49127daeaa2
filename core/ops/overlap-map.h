/* The places where a box would overlap one of the boxes so far too much. All have one size. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct SlOverlapMap SlOverlapMap;

/* Corners lie within `width` x `height`. `limit` is a share of two boxes' union. */
SlOverlapMap *sl_overlap_map_new(int width, int height, int box_width, int box_height,
                                 double limit);
void sl_overlap_map_free(SlOverlapMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlOverlapMap, sl_overlap_map_free)

/* Adds the box with that corner, unless its place is taken. */
bool sl_overlap_map_claim(SlOverlapMap *map, int x, int y);
