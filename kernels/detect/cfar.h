/* Detection at a constant false-alarm rate: a cell is compared with the cells around it. */
#pragma once

#include "kernels/filter/filter.h"
#include "kernels/runtime/atomics.h"

typedef enum {
    SL_CFAR_ROW,
    SL_CFAR_CROSS,
    SL_CFAR_BOX,
} SlCfarWindow;

/* What holds when a number of training cells is left. */
typedef struct {
    float margin;
    int rank; /* from 1 for the smallest; 0 takes the mean */
} SlCfarRule;

typedef struct {
    int32_t x, y;
    float value, threshold;
} SlDetection;

/* Borders mirror. A cell outside the mask, or not finite, is neither tested nor trained on. */
typedef struct {
    const float *source, *mask; /* the mask may be NULL */
    float *result;              /* 1 for a detection, else 0 */
    int width, height;
    SlCfarWindow window;
    int guard_x, guard_y, reach_x, reach_y; /* training cells lie past the guard, within reach */
    bool wants_maximum;
    const SlCfarRule *rules; /* for 0 up to all training cells */
    bool is_ordered;
    /* For a mean, the training cells' sum may be given as two planes to add, and their number too
     * unless all count. */
    const float *sums, *counts;
    int all_cells;
    SlDetection *detections; /* host; in no particular order */
    int64_t capacity;
    int64_t *count; /* host; above `capacity` if some did not fit */
} SlCfar;

/* Gives each cell that counts its value and a weight of 1, and the others two zeros. */
typedef struct {
    const float *source, *mask; /* the mask may be NULL */
    float *values, *weights;
    int64_t count;
} SlWeighCells;

SL_INLINE void sl_weigh_cell(const SlWeighCells *job, int64_t i)
{
    bool counts = sl_is_finite(job->source[i]) && (!job->mask || fabsf(job->mask[i]) > 0);
    job->values[i] = counts ? job->source[i] : 0;
    job->weights[i] = counts;
}

SL_INLINE float sl_cfar_cell(const SlCfar *job, int x, int y, bool is_interior)
{
    int at = is_interior ? y * job->width + x
                         : sl_border_index(y, job->height, SL_BORDER_MIRROR) * job->width +
                               sl_border_index(x, job->width, SL_BORDER_MIRROR);
    return !job->mask || fabsf(job->mask[at]) > 0 ? job->source[at] : NAN;
}

typedef struct {
    int count, below; /* of the cells, and of those with gain x cell < limit */
    float sum;
} SlCfarTally;

SL_INLINE SlCfarTally sl_cfar_tally(const SlCfar *job, int x, int y, bool is_interior, float gain,
                                    float limit)
{
    SlCfarTally tally = {0, 0, 0};
    for (int dy = -job->reach_y; dy <= job->reach_y; dy++) {
        int reach = job->window == SL_CFAR_BOX || dy == 0 ? job->reach_x : 0;
        int guard = dy >= -job->guard_y && dy <= job->guard_y ? job->guard_x : -1;
        for (int dx = guard + 1; dx <= reach; dx++) {
            for (int side = dx > 0 ? -1 : 1; side <= 1; side += 2) {
                float cell = sl_cfar_cell(job, x + side * dx, y + dy, is_interior);
                bool counts = sl_is_finite(cell);
                tally.count += counts;
                tally.below += counts && gain * cell < limit;
                tally.sum += counts ? cell : 0;
            }
        }
    }
    return tally;
}

SL_INLINE SlCfarTally sl_cfar_given_tally(const SlCfar *job, int x, int y)
{
    int64_t first = y * job->width + x, second = first + (int64_t)job->width * job->height;
    SlCfarTally tally = {job->counts ? (int)(job->counts[first] + job->counts[second])
                                     : job->all_cells,
                         0, job->sums[first] + job->sums[second]};
    return tally;
}

/* The greatest value that fewer than `rank` cells are below, found bit by bit. */
SL_INLINE float sl_cfar_select(const SlCfar *job, int x, int y, int rank)
{
    uint32_t found = 0;
    for (uint32_t bit = 1U << 31; bit > 0; bit >>= 1) {
        float trial = sl_ranked_float(found | bit);
        bool is_past = trial != trial && (found | bit) >> 31;
        if (!is_past && sl_cfar_tally(job, x, y, false, 1, trial).below < rank)
            found |= bit;
    }
    return sl_ranked_float(found);
}

SL_INLINE bool sl_cfar_test(const SlCfar *job, int x, int y, bool is_interior, SlDetection *found)
{
    float value = sl_cfar_cell(job, x, y, true);
    bool passes = sl_is_finite(value);
    int rows = job->window != SL_CFAR_ROW;
    for (int dy = -rows; job->wants_maximum && dy <= rows; dy++)
        for (int dx = -1; dx <= 1; dx++)
            passes = passes && !(sl_cfar_cell(job, x + dx, y + dy, is_interior) > value);
    if (!passes)
        return false;
    SlCfarTally tally =
        job->sums ? sl_cfar_given_tally(job, x, y) : sl_cfar_tally(job, x, y, is_interior, 1, 0);
    SlCfarRule rule = job->rules[tally.count];
    if (tally.count == 0)
        return false;
    /* Counting decides without a sort; only a detection needs the ordered cell itself. */
    if (job->is_ordered &&
        sl_cfar_tally(job, x, y, is_interior, rule.margin, value).below < rule.rank)
        return false;
    float level =
        job->is_ordered ? sl_cfar_select(job, x, y, rule.rank) : tally.sum / (float)tally.count;
    SlDetection detection = {x, y, value, rule.margin * level};
    *found = detection;
    return value > detection.threshold;
}

/* The two calls let the compiler drop the borders from the usual one. */
SL_INLINE bool sl_cfar_detect(const SlCfar *job, int x, int y, SlDetection *found)
{
    int rows = job->window == SL_CFAR_ROW ? 0 : sl_max(job->reach_y, 1);
    int columns = sl_max(job->reach_x, 1);
    if (x >= columns && y >= rows && x + columns < job->width && y + rows < job->height)
        return sl_cfar_test(job, x, y, true, found);
    return sl_cfar_test(job, x, y, false, found);
}
