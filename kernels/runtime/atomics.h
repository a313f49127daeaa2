/* Relaxed atomic operations on integers, for code that both back ends share. */
#pragma once

#include "kernels/runtime/common.h"

#include <string.h>

/* NOLINTBEGIN(readability-non-const-parameter): the built-in functions do write */
#ifdef __CUDA_ARCH__
#define SL_ATOMIC_LOAD(place) (*(const volatile decltype(+*(place)) *)(place))
#define SL_ATOMIC_STORE(place, value) (*(volatile decltype(+*(place)) *)(place) = (value))
#else
#define SL_ATOMIC_LOAD(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define SL_ATOMIC_STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#endif

/* Stores `value` only if `expected` is there, and says whether it was. */
SL_INLINE bool sl_atomic_replace(uint32_t *place, uint32_t expected, uint32_t value)
{
#ifdef __CUDA_ARCH__
    return atomicCAS(place, expected, value) == expected;
#else
    return __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
#endif
}

SL_INLINE void sl_atomic_add(uint64_t *place, uint64_t value)
{
#ifdef __CUDA_ARCH__
    atomicAdd((unsigned long long *)place, value);
#else
    __atomic_fetch_add(place, value, __ATOMIC_RELAXED);
#endif
}

/* Looks first, so that many threads at one place seldom wait for each other. */
SL_INLINE void sl_atomic_raise(uint64_t *place, uint64_t value)
{
    uint64_t seen = SL_ATOMIC_LOAD(place);
#ifdef __CUDA_ARCH__
    if (seen < value)
        atomicMax((unsigned long long *)place, value);
#else
    while (seen < value && !__atomic_compare_exchange_n(place, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
#endif
}
/* NOLINTEND(readability-non-const-parameter) */

/* Ranks are in the order of their floats, so sl_atomic_raise() can compare them. */
SL_INLINE uint32_t sl_float_rank(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

SL_INLINE float sl_ranked_float(uint32_t rank)
{
    uint32_t bits = rank >> 31 ? rank & ~(1U << 31) : ~rank;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
