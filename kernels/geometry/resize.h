/* The smaller and larger copies of an image that a preview needs. A sample that is taken alone
 * keeps its bits, which may be a label's. */
#pragma once

#include "kernels/runtime/common.h"

/* The samples along one axis that make one of the result. */
typedef struct {
    int first, count;
    float share; /* in enlarging, that of the second; with 0 there is only one */
} SlResizeTap;

/* Arrays are (z, channel, y, x). Of the slices, only a tap's first is read. */
typedef struct {
    const float *source;
    float *result;
    int width, height, channels; /* of the source */
    int result_width, result_height, result_slices;
    const SlResizeTap *columns, *rows, *slices; /* one for each of the result's */
    bool takes_greatest;                        /* in shrinking, instead of the mean */
} SlResize;

SL_INLINE const float *sl_resize_plane(const SlResize *job, int64_t plane)
{
    int64_t slice = job->slices[plane / job->channels].first;
    return job->source + (slice * job->channels + plane % job->channels) * job->width * job->height;
}

SL_INLINE float sl_merge_samples(float so_far, float value, bool takes_greatest)
{
    return takes_greatest ? sl_maxf(so_far, value) : so_far + value;
}

SL_INLINE float sl_merge_run(const float *values, int64_t stride, int count, bool takes_greatest)
{
    float merged = *values;
    for (int i = 1; i < count; i++)
        merged = sl_merge_samples(merged, values[i * stride], takes_greatest);
    return merged;
}

SL_INLINE float sl_finish_merge(float merged, int count, bool takes_greatest)
{
    return takes_greatest || count == 1 ? merged : merged / (float)count;
}

SL_INLINE float sl_blend_pair(float first, float second, float share)
{
    return share > 0 ? first + share * (second - first) : first;
}

SL_INLINE float sl_blend_along(const float *row, SlResizeTap tap)
{
    return sl_blend_pair(row[tap.first], row[tap.first + (tap.share > 0)], tap.share);
}
