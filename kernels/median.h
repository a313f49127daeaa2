/* The median over a box, as scipy.ndimage takes it: of an even number, the upper middle value. NaN
 * counts as greater than everything. */
#pragma once

#include "kernels/filter.h"

#ifdef __CUDA_ARCH__
#define SL_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__clang__)
#define SL_UNROLL
#else
#define SL_UNROLL _Pragma("GCC unroll 64")
#endif

/* Arrays are (z, channel, y, x). The taps of an axis are the box's side. */
typedef struct {
    const float *source;
    float *result;
    int channels;
    SlFilterAxis x, y, z;
    SlBorder border;
} SlMedian;

/* An integer that orders as the value does. The key of 0 is 0. */
SL_INLINE int32_t sl_order_key(float value)
{
    union {
        float value;
        int32_t bits;
    } number = {value};
    return isnan(value) ? INT32_MAX : number.bits ^ (number.bits >> 31 & INT32_MAX);
}

SL_INLINE float sl_key_value(int32_t key)
{
    union {
        int32_t bits;
        float value;
    } number = {key ^ (key >> 31 & INT32_MAX)};
    return number.value;
}

/* The source's plane under tap `tap` of a plane of the result, or NULL for the constant. */
SL_INLINE const float *sl_median_plane(const SlMedian *job, int64_t plane, int tap)
{
    int slice = (int)(plane / job->channels), channel = (int)(plane % job->channels);
    int64_t z = sl_border_index(slice + tap - job->z.before, job->z.length, job->border);
    return z < 0 ? NULL
                 : job->source + (z * job->channels + channel) * job->x.length * job->y.length;
}

/* Batcher's odd-even merge sort of up to 64 keys; `count` is a power of two. With a constant count
 * it unrolls, and the compiler drops the exchanges with padding and those that no result needs. */
SL_INLINE void sl_sort_keys(int32_t *keys, int count)
{
    SL_UNROLL
    for (int step = 0; step < 21; step++) {
        /* Runs of 1, 2, 4, ... are merged in 1, 2, 3, ... steps. */
        int stage = (step >= 1) + (step >= 3) + (step >= 6) + (step >= 10) + (step >= 15);
        int run = 1 << stage, distance = run >> (step - stage * (stage + 1) / 2);
        SL_UNROLL
        for (int i = 0; i < count; i++) {
            int other = i + distance;
            if (run < count && ((i & distance) == 0) == (distance == run) &&
                (i ^ other) < 2 * run) {
                int32_t low = sl_min(keys[i], keys[other]);
                keys[other] = sl_max(keys[i], keys[other]);
                keys[i] = low;
            }
        }
    }
}

/* How the keys of a small box lie. A line is all of them in one row: `side` in each of `depth`
 * planes. */
typedef struct {
    int row_pitch, plane_pitch;
    int side, depth; /* constants: 2 to 8 with 1, or 3 with 3 */
} SlKeyBox;

/* Pads it to `slots` keys. A row past the pair of boxes is all padding. */
SL_INLINE void sl_load_line(int32_t *keys, int slots, const int32_t *first, SlKeyBox box, int row)
{
    SL_UNROLL
    for (int i = 0; i < slots; i++)
        keys[i] = row <= box.side && i < box.side * box.depth
                      ? first[row * box.row_pitch + i / box.side * box.plane_pitch + i % box.side]
                      : INT32_MAX;
}

/* The median of a box, and that of the box one row further down. The lines that they share are
 * sorted once; the middle of two sorted lists is the least maximum over their splits. */
SL_INLINE void sl_median_pair(const int32_t *first, SlKeyBox box, float *upper, float *lower)
{
    int length = box.side * box.depth, middle = length * box.side / 2;
    int slots = length > 8 ? 16 : (length > 4 ? 8 : 4);
    int lines = box.side > 5 ? 8 : (box.side > 3 ? 4 : box.side - 1);
    int32_t shared[64], own[16], medians[2];
    SL_UNROLL
    for (int line = 0; line < lines; line++)
        sl_load_line(shared + (ptrdiff_t)line * slots, slots, first, box,
                     line + 1 < box.side ? line + 1 : box.side + 1);
    sl_sort_keys(shared, lines * slots);
    SL_UNROLL
    for (int end = 0; end < 2; end++) {
        sl_load_line(own, slots, first, box, end * box.side);
        sl_sort_keys(own, slots);
        medians[end] = shared[middle];
        SL_UNROLL
        for (int i = 0; i < length; i++)
            medians[end] = sl_min(medians[end], sl_max(own[i], shared[middle - 1 - i]));
    }
    *upper = sl_key_value(medians[0]);
    *lower = sl_key_value(medians[1]);
}

SL_INLINE bool sl_has_network(const SlMedian *job)
{
    int side = job->x.taps;
    return job->y.taps == side &&
           (job->z.taps == 1 ? side >= 2 && side <= 8 : side == 3 && job->z.taps == 3);
}
