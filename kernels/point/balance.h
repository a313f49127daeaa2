/* Divides a plane's rows by their sums, then its columns, and so on. */
#pragma once

#include "kernels/runtime/common.h"

/* The passes only update a gain for each row and column. On an oblong plane these drift apart
 * without limit, by up to the longer side in two passes, so they must be applied within 2^512. That
 * rounds to float32, and so is put off for as long as it can be. */
SL_INLINE int sl_most_balance_passes(int width, int height)
{
    int bits = 1;
    while (sl_max(width, height) >> bits)
        bits++;
    return 2 * (512 / bits);
}

/* A value that is not finite counts as 0 in the sums, and stays as it is. */
typedef struct {
    const float *source;
    float *result; /* may be the source */
    int width, height, passes;
} SlBalance;

SL_INLINE double sl_balance_term(float value, double gain)
{
    return sl_is_finite(value) ? value * gain : 0;
}

SL_INLINE double sl_balance_gain(double sum)
{
    return sum > 0 ? 1 / sum : 1;
}
