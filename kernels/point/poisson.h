/* Poisson noise. A sample's random numbers depend on the seed and on its place alone. */
#pragma once

#include "kernels/runtime/common.h"

/* Runs of `run_length` samples lie `run_stride` apart in the whole image, from `first` on. */
typedef struct {
    const float *source;
    float *result;
    int64_t count, first, run_length, run_stride;
    double factor;
    uint64_t seed;
    int64_t *negatives; /* host */
} SlPoisson;

/* ln k!, by Stirling's series. It errs by under 1e-10 from 8 on. */
SL_INLINE double sl_log_factorial(double k)
{
    double product = 1;
    for (int i = (int)fmin(k, 8.0) + 1; i <= 8; i++)
        product *= i;
    double n = fmax(k, 8.0), square = 1 / (n * n);
    double series = (1 / 12.0 - square * (1 / 360.0 - square / 1260)) / n;
    return (n + 0.5) * log(n) - n + 0.91893853320467274 + series - (k < 8 ? log(product) : 0);
}

/* Whether the density at k reaches `height`. Float32 decides unless it is too close to call. */
SL_INLINE bool sl_poisson_reaches(double mean, double k, double height)
{
    float count = (float)k, gap = (float)(mean - k);
    float power, divisor = 1; /* the density is exp(power) / divisor */
    if (k >= 8) {
        power = count * log1pf(gap / count) - gap - 1 / (12 * count);
        divisor = sqrtf(2 * (float)SL_PI * count);
    } else {
        power = count * logf((float)mean) - (float)mean;
        for (int i = 2; i < 8; i++)
            divisor *= i <= k ? (float)i : 1;
    }
    float lead = power - logf((float)height * divisor);
    if (fabsf(lead) > 1e-4F + 1e-5F * fabsf(gap))
        return lead > 0;
    /* Past 1e12 the exact form cancels away, and the normal curve is as good. */
    return log(height) <= (mean < 1e12
                               ? k * log(mean) - mean - sl_log_factorial(k)
                               : -((k - mean) * (k - mean) / mean + log(2 * SL_PI * mean)) / 2);
}

/* Hoermann's transformed rejection with squeeze, for means from 10. */
SL_INLINE double sl_poisson_by_rejection(double mean, uint64_t stream)
{
    double b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b;
    for (uint64_t draw = 0;; draw++) {
        uint64_t bits = sl_random_bits(stream, draw);
        double u = ((double)(bits >> 32) + 0.5) * 0x1p-32 - 0.5;
        double v = ((double)(bits & UINT32_MAX) + 0.5) * 0x1p-32, edge = 0.5 - fabs(u);
        double k = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v * (b - 2) <= 0.9277 * (b - 2) - 3.6224)
            return k;
        if (k < 0 || (edge < 0.013 && v > edge))
            continue;
        double square = edge * edge;
        if (sl_poisson_reaches(mean, k,
                               v * (1.1239 * (b - 3.4) + 1.1328) * square /
                                   ((b - 3.4) * (a + b * square))))
            return k;
    }
}

SL_INLINE double sl_poisson_by_inversion(double mean, uint64_t stream)
{
    double rest = sl_random_uniform(stream, 0), share = exp(-mean);
    int k = 0;
    while (rest >= share && k < 100) {
        rest -= share;
        share *= mean / ++k;
    }
    return k;
}

/* A mean that is negative or not finite is returned as it is. */
SL_INLINE float sl_poisson_at(const SlPoisson *job, int64_t index)
{
    double mean = job->source[index] * job->factor;
    if (!(mean > 0 && mean <= FLT_MAX))
        return (float)mean;
    int64_t gaps = job->run_stride == job->run_length ? 0 : index / job->run_length;
    int64_t place = job->first + index + gaps * (job->run_stride - job->run_length);
    uint64_t stream = sl_random_bits(job->seed, (uint64_t)place);
    return (float)(mean < 10 ? sl_poisson_by_inversion(mean, stream)
                             : sl_poisson_by_rejection(mean, stream));
}
