/* Where lines begin and end. Each step along a line scores 1 if an edge lies within a pixel of it,
 * and else -1. The line is the stretch with the greatest sum: the earliest, then the shortest. */
#pragma once

#include "kernels/detect/hough.h"

#define SL_WALK_BITS 32

/* At step i it is in row i and column (offset + i slope) / 2^SL_WALK_BITS, rounded down; or, unless
 * it is steep, the other way round. */
typedef struct {
    int64_t offset, slope;
    bool is_steep;
} SlLineWalk;

/* The steps from `start` up to `end`. */
typedef struct {
    int sum, start, end;
} SlStretch;

typedef struct {
    const float *edges;
    int width, height;
    const SlLineWalk *walks; /* host */
    int64_t count;
    SlStretch *best; /* host: one for each */
} SlFindLineEnds;

/* Of a part of a walk: all of it, and its best stretches from its start, to its end, and anywhere.
 */
typedef struct {
    SlStretch all, head, tail, best;
} SlWalkPart;

SL_INLINE SlStretch sl_better_stretch(SlStretch a, SlStretch b)
{
    if (a.sum != b.sum)
        return a.sum > b.sum ? a : b;
    return a.start < b.start || (a.start == b.start && a.end < b.end) ? a : b;
}

SL_INLINE SlStretch sl_join_stretches(SlStretch a, SlStretch b)
{
    SlStretch both = {a.sum + b.sum, a.start, b.end};
    return both;
}

SL_INLINE SlWalkPart sl_join_walk_parts(SlWalkPart a, SlWalkPart b)
{
    SlWalkPart both = {
        sl_join_stretches(a.all, b.all),
        sl_better_stretch(a.head, sl_join_stretches(a.all, b.head)),
        sl_better_stretch(sl_join_stretches(a.tail, b.all), b.tail),
        sl_better_stretch(sl_better_stretch(a.best, b.best), sl_join_stretches(a.tail, b.head))};
    return both;
}

SL_INLINE int sl_walk_length(const SlFindLineEnds *job, SlLineWalk walk)
{
    return walk.is_steep ? job->height : job->width;
}

SL_INLINE SlWalkPart sl_walk_line(const SlFindLineEnds *job, SlLineWalk walk, int start, int end)
{
    SlStretch none = {0, start, start};
    SlWalkPart part = {none, none, none, none};
    int64_t last = (walk.is_steep ? job->width : job->height) - 1;
    for (int i = start; i < end; i++) {
        int64_t middle = (walk.offset + i * walk.slope) >> SL_WALK_BITS;
        bool has_edge = false;
        for (int64_t at = middle - 1; at <= middle + 1; at++)
            has_edge |=
                at >= 0 && at <= last &&
                sl_is_voter(
                    job->edges[walk.is_steep ? (int64_t)i * job->width + at : at * job->width + i]);
        SlStretch step = {has_edge ? 1 : -1, i, i + 1}, after = {0, i + 1, i + 1};
        part.all = sl_join_stretches(part.all, step);
        part.head = sl_better_stretch(part.head, part.all);
        part.tail = sl_better_stretch(sl_join_stretches(part.tail, step), after);
        part.best = sl_better_stretch(part.best, part.tail);
    }
    return part;
}
