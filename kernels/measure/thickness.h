/* Local thickness (Hildebrand and Rüegsegger 1997): for each voxel of an object, the greatest
 * diameter among the inscribed balls that reach into it. Each voxel searches a pyramid of the
 * greatest diameters in blocks of 2^k voxels a side, and skips the blocks that are too far away or
 * hold no larger ball. The result does not depend on the order of that search. */
#pragma once

#include "kernels/runtime/voxels.h"

typedef struct {
    SlExtent extent;
    const float *distances; /* to the centre of the nearest voxel of the background */
    float spacing[3];       /* along x, y and z */
    bool is_flat;           /* slices are apart */
    float *result;
} SlLocalThickness;

#define SL_MAX_PYRAMID_LEVELS 32

typedef struct {
    int width, height, depth;
    int64_t start; /* in the pyramid's memory */
} SlPyramidLevel;

/* Level 0 has the diameter of the ball about each voxel. The last has one block, or one a slice. */
typedef struct {
    SlLocalThickness job;
    float *diameters;
    int64_t size;
    int top;
    SlPyramidLevel levels[SL_MAX_PYRAMID_LEVELS];
} SlBallPyramid;

typedef struct {
    int x, y, z;
} SlPlace;

SL_INLINE int64_t sl_level_size(SlPyramidLevel level)
{
    return (int64_t)level.width * level.height * level.depth;
}

/* All but its memory. */
SL_INLINE void sl_lay_out_pyramid(const SlLocalThickness *job, SlBallPyramid *pyramid)
{
    SlPyramidLevel level = {job->extent.width, job->extent.height, (int)job->extent.depth, 0};
    pyramid->job = *job;
    for (pyramid->top = 0;; pyramid->top++) {
        pyramid->levels[pyramid->top] = level;
        pyramid->size = level.start += sl_level_size(level);
        if (level.width == 1 && level.height == 1 && (job->is_flat || level.depth == 1))
            return;
        level.width = (level.width + 1) / 2;
        level.height = (level.height + 1) / 2;
        level.depth = job->is_flat ? level.depth : (level.depth + 1) / 2;
    }
}

SL_INLINE SlPlace sl_place_in_level(SlPyramidLevel level, int64_t index)
{
    int64_t row = index / level.width;
    SlPlace place = {(int)(index % level.width), (int)(row % level.height),
                     (int)(row / level.height)};
    return place;
}

/* 0 beyond the level. */
SL_INLINE float sl_block_diameter(const SlBallPyramid *pyramid, int level, SlPlace at)
{
    SlPyramidLevel own = pyramid->levels[level];
    if ((unsigned)at.x >= (unsigned)own.width || (unsigned)at.y >= (unsigned)own.height ||
        (unsigned)at.z >= (unsigned)own.depth)
        return 0;
    return pyramid->diameters[own.start + ((int64_t)at.z * own.height + at.y) * own.width + at.x];
}

/* Twice the distance. Where the background is that near on both sides along an axis, the walls lie
 * half a step nearer than its centres, so a plate of n voxels is n thick for odd n too. */
SL_INLINE float sl_inscribed_diameter(const SlLocalThickness *job, SlPlace at)
{
    SlExtent extent = job->extent;
    const int64_t strides[3] = {1, extent.width, sl_extent_pixels(extent)};
    const bool is_inner[3] = {at.x > 0 && at.x + 1 < extent.width,
                              at.y > 0 && at.y + 1 < extent.height,
                              !job->is_flat && at.z > 0 && at.z + 1 < extent.depth};
    const float *own = job->distances + at.z * strides[2] + at.y * strides[1] + at.x;
    float excess = 0;
    for (int axis = 0; axis < 3; axis++)
        if (is_inner[axis] && sl_maxf(own[-strides[axis]], own[strides[axis]]) <=
                                  *own * (1 + 4 * FLT_EPSILON) - job->spacing[axis])
            excess = sl_maxf(excess, job->spacing[axis]);
    return 2 * *own - excess;
}

SL_INLINE float sl_pyramid_value(const SlBallPyramid *pyramid, int level, SlPlace at)
{
    if (level == 0)
        return sl_inscribed_diameter(&pyramid->job, at);
    bool is_flat = pyramid->job.is_flat;
    float greatest = 0;
    for (int i = 0; i < (is_flat ? 4 : 8); i++) {
        SlPlace child = {2 * at.x + (i & 1), 2 * at.y + (i >> 1 & 1),
                         is_flat ? at.z : 2 * at.z + (i >> 2)};
        greatest = sl_maxf(greatest, sl_block_diameter(pyramid, level - 1, child));
    }
    return greatest;
}

/* Twice the way along one axis from the nearest centre in a block to the face of a voxel. */
SL_INLINE float sl_twice_gap(int voxel, int block, int level, float spacing)
{
    int first = block << level, last = first + ((1 << level) - 1);
    return (float)sl_max(2 * sl_max(first - voxel, voxel - last) - 1, 0) * spacing;
}

SL_INLINE bool sl_ball_reaches(const SlLocalThickness *job, SlPlace voxel, SlPlace block, int level,
                               float diameter)
{
    float x = sl_twice_gap(voxel.x, block.x, level, job->spacing[0]);
    float y = sl_twice_gap(voxel.y, block.y, level, job->spacing[1]);
    float z = job->is_flat ? 0 : sl_twice_gap(voxel.z, block.z, level, job->spacing[2]);
    return x * x + y * y + z * z < diameter * diameter;
}

/* Moves `ball` to ever larger neighbours that reach the voxel, and returns the last diameter. */
SL_INLINE float sl_climb_balls(const SlBallPyramid *pyramid, SlPlace voxel, SlPlace *ball)
{
    float best = sl_block_diameter(pyramid, 0, *ball);
    int reach_z = pyramid->job.is_flat ? 0 : 1;
    for (float before = 0; best > before;) {
        SlPlace from = *ball;
        before = best;
        for (int z = from.z - reach_z; z <= from.z + reach_z; z++)
            for (int i = 0; i < 9; i++) {
                SlPlace next = {from.x + i % 3 - 1, from.y + i / 3 - 1, z};
                float diameter = sl_block_diameter(pyramid, 0, next);
                if (diameter > best && sl_ball_reaches(&pyramid->job, voxel, next, 0, diameter)) {
                    best = diameter;
                    *ball = next;
                }
            }
    }
    return best;
}

/* To the next child of the same block; false after the last, and then it is at the block. */
SL_INLINE bool sl_next_sibling(SlPlace *at, bool is_flat)
{
    int child = (at->x & 1) + 2 * (at->y & 1) + (is_flat ? 0 : 4 * (at->z & 1)) + 1;
    if (child == (is_flat ? 4 : 8)) {
        at->x >>= 1;
        at->y >>= 1;
        at->z >>= is_flat ? 0 : 1;
        return false;
    }
    at->x = (at->x & ~1) | (child & 1);
    at->y = (at->y & ~1) | (child >> 1 & 1);
    at->z = is_flat ? at->z : (at->z & ~1) | child >> 2;
    return true;
}

/* `ball` is the centre of any ball, as a guess, and becomes that of the largest. */
SL_INLINE float sl_thickness_at(const SlBallPyramid *pyramid, SlPlace voxel, SlPlace *ball)
{
    const SlLocalThickness *job = &pyramid->job;
    if (sl_block_diameter(pyramid, 0, voxel) == 0)
        return 0;
    float best = sl_block_diameter(pyramid, 0, *ball);
    if (!sl_ball_reaches(job, voxel, *ball, 0, best)) {
        *ball = voxel;
        best = sl_climb_balls(pyramid, voxel, ball);
    }
    SlPlace at = {0, 0, job->is_flat ? voxel.z : 0};
    for (int level = pyramid->top;;) {
        float diameter = sl_block_diameter(pyramid, level, at);
        bool is_better = diameter > best && sl_ball_reaches(job, voxel, at, level, diameter);
        if (is_better && level > 0) {
            at.x *= 2;
            at.y *= 2;
            at.z *= job->is_flat ? 1 : 2;
            level--;
            continue;
        }
        if (is_better) {
            *ball = at;
            best = sl_climb_balls(pyramid, voxel, ball);
        }
        while (level < pyramid->top && !sl_next_sibling(&at, job->is_flat))
            level++;
        if (level == pyramid->top)
            return best;
    }
}

/* `count` voxels of a row, each of which starts from the ball of the one before. */
SL_INLINE void sl_thickness_along(const SlBallPyramid *pyramid, SlPlace first, int count)
{
    SlExtent extent = pyramid->job.extent;
    float *row = pyramid->job.result + ((int64_t)first.z * extent.height + first.y) * extent.width;
    SlPlace ball = {-1, -1, -1};
    for (SlPlace voxel = first; voxel.x < sl_min(first.x + count, extent.width); voxel.x++)
        row[voxel.x] = sl_thickness_at(pyramid, voxel, &ball);
}
