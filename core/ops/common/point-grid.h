/* Points filed by place, so that a search for neighbours does not grow with their number. */
#pragma once

#include "core/data/list.h"

typedef struct SlPointGrid SlPointGrid;

/* For at most `capacity` points, most of them within width x height. NULL for lack of memory. */
SlPointGrid *sl_point_grid_new(int width, int height, int reach_x, int reach_y, int64_t capacity);
void sl_point_grid_free(SlPointGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlPointGrid, sl_point_grid_free)

void sl_point_grid_add(SlPointGrid *grid, int x, int y);

/* `index` counts the points in the order in which they were added. */
typedef bool (*SlPointTest)(guint index, const void *data);

/* Whether a point within reach along both axes passes the test, which may be NULL. */
bool sl_point_grid_has_near(const SlPointGrid *grid, int x, int y, SlPointTest test,
                            const void *data);
