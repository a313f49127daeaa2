/* Connected components. Each row is packed into bits and cut into runs, which are numbered in
 * raster order and joined with those they touch. An object's root is then its first run. */
#pragma once

#include "kernels/runtime/union-find.h"
#include "kernels/runtime/voxels.h"

/* Numbers the objects from 1 by their first voxels. Voxels with different labels never join. */
typedef struct {
    SlVoxels voxels;
    int64_t object_class;
    int connectivity; /* along how many axes a neighbour may lie one step away */
    bool is_flat;     /* slices do not touch */
    int64_t min_size;
    bool drops_border; /* objects that touch a face of the volume, or the outside */
    uint32_t *result;
    int64_t *count; /* host */
} SlLabelObjects;

/* 1 on objects and, inside the mask, on the holes; else 0. */
typedef struct {
    SlVoxels voxels;
    const uint32_t *holes;
    float *result;
} SlFillHoles;

#define SL_WORD_BITS 32
/* As the size of an object on the border. No sum of real sizes reaches it. */
#define SL_SIZE_DROPPED ((uint64_t)1 << 62)

typedef struct {
    int words_per_row;
    uint32_t *members, *starts; /* a bit for each voxel */
    uint32_t *runs_before;      /* for each word */
    uint32_t *parents;          /* for each run, as are the following */
    uint64_t *sizes;            /* at roots, counted up to min_size; NULL if all are kept */
    uint32_t *numbers;          /* at roots: the label, or 0 */
} SlRuns;

SL_INLINE int sl_count_bits(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

SL_INLINE int sl_lowest_bit(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __ffs((int)bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

SL_INLINE bool sl_labels_stay_apart(const SlLabelObjects *job)
{
    return job->voxels.holds_labels &&
           (job->object_class == SL_ANY_CLASS || job->object_class == SL_EVERY_CLASS);
}

SL_INLINE bool sl_filters_objects(const SlLabelObjects *job)
{
    return job->min_size > 1 || job->drops_border;
}

/* 0 for the background. Neighbours join when their keys are equal. */
SL_INLINE uint32_t sl_object_key(const SlLabelObjects *job, int64_t z, int pixel)
{
    const SlVoxels *voxels = &job->voxels;
    uint32_t key = sl_labels_stay_apart(job)
                       ? ((const uint32_t *)voxels->values)[z * voxels->stride + pixel] +
                             (job->object_class == SL_EVERY_CLASS)
                       : sl_is_of_class(sl_voxel_value(voxels, z, pixel), job->object_class);
    return sl_voxel_is_inside(voxels, z, pixel) ? key : 0;
}

/* The run of a member. Rows count through the slices. */
SL_INLINE uint32_t sl_run_at(const SlRuns *runs, int64_t row, int x)
{
    int64_t word = row * runs->words_per_row + x / SL_WORD_BITS;
    uint32_t so_far = runs->starts[word] << (SL_WORD_BITS - 1 - x % SL_WORD_BITS);
    return runs->runs_before[word] + (uint32_t)sl_count_bits(so_far) - 1;
}

typedef struct {
    int64_t word, row, z;
    int y, column; /* the column counts words */
} SlWordPlace;

SL_INLINE SlWordPlace sl_word_place(const SlRuns *runs, int height, int64_t row, int column)
{
    SlWordPlace place = {row * runs->words_per_row + column, row, row / height, (int)(row % height),
                         column};
    return place;
}

/* Joins each voxel in `touching` with the one at (dx, dy, dz) from it. */
SL_INLINE void sl_join_runs(const SlLabelObjects *job, const SlRuns *runs, SlWordPlace place,
                            uint32_t touching, int dx, int dy, int dz)
{
    SlExtent extent = job->voxels.extent;
    for (; touching != 0; touching &= touching - 1) {
        int x = place.column * SL_WORD_BITS + sl_lowest_bit(touching);
        int pixel = place.y * extent.width + x;
        if (sl_labels_stay_apart(job) &&
            sl_object_key(job, place.z, pixel) !=
                sl_object_key(job, place.z + dz, pixel + dy * extent.width + dx))
            continue;
        sl_union_find_join(runs->parents, sl_run_at(runs, place.row, x),
                           sl_run_at(runs, place.row + (int64_t)dz * extent.height + dy, x + dx));
    }
}

/* Joins the runs of a word with those of the earlier rows. Where two runs first touch, one of them
 * starts. */
SL_INLINE void sl_link_word(const SlLabelObjects *job, const SlRuns *runs, SlWordPlace place)
{
    uint32_t members = runs->members[place.word], starts = runs->starts[place.word];
    int height = job->voxels.extent.height, rows = job->is_flat || place.z == 0 ? 1 : 4;
    for (int i = 0; i < rows && members != 0; i++) {
        int dz = i == 0 ? 0 : -1, dy = i == 0 ? -1 : i - 2;
        int spare_axes = job->connectivity - (dz != 0) - (dy != 0);
        if (spare_axes < 0 || place.y + dy < 0 || place.y + dy >= height)
            continue;
        int64_t other = place.word + ((int64_t)dz * height + dy) * runs->words_per_row;
        uint32_t other_members = runs->members[other], other_starts = runs->starts[other];
        sl_join_runs(job, runs, place, members & other_members & (starts | other_starts), 0, dy,
                     dz);
        if (spare_axes == 0)
            continue;
        uint32_t before = place.column > 0 ? runs->members[other - 1] : 0;
        uint32_t after = place.column + 1 < runs->words_per_row ? runs->starts[other + 1] : 0;
        sl_join_runs(job, runs, place, starts & (other_members << 1 | before >> 31), -1, dy, dz);
        sl_join_runs(job, runs, place, members & (other_starts >> 1 | after << 31), 1, dy, dz);
    }
}

/* Of the voxels from x = first to last in a row. */
SL_INLINE bool sl_touches_border(const SlLabelObjects *job, SlWordPlace place, int first, int last)
{
    const SlVoxels *voxels = &job->voxels;
    int width = voxels->extent.width, start = place.y * width;
    int64_t z = place.z;
    if (first == 0 || last == width - 1 || place.y == 0 || place.y == voxels->extent.height - 1 ||
        (!job->is_flat && (z == 0 || z == voxels->extent.depth - 1)))
        return true;
    if (!voxels->mask)
        return false;
    bool is_enclosed = sl_voxel_is_inside(voxels, z, start + first - 1) &&
                       sl_voxel_is_inside(voxels, z, start + last + 1);
    for (int pixel = start + first; pixel <= start + last && is_enclosed; pixel++)
        is_enclosed = sl_voxel_is_inside(voxels, z, pixel - width) &&
                      sl_voxel_is_inside(voxels, z, pixel + width) &&
                      (job->is_flat || (sl_voxel_is_inside(voxels, z - 1, pixel) &&
                                        sl_voxel_is_inside(voxels, z + 1, pixel)));
    return !is_enclosed;
}

/* Adds a word's voxels to the sizes of their objects. The forest is flat by now. */
SL_INLINE void sl_weigh_word(const SlLabelObjects *job, const SlRuns *runs, SlWordPlace place)
{
    uint32_t members = runs->members[place.word], starts = runs->starts[place.word];
    while (members != 0) {
        int bit = sl_lowest_bit(members), x = place.column * SL_WORD_BITS + bit;
        uint32_t later_starts = starts & ~1U << bit;
        uint32_t piece = members & ((later_starts - 1) & ~later_starts);
        int length = sl_count_bits(piece);
        uint64_t *size = &runs->sizes[runs->parents[sl_run_at(runs, place.row, x)]];
        uint64_t known = SL_ATOMIC_LOAD(size);
        if (job->drops_border && known < SL_SIZE_DROPPED &&
            sl_touches_border(job, place, x, x + length - 1))
            sl_atomic_raise(size, SL_SIZE_DROPPED);
        else if (known < (uint64_t)job->min_size)
            sl_atomic_add(size, (uint64_t)length);
        members &= ~piece;
    }
}

SL_INLINE bool sl_run_starts_object(const SlLabelObjects *job, const SlRuns *runs, uint32_t run)
{
    return runs->parents[run] == run &&
           (!runs->sizes ||
            (runs->sizes[run] >= (uint64_t)job->min_size && runs->sizes[run] < SL_SIZE_DROPPED));
}

SL_INLINE float sl_filled_at(const SlFillHoles *job, int64_t z, int pixel)
{
    const SlVoxels *voxels = &job->voxels;
    return (float)(sl_is_of_class(sl_voxel_value(voxels, z, pixel), SL_ANY_CLASS) ||
                   (job->holes[z * sl_extent_pixels(voxels->extent) + pixel] != 0 &&
                    sl_voxel_is_inside(voxels, z, pixel)));
}
