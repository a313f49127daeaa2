/* The Hough transform for lines. */
#pragma once

#include "kernels/runtime/common.h"

/* Each pixel that is neither 0 nor NaN votes once per angle, in row offset + sl_line_distance(). */
typedef struct {
    const float *edges;
    int width, height;
    const SlDirection *directions; /* host, so that both back ends round the same numbers */
    int angles, offset;
    float *votes;    /* 2 offset + 1 rows of `angles` */
    int64_t *voters; /* host */
} SlVoteLines;

SL_INLINE bool sl_is_voter(float value)
{
    return fabsf(value) > 0;
}

/* x cos + y sin with halves rounded away from zero. Halves do occur, at 30 and 60 degrees, so the
 * products must not be fused into the sum. */
SL_INLINE int sl_line_distance(int x, int y, SlDirection direction)
{
#ifdef __CUDA_ARCH__
    double distance = __dadd_rn(__dmul_rn(direction.cosine, x), __dmul_rn(direction.sine, y));
#else
    double distance = direction.cosine * x + direction.sine * y;
#endif
    return (int)(distance + copysign(0.5, distance));
}
