/* A per-pixel formula, written once in its operation's file for both back ends:
 *
 *     SL_FORMULA(gain)
 *     {
 *         return constants[0] * value;
 *     }
 *
 * That defines the kernel `gain`, which takes an SlFormula. The build compiles the files in
 * formula_sources twice, the second time by nvcc with cuda/formula.cuh included first. So the body
 * keeps to the common subset of C and C++, and the rest of the file stands in #ifndef __CUDACC__.
 */
#pragma once

#include "kernels/runtime/kernel-table.h"

/* result[i] = the formula at value = source[i]. */
typedef struct {
    const float *source;
    float *result;
    int64_t count;
    float constants[4];
} SlFormula;

#define SL_FORMULA_HEAD(name)                                                                      \
    SL_INLINE float name##_at(float value, __attribute__((unused)) const float *constants)

#ifndef __CUDACC__
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/elementary.h"

/* ln x for x >= FLT_MIN, infinity and NaN, in a form that vectorises. */
SL_INLINE float sl_formula_log(float x)
{
    return x <= FLT_MAX ? sl_log(x) : x;
}

#define SL_FORMULA(name)                                                                           \
    SL_FORMULA_HEAD(name);                                                                         \
    SL_VECTORIZED static void name##_of_chunk(SlFormula job, int64_t start, int count)             \
    {                                                                                              \
        SL_PRAGMA(omp simd)                                                                        \
        for (int i = 0; i < count; i++)                                                            \
            job.result[start + i] = name##_at(job.source[start + i], job.constants);               \
    }                                                                                              \
    SL_DECLARE_KERNEL(name, SlFormula)                                                             \
    SlStatus sl_cpu_##name(SlDevice *device, const SlFormula *job)                                 \
    {                                                                                              \
        SL_PARALLEL_FOR(device, 1)                                                                 \
        for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)                         \
            name##_of_chunk(*job, start, sl_cpu_chunk_length(start, job->count));                  \
        return SL_OK;                                                                              \
    }                                                                                              \
    SL_DEFINE_KERNEL(name, SlFormula)                                                              \
    SL_FORMULA_HEAD(name)
#endif
