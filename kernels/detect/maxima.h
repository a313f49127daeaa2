/* The local maxima from which peaks are chosen. */
#pragma once

#include "kernels/runtime/atomics.h"
#include "kernels/runtime/device.h"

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

/* Gives each point the greatest finite value within reach_x and reach_y of it, or -INFINITY. */
typedef struct {
    const float *source;
    int width, height, reach_x, reach_y;
    SlMaximum *points; /* host */
    int64_t count;
} SlRaisePoints;

/* Of every `step`th pixel in the point's window, from the `first`. */
SL_INLINE float sl_greatest_near(const SlRaisePoints *job, SlMaximum point, int first, int step)
{
    int left = sl_max(point.x - job->reach_x, 0), top = sl_max(point.y - job->reach_y, 0);
    int columns = sl_min(point.x + job->reach_x + 1, job->width) - left;
    int rows = sl_min(point.y + job->reach_y + 1, job->height) - top;
    float greatest = -INFINITY;
    for (int i = first; i < rows * columns; i += step) {
        float value = job->source[(top + i / columns) * job->width + left + i % columns];
        greatest = sl_is_finite(value) ? sl_maxf(value, greatest) : greatest;
    }
    return greatest;
}

SL_BEGIN_C

/* Writes x, y and value into the first cells of as many rows. All of it is on the host. */
void sl_tabulate_maxima(const SlDevice *host, const SlMaximum *maxima, int64_t count, double *cells,
                        int columns);

SL_END_C
