/* Shared maths is written once, in the common subset of C and C++, for both back ends. */
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define SL_INLINE static inline __host__ __device__
#else
#define SL_INLINE static inline __attribute__((always_inline))
#endif

#ifdef __cplusplus
#define SL_BEGIN_C extern "C" {
#define SL_END_C }
#else
#define SL_BEGIN_C
#define SL_END_C
#endif

#define SL_PI 3.14159265358979323846
#define SL_LN_2 0.69314718055994530942

typedef struct {
    double cosine, sine;
} SlDirection;

/* Of the finite values; min > max if there are none. */
typedef struct {
    float min, max;
    int64_t not_finite;
} SlRange;

SL_INLINE int sl_min(int a, int b)
{
    return a < b ? a : b;
}

SL_INLINE int sl_max(int a, int b)
{
    return a > b ? a : b;
}

SL_INLINE int sl_clamp(int value, int low, int high)
{
    return sl_min(sl_max(value, low), high);
}

SL_INLINE int64_t sl_divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/* These give `b` when `a` is NaN. Unlike fminf and fmaxf, they vectorise. */
SL_INLINE float sl_minf(float a, float b)
{
    return a < b ? a : b;
}

SL_INLINE float sl_maxf(float a, float b)
{
    return a > b ? a : b;
}

SL_INLINE bool sl_is_finite(float value)
{
    return fabsf(value) <= FLT_MAX;
}

/* Number `counter` of the random sequence `seed`: SplitMix64's mixing function. */
SL_INLINE uint64_t sl_random_bits(uint64_t seed, uint64_t counter)
{
    uint64_t bits = seed * 0xd1342543de82ef95U + (counter + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Uniform in [0, 1). */
SL_INLINE double sl_random_uniform(uint64_t seed, uint64_t counter)
{
    return (double)(sl_random_bits(seed, counter) >> 11) / 9007199254740992.0;
}

/* The least even length of at least `length` with no prime factor above 5. */
SL_INLINE int sl_fft_length(int length)
{
    for (length += length & 1;; length += 2) {
        int rest = sl_max(length, 2);
        for (int factor = 2; factor <= 5; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return sl_max(length, 2);
    }
}

/* Whether a pixel lies within `radius` of the middle of its image. Exact, so that every kernel
 * draws the same circle. */
SL_INLINE bool sl_in_disc(int x, int y, int width, int height, int radius)
{
    int64_t twice_x = 2 * x - (width - 1), twice_y = 2 * y - (height - 1);
    return twice_x * twice_x + twice_y * twice_y <= 4 * (int64_t)radius * radius;
}
