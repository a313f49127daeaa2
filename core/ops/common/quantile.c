#include "core/ops/common/quantile.h"

/* The mean magnitude of the lower three quarters of a standard normal distribution. */
#define TRIMMED_MEAN 0.5148

/* Moves the values below the limit, or those not above it, to the front, and counts them. It has no
 * branch that depends on them. */
static int64_t partition(float *values, int64_t count, float limit, int takes_equal)
{
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        float value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += (value < limit) | (takes_equal & (value == limit));
    }
    return front;
}

float sl_quantile(float *values, int64_t count, double share)
{
    int64_t rank = (int64_t)(share * (double)(count - 1) + 0.5);
    for (uint64_t turn = 1; count > 0; turn++) {
        float pivot = values[(turn * 0x9e3779b97f4a7c15U >> 20) % (uint64_t)count];
        int64_t lower = partition(values, count, pivot, 0);
        if (rank < lower) {
            count = lower;
            continue;
        }
        lower += partition(values + lower, count - lower, pivot, 1);
        if (rank < lower || lower == 0)
            return pivot;
        values += lower;
        count -= lower;
        rank -= lower;
    }
    return 0;
}

double sl_robust_deviation(float *magnitudes, int64_t count)
{
    int64_t kept = count - count / 4;
    sl_quantile(magnitudes, count, 0.75);
    double sum = 0;
    for (int64_t i = 0; i < kept; i++)
        sum += magnitudes[i];
    return kept > 0 ? sum / (double)kept / TRIMMED_MEAN : 0;
}
