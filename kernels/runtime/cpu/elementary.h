/* Elementary functions in forms that vectorise, to a few units in the last place. */
#pragma once

#include "kernels/runtime/common.h"

/* ln x for positive normal x: with x = m 2^e and m near 1,
 * ln m = 2 atanh((m - 1) / (m + 1)). */
SL_INLINE float sl_log(float x)
{
    const int32_t root_half = 0x3f3504f3;
    union {
        float value;
        int32_t bits;
    } mantissa = {x};
    int32_t exponent = (mantissa.bits - root_half) >> 23;
    mantissa.bits -= exponent * (1 << 23);
    float s = (mantissa.value - 1) / (mantissa.value + 1), square = s * s;
    float series = 1 / 3.0F + square * (1 / 5.0F + square * (1 / 7.0F + square * (1 / 9.0F)));
    return (float)exponent * (float)SL_LN_2 + 2 * (s + s * square * series);
}

/* atan2(y, x), with 0 at the origin. The ratio is brought within tan(pi / 8) of 0, where eight
 * terms of Gregory's series are enough. */
SL_INLINE float sl_angle(float y, float x)
{
    float low = sl_minf(fabsf(x), fabsf(y)), high = sl_maxf(sl_maxf(fabsf(x), fabsf(y)), FLT_MIN);
    bool is_turned = low > 0.41421356F * high;
    float t = (is_turned ? low - high : low) / (is_turned ? low + high : high), s = t * t;
    float tail = 1 / 9.0F - s * (1 / 11.0F - s * (1 / 13.0F - s * (1 / 15.0F)));
    float angle = t - t * s * (1 / 3.0F - s * (1 / 5.0F - s * (1 / 7.0F - s * tail)));
    angle += is_turned ? (float)(SL_PI / 4) : 0;
    angle = fabsf(y) > fabsf(x) ? (float)(SL_PI / 2) - angle : angle;
    return copysignf(x < 0 ? (float)SL_PI - angle : angle, y);
}
