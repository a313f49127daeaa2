/* Replaces the samples that stand out from the median of the square about them. */
#pragma once

#include "kernels/filter/filter.h"

#define SL_OUTLIERS_MAX_SIZE 15

/* Only finite samples count towards a median, which is the upper middle one of an even number. A
 * sample that is not finite is always replaced, if its square has a median. Borders reflect. */
typedef struct {
    const float *source;
    float *result;
    int64_t planes;
    int width, height;   /* of the source */
    int first_row, rows; /* those that the result holds */
    int size;            /* odd */
    float above, below;  /* how far from the median a sample may lie; INFINITY for any distance */
    int64_t *replaced;   /* host */
} SlRemoveOutliers;

/* The median of `count` finite values. Each one that may still be it is tried in turn, in an order
 * that jumps about, so that a ramp takes no longer than noise. */
SL_INLINE float sl_select_median(const float *values, int count)
{
    const int prime = 257;
    float low = -INFINITY, high = INFINITY;
    for (int turn = 0;; turn++) {
        float candidate = values[turn * prime % count];
        if (!(candidate > low && candidate < high))
            continue;
        int less = 0, greater = 0;
        for (int i = 0; i < count; i++) {
            less += values[i] < candidate;
            greater += values[i] > candidate;
        }
        if (less > count / 2)
            high = candidate;
        else if (count - greater <= count / 2)
            low = candidate;
        else
            return candidate;
    }
}

/* Most samples are cleared by counting, without a median. This is one neighbour's vote: a finite
 * sample can be an outlier only with more than half of the votes in its square. */
SL_INLINE int sl_outlier_vote(float value, float neighbor, float above, float below)
{
    float excess = value - neighbor;
    return (excess > above) | (excess < -below) | !sl_is_finite(neighbor);
}

/* Replaces `value`, the sample at (x, y), if it is an outlier. */
SL_INLINE bool sl_replace_outlier(const SlRemoveOutliers *job, const float *plane, int x, int y,
                                  float *value)
{
    float square[SL_OUTLIERS_MAX_SIZE * SL_OUTLIERS_MAX_SIZE];
    int count = 0, reach = job->size / 2;
    for (int row = y - reach; row <= y + reach; row++) {
        int start = sl_border_index(row, job->height, SL_BORDER_REFLECT) * job->width;
        for (int column = x - reach; column <= x + reach; column++) {
            square[count] = plane[start + sl_border_index(column, job->width, SL_BORDER_REFLECT)];
            count += sl_is_finite(square[count]);
        }
    }
    if (count == 0)
        return false;
    float median = sl_select_median(square, count);
    if (sl_is_finite(*value) && !sl_outlier_vote(*value, median, job->above, job->below))
        return false;
    *value = median;
    return true;
}
