/* What the shapes of labelled objects are worked out from. All sums are integers. */
#pragma once

#include "kernels/measure/measure.h"

typedef enum {
    /* Products of coordinates, modulo 2^64. */
    SL_SUM_XX,
    SL_SUM_YY,
    SL_SUM_ZZ,
    SL_SUM_XY,
    SL_SUM_XZ,
    SL_SUM_YZ,
    /* The voxels whose neighbour one step back is not of the object: the lines of the lattice that
     * enter it. SL_SUM_ENTRIES + k - 1 is for the steps that move along the axes in the bits of k,
     * with x the lowest: one direction along an axis, two across a face, and four across the cube.
     */
    SL_SUM_ENTRIES,
    SL_SHAPE_SUMS = SL_SUM_ENTRIES + 7,
} SlShapeSum;

/* A least coordinate is kept as the greatest of the 32-bit complements. */
typedef enum {
    SL_BOUND_LEFT,
    SL_BOUND_TOP,
    SL_BOUND_RIGHT,
    SL_BOUND_BOTTOM,
    SL_SHAPE_BOUNDS,
} SlShapeBound;

typedef struct {
    uint64_t sums[SL_SHAPE_SUMS], bounds[SL_SHAPE_BOUNDS];
} SlShapeSums;

typedef struct {
    SlMeasureObjects objects; /* which has been run, and has not overflowed */
    SlShapeSums *shapes;      /* one for each of its slots */
    int64_t first_slice;      /* the z of its first slice */
    bool is_flat;             /* slices are apart */
    /* Planes of sl_label_at(), which join slabs: the one before the first slice, and one that
     * receives the last slice. Either may be NULL. */
    const uint32_t *before;
    uint32_t *last;
} SlMeasureShapes;

/* The voxels that can be corners of their object's convex hull, and some more, in any order. */
typedef struct {
    uint32_t label; /* as from sl_label_at() */
    int x, y, z;
} SlCorner;

typedef struct {
    SlMeasureObjects objects; /* only its voxels and its offset are read */
    int64_t first_slice;
    SlCorner *corners;
    int64_t capacity;
    int64_t *count; /* host; the list is incomplete if it is above the capacity */
} SlListCorners;

SL_INLINE bool sl_is_in_plane(SlExtent extent, int x, int y)
{
    return (unsigned)x < (unsigned)extent.width && (unsigned)y < (unsigned)extent.height;
}

/* 0 beyond the plane. */
SL_INLINE uint32_t sl_label_near(const SlMeasureObjects *job, int x, int y, int64_t z)
{
    SlExtent extent = job->voxels.extent;
    return sl_is_in_plane(extent, x, y) ? sl_label_at(job, z, y * extent.width + x) : 0;
}

SL_INLINE uint32_t sl_label_behind(const SlMeasureShapes *job, int x, int y, int64_t z)
{
    SlExtent extent = job->objects.voxels.extent;
    if (z > 0)
        return sl_label_near(&job->objects, x, y, z - 1);
    return job->before && sl_is_in_plane(extent, x, y) ? job->before[y * extent.width + x] : 0;
}

SL_INLINE void sl_add_shape_part(const SlMeasureShapes *job, uint32_t label,
                                 const SlShapeSums *part)
{
    SlShapeSums *shape = job->shapes + (sl_sums_of_label(&job->objects, label) - job->objects.sums);
    for (int i = 0; i < SL_SHAPE_SUMS; i++)
        if (part->sums[i] != 0)
            sl_atomic_add(&shape->sums[i], part->sums[i]);
    for (int i = 0; i < SL_SHAPE_BOUNDS; i++)
        sl_atomic_raise(&shape->bounds[i], part->bounds[i]);
}

/* The voxels of one object along a line. `along` counts from the line's start. */
typedef struct {
    uint32_t count, first, last, entries[7];
    uint64_t along, squares;
} SlShapeRun;

SL_INLINE SlShapeSums sl_shape_of_run(const SlMeasureShapes *job, SlVoxelLine line,
                                      const SlShapeRun *run)
{
    uint64_t x = (uint64_t)line.x, y = (uint64_t)line.y, z = (uint64_t)(job->first_slice + line.z);
    uint64_t step_x = (uint64_t)line.step_x, step_y = (uint64_t)line.step_y, count = run->count;
    uint64_t sum_x = count * x + step_x * run->along, sum_y = count * y + step_y * run->along;
    SlShapeSums part;
    part.sums[SL_SUM_XX] = x * sum_x + step_x * (x * run->along + run->squares);
    part.sums[SL_SUM_YY] = y * sum_y + step_y * (y * run->along + run->squares);
    part.sums[SL_SUM_ZZ] = count * z * z;
    part.sums[SL_SUM_XY] = step_x ? y * sum_x : x * sum_y;
    part.sums[SL_SUM_XZ] = z * sum_x;
    part.sums[SL_SUM_YZ] = z * sum_y;
    for (int i = 0; i < 7; i++)
        part.sums[SL_SUM_ENTRIES + i] = run->entries[i];
    part.bounds[SL_BOUND_LEFT] = count > 0 ? ~(uint32_t)(x + step_x * run->first) : 0;
    part.bounds[SL_BOUND_TOP] = count > 0 ? ~(uint32_t)(y + step_y * run->first) : 0;
    part.bounds[SL_BOUND_RIGHT] = count > 0 ? x + step_x * run->last : 0;
    part.bounds[SL_BOUND_BOTTOM] = count > 0 ? y + step_y * run->last : 0;
    return part;
}

SL_INLINE void sl_count_entries(const SlMeasureShapes *job, int x, int y, int64_t z, uint32_t label,
                                uint32_t *entries)
{
    const SlMeasureObjects *objects = &job->objects;
    entries[0] += sl_label_near(objects, x - 1, y, z) != label;
    entries[1] += sl_label_near(objects, x, y - 1, z) != label;
    for (int side = -1; side <= 1; side += 2)
        entries[2] += sl_label_near(objects, x + side, y - 1, z) != label;
    if (job->is_flat)
        return;
    entries[3] += sl_label_behind(job, x, y, z) != label;
    for (int side = -1; side <= 1; side += 2) {
        entries[4] += sl_label_behind(job, x + side, y, z) != label;
        entries[5] += sl_label_behind(job, x, y + side, z) != label;
        entries[6] += sl_label_behind(job, x - 1, y + side, z) != label;
        entries[6] += sl_label_behind(job, x + 1, y + side, z) != label;
    }
}

/* Adds all objects on the line but the last. Returns the label of that one, or 0, and its part. */
SL_INLINE uint32_t sl_shape_line(const SlMeasureShapes *job, SlVoxelLine line, SlShapeSums *rest)
{
    const SlShapeRun nothing = {0, 0, 0, {0, 0, 0, 0, 0, 0, 0}, 0, 0};
    SlExtent extent = job->objects.voxels.extent;
    SlShapeRun run = nothing;
    uint32_t current = 0;
    for (int i = 0; i < line.length; i++) {
        int x = line.x + i * line.step_x, y = line.y + i * line.step_y;
        uint32_t label = sl_label_at(&job->objects, line.z, y * extent.width + x);
        if (job->last && line.z == extent.depth - 1)
            job->last[y * extent.width + x] = label;
        if (label == 0)
            continue;
        if (label != current && current != 0) {
            SlShapeSums part = sl_shape_of_run(job, line, &run);
            sl_add_shape_part(job, current, &part);
            run = nothing;
        }
        current = label;
        run.first = run.count++ == 0 ? (uint32_t)i : run.first;
        run.last = (uint32_t)i;
        run.along += (uint64_t)i;
        run.squares += (uint64_t)i * (uint64_t)i;
        sl_count_entries(job, x, y, line.z, label, run.entries);
    }
    *rest = sl_shape_of_run(job, line, &run);
    return current;
}

/* The label is 0 for the background, and for a voxel halfway between two others of its object. */
SL_INLINE SlCorner sl_corner_at(const SlListCorners *job, int x, int y, int64_t z)
{
    const SlMeasureObjects *objects = &job->objects;
    SlCorner corner = {sl_label_near(objects, x, y, z), x, y, (int)(job->first_slice + z)};
    int directions = z > 0 && z + 1 < objects->voxels.extent.depth ? 13 : 4;
    for (int i = 14; corner.label != 0 && i < 14 + directions; i++) {
        int dx = i % 3 - 1, dy = i / 3 % 3 - 1, dz = i / 9 - 1;
        if (sl_label_near(objects, x + dx, y + dy, z + dz) == corner.label &&
            sl_label_near(objects, x - dx, y - dy, z - dz) == corner.label)
            corner.label = 0;
    }
    return corner;
}
