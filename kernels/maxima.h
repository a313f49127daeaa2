/* The local maxima from which peaks are chosen. */
#pragma once

#include "kernels/atomics.h"

typedef struct {
    int32_t x, y;
    float value;
} SlMaximum;

/* Finds the pixels above `threshold` that nothing exceeds within reach_x and reach_y of them. */
typedef struct {
    const float *source;
    int width, height, reach_x, reach_y;
    float threshold;
    SlMaximum *maxima; /* host; the highest first, and among equals the last in the plane */
    int64_t capacity;
    int64_t *count; /* host; if above `capacity`, the list is left as it was */
} SlFindMaxima;

/* Orders as the list does, backwards. */
SL_INLINE uint64_t sl_maximum_key(float value, int pixel)
{
    return (uint64_t)sl_float_rank(value) << 32 | (uint32_t)pixel;
}

SL_INLINE SlMaximum sl_maximum_of_key(uint64_t key, int width)
{
    int pixel = (int)(uint32_t)key;
    SlMaximum maximum = {pixel % width, pixel / width, sl_ranked_float((uint32_t)(key >> 32))};
    return maximum;
}

/* `row_maxima` holds, for each pixel, the greatest value within reach_x in its row. */
SL_INLINE bool sl_is_maximum(const SlFindMaxima *job, const float *row_maxima, int x, int y)
{
    float value = job->source[y * job->width + x];
    if (!(value > job->threshold) || row_maxima[y * job->width + x] > value)
        return false;
    int reach = sl_min(job->reach_y, job->height);
    for (int step = 1; step <= reach; step++)
        if ((y - step >= 0 && row_maxima[(y - step) * job->width + x] > value) ||
            (y + step < job->height && row_maxima[(y + step) * job->width + x] > value))
            return false;
    return true;
}
