/* A watershed as a maximum spanning forest rooted at the peaks. Each voxel joins its steepest
 * higher neighbour. Then, round after round, each basin without a peak joins the one behind its
 * highest pass. Further rounds do the same with basins whose peak barely rises above that pass.
 * Ties go to the lowest index, so the order of the threads does not matter. */
#pragma once

#include "kernels/runtime/union-find.h"
#include "kernels/runtime/voxels.h"

/* There are fewer than 2^32 voxels. Neighbours share a face and an object. */
typedef struct {
    SlExtent extent;
    const uint32_t *objects; /* 0 for the background */
    const float *heights;    /* above 0 on objects */
    float slopes[3];         /* of a rise of 1 in a step along x, y and z */
    int reach[3];            /* a peak is the first of its object's highest voxels this near */
    uint32_t *result;        /* 1 + the index of the basin's first voxel; 0 for the background */
    float prominence; /* 1 + a basin's pass is lower than 1 + its peak by more than this share */
} SlFloodBasins;

/* Weights of 1/4, 1/2 and 1/4 along the chosen axes, with the nearest voxel beyond the ends. */
typedef struct {
    SlExtent extent;
    const float *heights;
    bool is_smoothed[3]; /* along x, y and z */
    float *result;
} SlSmoothHeights;

/* The products are exact, so fusing them into the sums changes no bit. */
SL_INLINE float sl_smooth_three(float before, float own, float after)
{
    return 0.25F * (before + after) + 0.5F * own;
}

SL_INLINE float sl_smoothed_in_plane(const SlSmoothHeights *job, int64_t z, int x, int y)
{
    int width = job->extent.width, across = job->is_smoothed[0], down = job->is_smoothed[1];
    int left = sl_max(x - across, 0), right = sl_min(x + across, width - 1);
    float rows[3];
    for (int i = 0; i < 3; i++) {
        int row = sl_clamp(y + (i - 1) * down, 0, job->extent.height - 1);
        const float *at = job->heights + (z * job->extent.height + row) * width;
        rows[i] = sl_smooth_three(at[left], at[x], at[right]);
    }
    return sl_smooth_three(rows[0], rows[1], rows[2]);
}

/* The background stays 0. */
SL_INLINE float sl_smoothed_height(const SlSmoothHeights *job, int64_t z, int x, int y)
{
    if (job->heights[(z * job->extent.height + y) * job->extent.width + x] == 0)
        return 0;
    float own = sl_smoothed_in_plane(job, z, x, y);
    if (!job->is_smoothed[2])
        return own;
    return sl_smooth_three(sl_smoothed_in_plane(job, z - (z > 0), x, y), own,
                           sl_smoothed_in_plane(job, z + (z + 1 < job->extent.depth), x, y));
}

/* A basin's pass is the bits of its height above the complement of the basin behind it. */
#define SL_NO_PASS ((uint64_t)0)
#define SL_HAS_PEAK (~(uint64_t)0)

typedef struct {
    int x, y;
    int64_t z;
    uint32_t index;
} SlVoxelPlace;

/* The neighbour behind face 0 to 5, or the voxel itself if it has none there. */
SL_INLINE uint32_t sl_neighbor(const SlFloodBasins *job, SlVoxelPlace place, int face)
{
    SlExtent extent = job->extent;
    int axis = face / 2;
    int64_t at = axis == 0 ? place.x : axis == 1 ? place.y : place.z;
    int64_t length = axis == 0 ? extent.width : axis == 1 ? extent.height : extent.depth;
    uint32_t step = (uint32_t)(axis == 0 ? 1 : axis == 1 ? extent.width : sl_extent_pixels(extent));
    if (face % 2 ? at + 1 == length : at == 0)
        return place.index;
    uint32_t other = face % 2 ? place.index + step : place.index - step;
    return job->objects[other] == job->objects[place.index] ? other : place.index;
}

/* Joins a voxel with its steepest higher neighbour. True if it is on an object and has none. */
SL_INLINE bool sl_climb(const SlFloodBasins *job, SlVoxelPlace place)
{
    if (job->objects[place.index] == 0)
        return false;
    uint32_t next = place.index;
    float steepest = 0;
    for (int face = 0; face < 6; face++) {
        uint32_t other = sl_neighbor(job, place, face);
        float slope = (job->heights[other] - job->heights[place.index]) * job->slopes[face / 2];
        if (slope > steepest) {
            steepest = slope;
            next = other;
        }
    }
    if (next != place.index)
        sl_union_find_join(job->result, place.index, next);
    return next == place.index;
}

/* The voxels within the reach of a place, and at most `limit` steps from it. */
typedef struct {
    int left, right, top, bottom;
    int64_t front, back; /* all ends are included */
} SlSurroundings;

SL_INLINE SlSurroundings sl_surroundings(const SlFloodBasins *job, SlVoxelPlace place, int limit)
{
    int along_x = sl_min(job->reach[0], limit), along_y = sl_min(job->reach[1], limit);
    int along_z = sl_min(job->reach[2], limit);
    SlSurroundings near = {
        sl_max(place.x - along_x, 0),
        sl_min(place.x + along_x, job->extent.width - 1),
        sl_max(place.y - along_y, 0),
        sl_min(place.y + along_y, job->extent.height - 1),
        place.z > along_z ? place.z - along_z : 0,
        place.z + along_z < job->extent.depth ? place.z + along_z : job->extent.depth - 1,
    };
    return near;
}

/* Most summits are outdone close by, so the search widens in steps. 0 follows the last limit. */
SL_INLINE int sl_next_limit(const SlFloodBasins *job, int limit)
{
    return limit >= sl_max(job->reach[0], sl_max(job->reach[1], job->reach[2])) ? 0 : 3 * limit;
}

SL_INLINE bool sl_outdoes(const SlFloodBasins *job, uint32_t other, uint32_t summit)
{
    float height = job->heights[other], own = job->heights[summit];
    return (height > own || (height == own && other < summit)) &&
           job->objects[other] == job->objects[summit];
}

/* Flattens the forest, and tells each root of its basin's peak. */
SL_INLINE void sl_settle_basin(const SlFloodBasins *job, uint64_t *passes, uint32_t index)
{
    if (job->objects[index] == 0)
        return;
    uint32_t root = sl_union_find_flatten(job->result, index);
    if (SL_ATOMIC_LOAD(&passes[index]) == SL_HAS_PEAK)
        sl_atomic_raise(&passes[root], SL_HAS_PEAK);
}

SL_INLINE void sl_offer_passes(const SlFloodBasins *job, uint64_t *passes, SlVoxelPlace place)
{
    uint32_t basin = job->result[place.index];
    if (job->objects[place.index] == 0 || SL_ATOMIC_LOAD(&passes[basin]) == SL_HAS_PEAK)
        return;
    for (int face = 0; face < 6; face++) {
        uint32_t other = sl_neighbor(job, place, face), behind = job->result[other];
        if (behind == basin)
            continue;
        uint64_t height = sl_float_rank(sl_minf(job->heights[other], job->heights[place.index]));
        sl_atomic_raise(&passes[basin], height << 32 | (uint32_t)~behind);
    }
}

/* After the passes are offered: a voxel high enough above its basin's makes that a peak. Joins only
 * raise a basin's summit and lower its pass, so it stays one. */
SL_INLINE void sl_claim_peak(const SlFloodBasins *job, uint64_t *passes, uint32_t index)
{
    if (job->objects[index] == 0)
        return;
    uint64_t *place = &passes[job->result[index]], pass = SL_ATOMIC_LOAD(place);
    if (pass == SL_HAS_PEAK)
        return;
    if (pass == SL_NO_PASS || (1 + job->heights[index]) * (1 - job->prominence) >
                                  1 + sl_ranked_float((uint32_t)(pass >> 32)))
        sl_atomic_raise(place, SL_HAS_PEAK);
}

/* True if the voxel is the root of a basin that spills. Basins with peaks never do, and the others
 * each spill once, so no two peaks ever meet. */
SL_INLINE bool sl_spill(const SlFloodBasins *job, uint64_t *passes, uint32_t index)
{
    uint64_t pass = passes[index];
    if (pass == SL_NO_PASS || pass == SL_HAS_PEAK)
        return false;
    passes[index] = SL_NO_PASS;
    sl_union_find_join(job->result, index, ~(uint32_t)pass);
    return true;
}
