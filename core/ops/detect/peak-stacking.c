#include "core/ops/detect/peak-stacking.h"

#include "core/ops/common/point-grid.h"
#include "kernels/detect/kernels.h"

static int64_t first_from_slice(const SlVolumePeaks *peaks, int64_t z)
{
    int64_t low = 0, high = peaks->count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (peaks->items[middle].z < z)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

SlStatus sl_outdo_peaks(SlRun *run, const SlPeakSearch *search, int64_t z, int64_t reach_z,
                        float highest, SlVolumePeaks *peaks)
{
    SL_LOCAL SlMaxima points = {0};
    SL_LOCAL SL_LIST(int64_t) indices = {0};
    int64_t end = first_from_slice(peaks, z + reach_z + 1);
    for (int64_t i = first_from_slice(peaks, z - reach_z); i < end; i++) {
        SlVolumePeak own = peaks->items[i];
        if (own.z != z && own.peak.value > -INFINITY && own.peak.value < highest) {
            SL_TRY(SL_LIST_ADD(&points, own.peak));
            SL_TRY(SL_LIST_ADD(&indices, i));
        }
    }
    if (points.count == 0)
        return SL_OK;
    SL_TRY(SL_KERNEL(run, raise_points,
                     &(SlRaisePoints){search->plane, search->width, search->height, search->reach_x,
                                      search->reach_y, points.items, points.count}));
    for (int64_t i = 0; i < indices.count; i++) {
        float *value = &peaks->items[indices.items[i]].peak.value;
        *value = points.items[i].value > *value ? -INFINITY : *value;
    }
    return SL_OK;
}

/* Equal peaks in consecutive slices. */
typedef struct {
    SlVolumePeak last;
    double sum_x, sum_y, sum_z, size;
} Column;

typedef struct {
    SL_LIST(Column) columns;
    SL_LIST(int64_t) open; /* those that end within reach of the slice at hand */
} Stacking;

static void clear_stacking(Stacking *self)
{
    sl_list_free(&self->columns);
    sl_list_free(&self->open);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stacking, clear_stacking)

typedef struct {
    const Stacking *stacking;
    float value;
    int64_t *found;
} Query;

static bool is_as_high(guint index, const void *data)
{
    const Query *query = data;
    *query->found = query->stacking->open.items[index];
    return query->stacking->columns.items[*query->found].last.peak.value == query->value;
}

static SlStatus add_slice(Stacking *self, const SlPeakSearch *search, int64_t reach_z,
                          const SlVolumePeak *peaks, int64_t count)
{
    int64_t z = peaks[0].z, open = 0;
    for (int64_t i = 0; i < self->open.count; i++)
        if (z - self->columns.items[self->open.items[i]].last.z <= MAX(reach_z, 1))
            self->open.items[open++] = self->open.items[i];
    self->open.count = open;
    g_autoptr(SlPointGrid) grid = sl_point_grid_new(
        search->width, search->height, MAX(search->reach_x, 1), MAX(search->reach_y, 1), open);
    if (!grid)
        return SL_OUT_OF_MEMORY;
    for (int64_t i = 0; i < open; i++) {
        SlMaximum last = self->columns.items[self->open.items[i]].last.peak;
        sl_point_grid_add(grid, last.x, last.y);
    }
    for (const SlVolumePeak *own = peaks; own < peaks + count; own++) {
        int64_t found = 0;
        if (!sl_point_grid_has_near(grid, own->peak.x, own->peak.y, is_as_high,
                                    &(Query){self, own->peak.value, &found})) {
            found = self->columns.count;
            SL_TRY(SL_LIST_ADD(&self->open, found));
            SL_TRY(SL_LIST_ADD(&self->columns, (Column){.last = *own}));
        } else if (self->columns.items[found].last.z < z - 1) {
            continue;
        }
        Column *column = &self->columns.items[found];
        *column = (Column){*own, column->sum_x + own->peak.x, column->sum_y + own->peak.y,
                           column->sum_z + own->z, column->size + 1};
    }
    return SL_OK;
}

SlStatus sl_stack_peaks(const SlPeakSearch *search, int64_t reach_z, SlVolumePeaks *peaks)
{
    SlVolumePeak *all = peaks->items;
    int64_t count = 0;
    for (int64_t i = 0; i < peaks->count; i++)
        if (all[i].peak.value > -INFINITY)
            all[count++] = all[i];
    g_auto(Stacking) self = {0};
    for (int64_t start = 0, end = 0; start < count; start = end) {
        while (end < count && all[end].z == all[start].z)
            end++;
        SL_TRY(add_slice(&self, search, reach_z, all + start, end - start));
    }
    peaks->count = self.columns.count;
    for (int64_t i = 0; i < peaks->count; i++) {
        Column column = self.columns.items[i];
        all[i] =
            (SlVolumePeak){{(int)nearbyint(column.sum_x / column.size),
                            (int)nearbyint(column.sum_y / column.size), column.last.peak.value},
                           (int)nearbyint(column.sum_z / column.size)};
    }
    return sl_sort_by_falling_value(all, peaks->count, sizeof *all);
}
