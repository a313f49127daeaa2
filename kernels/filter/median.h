/* The median over a box, as scipy.ndimage takes it: of an even number, the upper middle value. NaN
 * counts as greater than everything. */
#pragma once

#include "kernels/filter/filter.h"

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

/* How the keys under a group of boxes lie. A back end whose lanes work on neighbouring groups
 * stores a row as `across` phases, each of every `across`-th key; otherwise `across` is 1. */
typedef struct {
    int across, phase_pitch, row_pitch, plane_pitch;
} SlKeyLayout;

SL_INLINE int sl_key_offset(SlKeyLayout layout, int x, int y, int z)
{
    return z * layout.plane_pitch + y * layout.row_pitch + x % layout.across * layout.phase_pitch +
           x / layout.across;
}

SL_INLINE bool sl_median_has_box(const SlMedian *job, int side, int depth)
{
    return job->x.taps == side && job->y.taps == side && job->z.taps == depth;
}
