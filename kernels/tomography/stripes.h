/* The parts of stripe removal by sorting (Vo, Atwood and Drakopoulos, 2018).
 *
 * Several sinograms lie side by side, as the detector's rows do in a stack of projections. Sorted
 * arrays are transposed: each column is a run of `angles` rising values. */
#pragma once

#include "kernels/filter/filter.h"

#define SL_STRIPES_MAX_WINDOW 501

typedef struct {
    int angles, bins, sinograms;
    int64_t stride; /* between angles, in the arrays that are not sorted */
} SlSinogramShape;

SL_INLINE int sl_column_count(SlSinogramShape shape)
{
    return shape.bins * shape.sinograms;
}

typedef struct {
    int64_t filled;     /* samples */
    int64_t empty_rows; /* of one sinogram each; they become NaN */
} SlGapCounts;

/* Fills each gap in a sinogram's row by a line between its ends, or with its one end. Gaps are the
 * samples that are not finite, and the dead columns. */
typedef struct {
    SlSinogramShape shape;
    const float *source;
    float *result;
    const uint8_t *is_dead; /* one per column, or NULL */
    SlGapCounts *counts;    /* host, or NULL */
} SlFillGaps;

SL_INLINE bool sl_is_gap(const float *row, const uint8_t *is_dead, int bin)
{
    return !sl_is_finite(row[bin]) || (is_dead && is_dead[bin]);
}

/* Fills the gap that begins at `start`, and returns its length. In double, both back ends round to
 * the same floats, which then sort alike. */
SL_INLINE int sl_fill_gap(const float *row, const uint8_t *is_dead, int bins, int start,
                          float *result)
{
    int end = start + 1;
    while (end < bins && sl_is_gap(row, is_dead, end))
        end++;
    double left = start > 0 ? row[start - 1] : (end < bins ? row[end] : NAN);
    double right = end < bins ? row[end] : left;
    for (int bin = start; bin < end; bin++)
        result[bin] = (float)((left * (end - bin) + right * (bin - start + 1)) / (end - start + 1));
    return end - start;
}

#define SL_ROUGHNESS_ANGLES 10

/* For each column, the sum of |sample - the running mean over SL_ROUGHNESS_ANGLES|, without the
 * terms that are not finite. The ends reflect. */
typedef struct {
    SlSinogramShape shape;
    const float *source;
    double *sums; /* host */
} SlColumnRoughness;

/* Where the samples of a running mean lie. The angle's own is the one in the middle. */
SL_INLINE void sl_roughness_offsets(SlSinogramShape shape, int angle, int64_t *offsets)
{
    for (int i = 0; i < SL_ROUGHNESS_ANGLES; i++)
        offsets[i] = shape.stride * sl_border_index(angle + i - SL_ROUGHNESS_ANGLES / 2,
                                                    shape.angles, SL_BORDER_REFLECT);
}

/* One term, times SL_ROUGHNESS_ANGLES. It is exactly 0 in a constant column. */
SL_INLINE float sl_roughness_term(const float *column, const int64_t *offsets)
{
    float own = column[offsets[SL_ROUGHNESS_ANGLES / 2]], sum = 0;
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
    for (int i = 0; i < SL_ROUGHNESS_ANGLES; i++)
        sum += own - column[offsets[i]];
    return sl_is_finite(sum) ? fabsf(sum) : 0;
}

/* A stable sort. Samples that are not finite come last, as INFINITY. */
typedef struct {
    SlSinogramShape shape;
    const float *source;
    float *sorted;
    int32_t *origins; /* the angle of each sorted value */
} SlSortColumns;

/* Bits that order as the values do, above the angle. */
SL_INLINE uint64_t sl_sort_entry(float value, int angle)
{
    union {
        float value;
        uint32_t bits;
    } key = {sl_is_finite(value) ? value + 0.0F : INFINITY}; /* -0 becomes 0 */
    return (uint64_t)(key.bits >> 31 ? ~key.bits : key.bits | 1U << 31) << 32 | (uint32_t)angle;
}

SL_INLINE float sl_entry_value(uint64_t entry)
{
    uint32_t bits = (uint32_t)(entry >> 32);
    union {
        uint32_t bits;
        float value;
    } key = {bits >> 31 ? bits & ~(1U << 31) : ~bits};
    return key.value;
}

/* Puts values back at their angles. INFINITY becomes NaN. */
typedef struct {
    SlSinogramShape shape;
    const float *sorted;
    const int32_t *origins;
    float *result;
} SlUnsortColumns;

/* At each rank, the median over `window` columns of the same sinogram, as scipy.ndimage takes it
 * with reflected borders. No value may be NaN.
 *
 * Each rank keeps its window sorted while it slides. With kept[i] = the window without the value
 * that leaves, the new one is min(kept[i], max(kept[i - 1], the value that enters)). */
typedef struct {
    SlSinogramShape shape;
    int window;
    const float *sorted;
    float *result;
} SlMedianOfColumns;

/* Each sorted column's sum without `trimmed` ranks at each end, and without INFINITY. */
typedef struct {
    SlSinogramShape shape;
    int trimmed;
    const float *sorted;
    double *sums; /* host */
} SlTrimmedSums;

/* Multiplies each sorted column by its gain. One with the gain 0 is replaced by its substitute. */
typedef struct {
    SlSinogramShape shape;
    float *sorted;
    const float *substitutes;
    const float *gains;
} SlLevelColumns;

/* Each column's mean over each of `segments` equal runs of angles, which are no more than the
 * angles. Samples that are not finite are left out. Both back ends give the same bits. */
typedef struct {
    SlSinogramShape shape;
    int segments;
    const float *source;
    float *means; /* segment after segment */
} SlSegmentMeans;

SL_INLINE float sl_segment_mean(const SlSegmentMeans *job, int segment, int column)
{
    int64_t angles = job->shape.angles, end = (segment + 1) * angles / job->segments, count = 0;
    double sum = 0;
    for (int64_t angle = segment * angles / job->segments; angle < end; angle++) {
        float value = job->source[angle * job->shape.stride + column];
        sum += sl_is_finite(value) ? value : 0;
        count += sl_is_finite(value);
    }
    return count > 0 ? (float)(sum / (double)count) : 0;
}

/* Of the five values about x, with the ends repeated. */
SL_INLINE float sl_median_about(const float *row, int length, int x)
{
    float a = row[sl_max(x - 2, 0)], b = row[sl_max(x - 1, 0)];
    float c = row[sl_min(x + 1, length - 1)], d = row[sl_min(x + 2, length - 1)];
    float low = sl_maxf(sl_minf(a, b), sl_minf(c, d)), high = sl_minf(sl_maxf(a, b), sl_maxf(c, d));
    return sl_maxf(sl_minf(low, high), sl_minf(sl_maxf(low, high), row[x]));
}

/* Keeps the difference between each sample and the filtered one within bounds. Those are given for
 * each segment and column, and interpolated between the segments' middles. Unless they are equal,
 * they widen to take in a spike: the sample's excess over the median of five in its row, where that
 * is twice what the row varies by two and three columns away. */
typedef struct {
    SlSinogramShape shape;
    int segments;
    const float *samples, *lows, *highs;
    float *filtered; /* its angles lie one row of all columns apart */
} SlLimitCorrection;

SL_INLINE float sl_limit_correction(const SlLimitCorrection *job, int angle, int column)
{
    int64_t columns = sl_column_count(job->shape);
    float place = ((float)angle + 0.5F) * (float)job->segments / (float)job->shape.angles - 0.5F;
    int first = sl_clamp((int)place, 0, job->segments - 1);
    int64_t before = first * columns + column;
    int64_t after = sl_min(first + 1, job->segments - 1) * columns + column;
    float share = sl_maxf(place - (float)first, 0);
    float low = job->lows[before] + share * (job->lows[after] - job->lows[before]);
    float high = job->highs[before] + share * (job->highs[after] - job->highs[before]);
    int bin = column % job->shape.bins;
    const float *row = job->samples + angle * job->shape.stride + (column - bin);
    float value = row[bin], spike = value - sl_median_about(row, job->shape.bins, bin);
    float spread = 0;
    for (int i = 0, last = sl_max(bin - 3, 0); i < 3; i++) {
        int next = sl_clamp(bin + (i == 0 ? -2 : i + 1), 0, job->shape.bins - 1);
        spread += fabsf(row[next] - row[last]);
        last = next;
    }
    if (job->lows[before] < job->highs[before] && fabsf(spike) > 2 * spread) {
        low = spike < 0 ? sl_minf(spike, low) : low;
        high = spike > 0 ? sl_maxf(spike, high) : high;
    }
    return value - sl_minf(sl_maxf(value - job->filtered[angle * columns + column], low), high);
}
