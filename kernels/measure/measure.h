/* Sums over each labelled object. All are integers, so their order does not matter. */
#pragma once

#include "kernels/runtime/atomics.h"
#include "kernels/runtime/voxels.h"

/* All zero for an absent label. A least value is kept as the greatest of the complements. */
typedef struct {
    uint64_t count, x, y, z;
    uint64_t not_finite; /* intensities */
    uint64_t total;      /* of the finite ones, signed, times sl_total_scale() */
    uint64_t squares;    /* of their distances from sl_object_middle(), times sl_squares_scale() */
    uint64_t last_z, first_z_complement;
    uint64_t max_rank, min_rank_complement;
    uint32_t label; /* in a hash table */
} SlObjectSums;

/* The values are whole numbers. Label k has slot k - 1, unless the slots are a hash table of 2^n
 * and one more. If that last one has a count, the table was too small and its sums are incomplete.
 */
typedef struct {
    SlVoxels voxels;
    const float *intensity;
    int64_t intensity_stride;
    int64_t slots;
    bool is_hashed;
    SlObjectSums *sums;
    uint32_t label_offset; /* added to each value: 1 makes an object of class 0 too */
} SlMeasureObjects;

/* These are NaN for an object with no finite intensity. */
SL_INLINE float sl_object_min(const SlObjectSums *sums)
{
    return sl_ranked_float((uint32_t)~sums->min_rank_complement);
}

SL_INLINE float sl_object_max(const SlObjectSums *sums)
{
    return sl_ranked_float((uint32_t)sums->max_rank);
}

/* The power of two that brings the largest total the object could have just below 2^62. */
SL_INLINE double sl_total_scale(const SlObjectSums *sums)
{
    float largest = sl_maxf(sl_maxf(-sl_object_min(sums), sl_object_max(sums)), 0);
    int exponent;
    (void)frexp((double)sums->count * largest, &exponent);
    return ldexp(1.0, 62 - exponent);
}

SL_INLINE double sl_object_middle(const SlObjectSums *sums)
{
    return ((double)sl_object_min(sums) + (double)sl_object_max(sums)) * 0.5;
}

SL_INLINE double sl_squares_scale(const SlObjectSums *sums)
{
    double reach = sl_object_max(sums) - sl_object_middle(sums);
    int exponent = 0;
    if (reach > 0)
        (void)frexp((double)sums->count * (reach * reach), &exponent);
    return ldexp(1.0, 62 - exponent);
}

/* Part of a row or a column, which one thread adds up. */
typedef struct {
    int64_t z;
    int x, y, step_x, step_y, length;
} SlVoxelLine;

SL_INLINE uint32_t sl_label_at(const SlMeasureObjects *job, int64_t z, int pixel)
{
    int64_t index = z * job->voxels.stride + pixel;
    uint32_t label = job->voxels.holds_labels
                         ? ((const uint32_t *)job->voxels.values)[index]
                         : (uint32_t)((const float *)job->voxels.values)[index];
    label += job->label_offset;
    return label != 0 && sl_voxel_is_inside(&job->voxels, z, pixel) ? label : 0;
}

#define SL_MAX_LABEL_PROBES 128

SL_INLINE SlObjectSums *sl_sums_of_label(const SlMeasureObjects *job, uint32_t label)
{
    if (!job->is_hashed)
        return &job->sums[label - 1];
    int64_t slot = (int64_t)(label * 0x9E3779B97F4A7C15ULL >> 32), last = job->slots - 1;
    for (int probe = 0; probe < SL_MAX_LABEL_PROBES; slot += ++probe) {
        SlObjectSums *sums = &job->sums[slot & (last - 1)];
        if (SL_ATOMIC_LOAD(&sums->label) == 0)
            sl_atomic_replace(&sums->label, 0, label);
        if (SL_ATOMIC_LOAD(&sums->label) == label)
            return sums;
    }
    return &job->sums[last];
}

SL_INLINE bool sl_has_overflowed(const SlMeasureObjects *job)
{
    return job->is_hashed && SL_ATOMIC_LOAD(&job->sums[job->slots - 1].count) > 0;
}

SL_INLINE void sl_add_object_part(SlObjectSums *sums, const SlObjectSums *part, int64_t z)
{
    sl_atomic_add(&sums->count, part->count);
    sl_atomic_add(&sums->x, part->x);
    sl_atomic_add(&sums->y, part->y);
    if (z > 0)
        sl_atomic_add(&sums->z, part->count * (uint64_t)z);
    if (part->not_finite > 0)
        sl_atomic_add(&sums->not_finite, part->not_finite);
    sl_atomic_raise(&sums->last_z, (uint64_t)z);
    sl_atomic_raise(&sums->first_z_complement, ~(uint64_t)z);
    sl_atomic_raise(&sums->max_rank, part->max_rank);
    sl_atomic_raise(&sums->min_rank_complement, part->min_rank_complement);
}

/* The first pass: everything but the totals and the squares. */
SL_INLINE void sl_survey_line(const SlMeasureObjects *job, SlVoxelLine line)
{
    if (sl_has_overflowed(job))
        return;
    const SlObjectSums nothing = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    SlObjectSums part = nothing;
    uint32_t current = 0;
    for (int i = 0; i < line.length; i++) {
        int x = line.x + i * line.step_x, y = line.y + i * line.step_y;
        int pixel = y * job->voxels.extent.width + x;
        uint32_t label = sl_label_at(job, line.z, pixel);
        if (label == 0)
            continue;
        if (label != current && current != 0) {
            sl_add_object_part(sl_sums_of_label(job, current), &part, line.z);
            part = nothing;
        }
        current = label;
        part.count++;
        part.x += (uint64_t)x;
        part.y += (uint64_t)y;
        float value = job->intensity[line.z * job->intensity_stride + pixel];
        uint64_t rank = sl_float_rank(value);
        if (!sl_is_finite(value)) {
            part.not_finite++;
            continue;
        }
        if (rank > part.max_rank)
            part.max_rank = rank;
        if (~rank > part.min_rank_complement)
            part.min_rank_complement = ~rank;
    }
    if (current != 0)
        sl_add_object_part(sl_sums_of_label(job, current), &part, line.z);
}

SL_INLINE void sl_add_totals(SlObjectSums *sums, uint64_t total, uint64_t squares)
{
    sl_atomic_add(&sums->total, total);
    if (squares > 0)
        sl_atomic_add(&sums->squares, squares);
}

/* The second pass, once each object's scale is known. */
SL_INLINE void sl_total_line(const SlMeasureObjects *job, SlVoxelLine line)
{
    if (sl_has_overflowed(job))
        return;
    uint64_t total = 0, squares = 0;
    uint32_t current = 0;
    SlObjectSums *sums = NULL;
    double scale = 0, middle = 0, squares_scale = 0;
    for (int i = 0; i < line.length; i++) {
        int pixel =
            (line.y + i * line.step_y) * job->voxels.extent.width + line.x + i * line.step_x;
        uint32_t label = sl_label_at(job, line.z, pixel);
        if (label == 0)
            continue;
        if (label != current) {
            if (current != 0)
                sl_add_totals(sums, total, squares);
            current = label;
            total = squares = 0;
            sums = sl_sums_of_label(job, label);
            scale = sl_total_scale(sums);
            middle = sl_object_middle(sums);
            squares_scale = sl_squares_scale(sums);
        }
        float value = job->intensity[line.z * job->intensity_stride + pixel];
        if (!sl_is_finite(value))
            continue;
        total += (uint64_t)llrint(value * scale);
        squares += (uint64_t)llrint((value - middle) * (value - middle) * squares_scale);
    }
    if (current != 0)
        sl_add_totals(sums, total, squares);
}
