/* Local thickness (Hildebrand and Rüegsegger 1997): for each voxel of an object, the greatest
 * diameter among the inscribed balls that reach into it. Each voxel searches a pyramid of the
 * greatest diameters in blocks of 2^k voxels a side, and skips the blocks that are too far away or
 * hold no larger ball. The result does not depend on the order of that search. */
#pragma once

#include "kernels/runtime/voxels.h"

#include <stdlib.h>

typedef struct {
    SlExtent extent;
    const float *distances; /* to the centre of the nearest voxel of the background */
    float spacing[3];       /* along x, y and z */
    bool is_flat;           /* slices are apart */
    float *result;
} SlLocalThickness;

#define SL_MAX_PYRAMID_LEVELS 32
/* From the top of a ball, the distances to both sides together fall by more than this share of a
 * step in every direction. Along a tube or a plate they do not. */
#define SL_PEAK_FALL 0.5F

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
    float ways[5][5][5]; /* the length of so many thirds of a voxel along z, y and x */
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
    for (int i = 0; i < 125; i++) {
        int x = i % 5, y = i / 5 % 5, z = i / 25;
        double across = hypot(x * (double)job->spacing[0], y * (double)job->spacing[1]);
        pyramid->ways[z][y][x] = (float)(hypot(across, z * (double)job->spacing[2]) / 3);
    }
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

/* Of neighbour 9 z + 3 y + x, where 13 is the voxel itself. NaN if there is none. */
SL_INLINE float sl_neighbor_distance(const SlLocalThickness *job, SlPlace at, int index)
{
    SlExtent extent = job->extent;
    int x = at.x + index % 3 - 1, y = at.y + index / 3 % 3 - 1, z = at.z + index / 9 - 1;
    if ((unsigned)x >= (unsigned)extent.width || (unsigned)y >= (unsigned)extent.height ||
        (unsigned)z >= (unsigned)extent.depth || (job->is_flat && z != at.z))
        return NAN;
    return job->distances[((int64_t)z * extent.height + y) * extent.width + x];
}

/* In a round pore the largest ball is centred between the voxels. The distance at a point c is
 * at most d(p) + |c - p| for each neighbour p, and about that for the best one. c moves in thirds
 * of a voxel. The gain is limited to half a step, so that the ball reaches through no wall. */
SL_INLINE float sl_peak_distance(const SlBallPyramid *pyramid, SlPlace at, float own)
{
    const SlLocalThickness *job = &pyramid->job;
    for (int p = 0; p < 13; p++) {
        float before = own - sl_neighbor_distance(job, at, p);
        float after = own - sl_neighbor_distance(job, at, 26 - p);
        int z = p / 9 == 1 ? 0 : 3, y = p / 3 % 3 == 1 ? 0 : 3, x = p % 3 == 1 ? 0 : 3;
        if (before < 0 || after < 0 || before + after < SL_PEAK_FALL * pyramid->ways[z][y][x])
            return own;
    }
    bool is_flat = job->is_flat || job->extent.depth == 1;
    float peak = own, step = sl_minf(job->spacing[0], job->spacing[1]);
    for (int c = is_flat ? 9 : 0; c < (is_flat ? 18 : 27); c++) {
        float bound = INFINITY;
        for (int p = 0; p < 27 && bound > peak; p++) {
            float way =
                pyramid->ways[abs(c / 9 - 3 * (p / 9) + 2)][abs(c / 3 % 3 - 3 * (p / 3 % 3) + 2)]
                             [abs(c % 3 - 3 * (p % 3) + 2)];
            bound = fminf(bound, sl_neighbor_distance(job, at, p) + way);
        }
        peak = sl_maxf(peak, bound);
    }
    return sl_minf(peak, own + (is_flat ? step : sl_minf(step, job->spacing[2])) / 2);
}

/* Twice the distance. A wall that lies straight along an axis is half a step nearer than the
 * centres of its voxels. Two such walls give a plate of n voxels the thickness n, whether n is even
 * or odd. */
SL_INLINE float sl_inscribed_diameter(const SlBallPyramid *pyramid, SlPlace at)
{
    const SlLocalThickness *job = &pyramid->job;
    float own = sl_neighbor_distance(job, at, 13), excess = 0;
    if (own == 0)
        return 0;
    bool faces_wall = false;
    for (int axis = 0, stride = 1; axis < 3; axis++, stride *= 3) {
        float nearer = own * (1 + 4 * FLT_EPSILON) - job->spacing[axis];
        bool before = sl_neighbor_distance(job, at, 13 - stride) <= nearer;
        bool after = sl_neighbor_distance(job, at, 13 + stride) <= nearer;
        faces_wall |= before || after;
        excess = before && after ? sl_maxf(excess, job->spacing[axis]) : excess;
    }
    return faces_wall ? 2 * own - excess : 2 * sl_peak_distance(pyramid, at, own);
}

SL_INLINE float sl_pyramid_value(const SlBallPyramid *pyramid, int level, SlPlace at)
{
    if (level == 0)
        return sl_inscribed_diameter(pyramid, at);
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
    int first = block * (1 << level), last = first + ((1 << level) - 1);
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
