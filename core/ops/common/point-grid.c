#include "core/ops/common/point-grid.h"

#include <math.h>
#include <stdlib.h>

/* A cell's points are chained from the latest back. Links count from 1, and 0 ends a chain. */
typedef struct {
    int x, y;
    guint earlier;
} Point;

typedef struct {
    int reach, cells;
    guint shift; /* a cell is 2^shift pixels long */
} Axis;

struct SlPointGrid {
    Axis x, y;
    guint *latest;
    Point *points;
    guint count;
};

/* A search then spans at most two cells, and there are no more cells than points. */
static Axis plan_axis(int length, int reach, double spacing)
{
    guint shift = g_bit_storage((gulong)MIN(MAX(2.0 * reach, spacing), length));
    return (Axis){reach, ((length - 1) >> shift) + 1, shift};
}

static int cell_of(Axis axis, int position)
{
    return MIN(MAX(position, 0) >> axis.shift, axis.cells - 1);
}

SlPointGrid *sl_point_grid_new(int width, int height, int reach_x, int reach_y, int64_t capacity)
{
    double spacing = sqrt((double)width * height / (double)MAX(capacity, 1));
    g_autoptr(SlPointGrid) grid = g_new0(SlPointGrid, 1);
    grid->x = plan_axis(width, reach_x, spacing);
    grid->y = plan_axis(height, reach_y, spacing);
    if (SL_ALLOCATE_ZEROED(grid->latest, (int64_t)grid->x.cells * grid->y.cells) != SL_OK ||
        SL_ALLOCATE(grid->points, capacity) != SL_OK)
        return NULL;
    return g_steal_pointer(&grid);
}

void sl_point_grid_free(SlPointGrid *grid)
{
    g_free(grid->latest);
    g_free(grid->points);
    g_free(grid);
}

void sl_point_grid_add(SlPointGrid *grid, int x, int y)
{
    guint *latest = &grid->latest[cell_of(grid->y, y) * grid->x.cells + cell_of(grid->x, x)];
    grid->points[grid->count] = (Point){x, y, *latest};
    *latest = ++grid->count;
}

bool sl_point_grid_has_near(const SlPointGrid *grid, int x, int y, SlPointTest test,
                            const void *data)
{
    int left = cell_of(grid->x, x - grid->x.reach), right = cell_of(grid->x, x + grid->x.reach);
    int top = cell_of(grid->y, y - grid->y.reach), bottom = cell_of(grid->y, y + grid->y.reach);
    for (int row = top; row <= bottom; row++) {
        for (int column = left; column <= right; column++) {
            for (guint link = grid->latest[row * grid->x.cells + column]; link > 0;) {
                Point point = grid->points[link - 1];
                if (abs(point.x - x) <= grid->x.reach && abs(point.y - y) <= grid->y.reach &&
                    (!test || test(link - 1, data)))
                    return true;
                link = point.earlier;
            }
        }
    }
    return false;
}
