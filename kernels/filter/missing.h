/* Normalised convolution, which filters the finite samples alone: the filtered values over the
 * filtered weights. */
#pragma once

#include "kernels/runtime/common.h"

/* values = (source - level) gain, and weights = 1. Both are 0 where the source is not finite. */
typedef struct {
    const float *source;
    float *values;
    float *weights; /* or NULL */
    int64_t count;
    float level, gain;
} SlSplitFinite;

SL_INLINE void sl_split_sample(const SlSplitFinite *job, int64_t index)
{
    float value = job->source[index];
    job->values[index] = sl_is_finite(value) ? (value - job->level) * job->gain : 0;
    if (job->weights)
        job->weights[index] = sl_is_finite(value) ? 1.0F : 0.0F;
}

/* result = sums / max(weights, min_weight). */
typedef struct {
    const float *sums, *weights;
    const float *source; /* or NULL; where it is not finite, the result is NaN */
    float *result;       /* may be any of them */
    int64_t count;
    float min_weight;
    bool fills_gaps; /* instead, the source is copied where it is finite */
} SlDivideByWeights;

SL_INLINE float sl_weighted_mean_at(const SlDivideByWeights *job, int64_t index)
{
    float mean = job->sums[index] / sl_maxf(job->weights[index], job->min_weight);
    float own = job->source ? job->source[index] : 0;
    if (job->fills_gaps)
        return sl_is_finite(own) ? own : mean;
    return sl_is_finite(own) ? mean : NAN;
}
