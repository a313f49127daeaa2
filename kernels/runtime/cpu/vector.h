/* Explicit vectors, for loops that must keep their state in registers. C has no choice between
 * vectors, but a loop over the lanes compiles to one instruction. */
#pragma once

#include "kernels/runtime/common.h"

#define SL_LANES 8

typedef float SlVector __attribute__((vector_size(32), aligned(4), may_alias));

/* a < b ? yes : no */
SL_INLINE SlVector sl_if_less(SlVector a, SlVector b, SlVector yes, SlVector no)
{
    SlVector result;
#pragma omp simd
    for (int lane = 0; lane < SL_LANES; lane++) {
        float first = yes[lane], second = no[lane];
        result[lane] = a[lane] < b[lane] ? first : second;
    }
    return result;
}

/* Like sl_minf() and sl_maxf(), these give `b` when `a` is NaN. */
SL_INLINE SlVector sl_min_lanes(SlVector a, SlVector b)
{
    SlVector result;
#pragma omp simd
    for (int lane = 0; lane < SL_LANES; lane++)
        result[lane] = sl_minf(a[lane], b[lane]);
    return result;
}

SL_INLINE SlVector sl_max_lanes(SlVector a, SlVector b)
{
    SlVector result;
#pragma omp simd
    for (int lane = 0; lane < SL_LANES; lane++)
        result[lane] = sl_maxf(a[lane], b[lane]);
    return result;
}
