/* Peaks from maxima of which many are equal, as in a picture of 8 bits. Touching maxima are one
 * peak at their centroid, which an earlier peak within reach suppresses. Each stage below is run
 * for all maxima before the next. */
#pragma once

#include "kernels/detect/maxima.h"
#include "kernels/runtime/union-find.h"

#include <stdlib.h>

/* The work is linear while there are no more maxima than sl_peak_cells(). */
typedef struct {
    SlFindMaxima found; /* its list and count become the peaks', the highest first */
} SlJoinPlateaus;

enum {
    SL_PEAK_DROPPED,
    SL_PEAK_UNDECIDED,
    SL_PEAK_KEPT
};

/* Of the maximum at which a plateau starts. */
typedef struct {
    uint64_t sum_x, sum_y, size;
    SlMaximum peak;
    uint32_t state, next; /* in its cell; links count from 1 */
} SlPlateauState;

/* All is on the device. The states and the cells start as zeros. */
typedef struct {
    SlFindMaxima found;
    int count;
    uint32_t *parents; /* counted from the end of the list, where a plateau starts */
    SlPlateauState *states;
    uint32_t *cells; /* the first link of each */
} SlPlateauWork;

SL_INLINE int sl_peak_cell_columns(const SlFindMaxima *job)
{
    return (int)sl_divide_up(job->width, job->reach_x + 1);
}

SL_INLINE int64_t sl_peak_cells(const SlFindMaxima *job)
{
    return sl_peak_cell_columns(job) * sl_divide_up(job->height, job->reach_y + 1);
}

/* -1 if the pixel is no maximum. */
SL_INLINE int sl_index_of_maximum(const SlPlateauWork *work, int pixel)
{
    const SlFindMaxima *job = &work->found;
    uint64_t wanted = sl_maximum_key(job->source[pixel], pixel);
    for (int first = 0, end = work->count; first < end;) {
        int middle = (first + end) / 2;
        SlMaximum at = job->maxima[middle];
        uint64_t key = sl_maximum_key(at.value, at.y * job->width + at.x);
        if (key == wanted)
            return middle;
        if (key > wanted)
            first = middle + 1;
        else
            end = middle;
    }
    return -1;
}

SL_INLINE void sl_link_plateau(const SlPlateauWork *work, int i)
{
    const SlFindMaxima *job = &work->found;
    SlMaximum own = job->maxima[i];
    for (int k = 0; k < 4; k++) {
        int x = own.x + k % 3 - 1, y = own.y + k / 3 - 1, pixel = y * job->width + x;
        if (x < 0 || x >= job->width || y < 0 || job->source[pixel] != own.value)
            continue;
        int other = sl_index_of_maximum(work, pixel);
        if (other >= 0)
            sl_union_find_join(work->parents, work->count - 1 - i, work->count - 1 - other);
    }
}

SL_INLINE void sl_sum_plateau(const SlPlateauWork *work, int i)
{
    SlMaximum own = work->found.maxima[i];
    uint32_t root = sl_union_find_flatten(work->parents, work->count - 1 - i);
    SlPlateauState *state = &work->states[work->count - 1 - root];
    sl_atomic_add(&state->sum_x, own.x);
    sl_atomic_add(&state->sum_y, own.y);
    sl_atomic_add(&state->size, 1);
}

/* With its plateau's value. */
SL_INLINE SlMaximum sl_centroid_of(const SlPlateauWork *work, int i)
{
    const SlPlateauState *state = &work->states[i];
    SlMaximum peak = {(int)rint((double)state->sum_x / (double)state->size),
                      (int)rint((double)state->sum_y / (double)state->size),
                      work->found.maxima[i].value};
    return peak;
}

/* A centroid may lie off its plateau. Its value is then the greatest within reach of it. */
SL_INLINE bool sl_needs_raising(const SlPlateauWork *work, int i, SlMaximum peak)
{
    const SlFindMaxima *job = &work->found;
    return work->states[i].size > 1 && !(job->source[peak.y * job->width + peak.x] == INFINITY);
}

SL_INLINE SlRaisePoints sl_raising_of(const SlFindMaxima *job)
{
    SlRaisePoints raising = {job->source, job->width, job->height, job->reach_x, job->reach_y,
                             NULL,        0};
    return raising;
}

SL_INLINE void sl_propose_peak(const SlPlateauWork *work, int i, SlMaximum peak)
{
    const SlFindMaxima *job = &work->found;
    SlPlateauState *state = &work->states[i];
    if (!(peak.value > job->threshold))
        return;
    state->peak = peak;
    state->state = SL_PEAK_UNDECIDED;
    uint32_t *cell = &work->cells[peak.y / (job->reach_y + 1) * sl_peak_cell_columns(job) +
                                  peak.x / (job->reach_x + 1)];
    do
        state->next = SL_ATOMIC_LOAD(cell);
    while (!sl_atomic_replace(cell, state->next, (uint32_t)i + 1));
}

/* Undecided while an earlier proposal within reach is. */
SL_INLINE uint32_t sl_judge_peak(const SlPlateauWork *work, int i)
{
    const SlFindMaxima *job = &work->found;
    SlMaximum own = work->states[i].peak;
    int left = sl_max(own.x - job->reach_x, 0) / (job->reach_x + 1);
    int right = sl_min(own.x + job->reach_x, job->width - 1) / (job->reach_x + 1);
    int top = sl_max(own.y - job->reach_y, 0) / (job->reach_y + 1);
    int bottom = sl_min(own.y + job->reach_y, job->height - 1) / (job->reach_y + 1);
    uint32_t verdict = SL_PEAK_KEPT;
    for (int row = top; row <= bottom; row++)
        for (int column = left; column <= right; column++)
            for (uint32_t link = work->cells[row * sl_peak_cell_columns(job) + column]; link > 0;
                 link = work->states[link - 1].next) {
                SlPlateauState *other = &work->states[link - 1];
                if ((int)link > i || abs(other->peak.x - own.x) > job->reach_x ||
                    abs(other->peak.y - own.y) > job->reach_y)
                    continue;
                uint32_t state = SL_ATOMIC_LOAD(&other->state);
                if (state == SL_PEAK_KEPT)
                    return SL_PEAK_DROPPED;
                verdict = state == SL_PEAK_UNDECIDED ? state : verdict;
            }
    return verdict;
}

/* The least belongs to the first peak, and its low half is the index. */
SL_INLINE uint64_t sl_peak_key(const SlPlateauWork *work, int i)
{
    return (uint64_t)~sl_float_rank(work->states[i].peak.value) << 32 | (uint32_t)i;
}
