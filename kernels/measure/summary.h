/* Counts, moments and histograms of the voxels inside a mask, and the threshold they lead to. */
#pragma once

#include "kernels/runtime/voxels.h"

/* Of the finite values inside; min > max if there are none. */
typedef struct {
    int64_t count, of_class, fractional, not_finite;
    double sum, squares; /* the squares are of the deviations from the mean */
    double min, max;
} SlSummary;

typedef struct {
    SlVoxels voxels;
    int64_t counted_class;
    SlSummary *summaries; /* host: one for each slice */
} SlSummarize;

#define SL_HISTOGRAM_BINS 256

/* Bin i holds edges[i] <= value < edges[i + 1], and the last one its upper edge too. */
typedef struct {
    SlVoxels voxels;
    const float *edges; /* host: one more than the bins, never falling */
    int64_t *counts;    /* host: added to */
} SlCountBins;

/* 1 above `value`, or at and below it if inverted. 0 elsewhere, outside and for NaN. */
typedef struct {
    SlVoxels voxels;
    double value;
    bool is_inverted;
    float *result;
} SlApplyThreshold;

SL_INLINE SlSummary sl_summary_empty(void)
{
    SlSummary summary = {0, 0, 0, 0, 0, 0, INFINITY, -INFINITY};
    return summary;
}

/* Chan's rule, which keeps a small spread about a large mean. */
SL_INLINE void sl_summary_merge(SlSummary *all, const SlSummary *part)
{
    if (all->count > 0 && part->count > 0) {
        double known = (double)all->count, added = (double)part->count;
        double shift = part->sum / added - all->sum / known;
        all->squares += shift * shift * (known * added / (known + added));
    }
    all->count += part->count;
    all->of_class += part->of_class;
    all->fractional += part->fractional;
    all->not_finite += part->not_finite;
    all->sum += part->sum;
    all->squares += part->squares;
    all->min = part->min < all->min ? part->min : all->min;
    all->max = part->max > all->max ? part->max : all->max;
}

/* `parts` has `per_slice` summaries for each slice. */
SL_INLINE void sl_summary_gather(const SlSummarize *job, const SlSummary *parts, int64_t per_slice)
{
    for (int64_t z = 0; z < job->voxels.extent.depth; z++) {
        job->summaries[z] = sl_summary_empty();
        for (int64_t i = 0; i < per_slice; i++)
            sl_summary_merge(&job->summaries[z], &parts[z * per_slice + i]);
    }
}

/* Bins in a unit of the values, for a first guess. */
SL_INLINE float sl_bin_density(const float *edges)
{
    return sl_minf(SL_HISTOGRAM_BINS / (edges[SL_HISTOGRAM_BINS] - edges[0]), FLT_MAX);
}

/* -1 for a voxel that is outside, or beyond the edges. */
SL_INLINE int sl_voxel_bin(const SlVoxels *voxels, int64_t z, int pixel, const float *edges,
                           float density)
{
    float value = (float)sl_voxel_value(voxels, z, pixel);
    if (!(value >= edges[0] && value <= edges[SL_HISTOGRAM_BINS]) ||
        !sl_voxel_is_inside(voxels, z, pixel))
        return -1;
    int bin = (int)sl_minf((value - edges[0]) * density, SL_HISTOGRAM_BINS - 1);
    while (value < edges[bin])
        bin--;
    while (bin < SL_HISTOGRAM_BINS - 1 && value >= edges[bin + 1])
        bin++;
    return bin;
}

SL_INLINE float sl_threshold_at(const SlApplyThreshold *job, int64_t z, int pixel)
{
    double value = sl_voxel_value(&job->voxels, z, pixel);
    bool passes = job->is_inverted ? value <= job->value : value > job->value;
    return sl_voxel_is_inside(&job->voxels, z, pixel) ? (float)passes : 0;
}
