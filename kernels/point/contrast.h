/* Histogram equalisation, of a whole image and tile by tile. */
#pragma once

#include "kernels/runtime/common.h"

#define SL_MAX_CONTRAST_BINS 65536

/* Equal bins; the last one includes its upper edge. */
typedef struct {
    const float *edges; /* one more than the bins */
    int count;
    float low, high, density; /* bins in a unit of the values */
} SlBins;

/* A value beyond the bins falls into the nearest. */
SL_INLINE int sl_find_bin(const SlBins *bins, float value)
{
    float position = sl_maxf((value - bins->low) * bins->density, 0);
    int bin = (int)sl_minf(position, (float)(bins->count - 1));
    while (bin > 0 && value < bins->edges[bin])
        bin--;
    while (bin < bins->count - 1 && value >= bins->edges[bin + 1])
        bin++;
    return bin;
}

/* Counts the finite values, which lie within the bins, for each tile of a plane. */
typedef struct {
    const float *source;
    int width, height, tile_width, tile_height;
    SlBins bins;
    uint64_t *counts; /* added to: the bins of each tile, row after row */
} SlCountTiles;

/* Interpolates `levels`, which stand at the bins' centres, and is constant beyond them. */
typedef struct {
    const float *source;
    float *result;
    int64_t count;
    SlBins bins;
    const float *levels;
} SlApplyCurve;

SL_INLINE float sl_curve_at(const SlApplyCurve *job, float value)
{
    float position = (value - job->bins.low) * job->bins.density - 0.5F;
    position = sl_minf(sl_maxf(position, 0), (float)(job->bins.count - 1));
    int left = (int)position, right = sl_min(left + 1, job->bins.count - 1);
    float level = job->levels[left];
    return value == value ? level + (position - (float)left) * (job->levels[right] - level) : value;
}

/* Blends the cumulative distributions of the four nearest tiles, after clipping their counts. */
typedef struct {
    SlCountTiles counted;
    float clip; /* the share of a tile's pixels that a bin keeps */
    float *result;
} SlBlendTiles;

/* What is clipped is spread over all bins. A limit below an even share would change nothing more.
 */
SL_INLINE void sl_tile_levels(const SlBlendTiles *job, int64_t tile, float *all_levels)
{
    int bins = job->counted.bins.count;
    const uint64_t *counts = job->counted.counts + tile * bins;
    double total = 0, kept = 0, sum = 0;
    for (int i = 0; i < bins; i++)
        total += (double)counts[i];
    double limit = fmax(job->clip * total, total / bins);
    for (int i = 0; i < bins; i++)
        kept += fmin((double)counts[i], limit);
    for (int i = 0; i < bins; i++) {
        sum += fmin((double)counts[i], limit) + (total - kept) / bins;
        all_levels[tile * bins + i] = (float)(total > 0 ? sum / total : (i + 1.0) / bins);
    }
}

SL_INLINE float sl_blend_tiles_at(const SlBlendTiles *job, const float *levels, int x, int y)
{
    const SlCountTiles *tiles = &job->counted;
    float value = tiles->source[y * tiles->width + x];
    if (!sl_is_finite(value))
        return value == value ? (float)(value > 0) : value;
    int across = (tiles->width - 1) / tiles->tile_width + 1;
    int down = (tiles->height - 1) / tiles->tile_height + 1;
    float column = sl_maxf(((float)x + 0.5F) / (float)tiles->tile_width - 0.5F, 0);
    float row = sl_maxf(((float)y + 0.5F) / (float)tiles->tile_height - 0.5F, 0);
    int left = (int)column, top = (int)row;
    int64_t bins = tiles->bins.count;
    int64_t right = left + 1 < across ? bins : 0, below = top + 1 < down ? across * bins : 0;
    levels += (top * across + left) * bins + sl_find_bin(&tiles->bins, value);
    float upper = levels[0] + (column - (float)left) * (levels[right] - levels[0]);
    float lower = levels[below] + (column - (float)left) * (levels[below + right] - levels[below]);
    return upper + (row - (float)top) * (lower - upper);
}

SL_INLINE int64_t sl_tile_count(const SlCountTiles *job)
{
    return sl_divide_up(job->width, job->tile_width) * sl_divide_up(job->height, job->tile_height);
}
