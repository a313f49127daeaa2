/* The GPU's side of SL_FORMULA. The build includes it before each file that has a formula. */
#pragma once

#include "kernels/point/formula.h"
#include "kernels/runtime/cuda/cuda.cuh"

SL_INLINE float sl_formula_log(float x)
{
    return logf(x);
}

#define SL_FORMULA(name)                                                                           \
    SL_FORMULA_HEAD(name);                                                                         \
    static __global__ void name##_of_all(const __grid_constant__ SlFormula job)                    \
    {                                                                                              \
        sl_map(job.count, job.result,                                                              \
               [&](int64_t i) { return name##_at(job.source[i], job.constants); });                \
    }                                                                                              \
    extern "C" SlStatus sl_cuda_##name(SlDevice *device, const SlFormula *job)                     \
    {                                                                                              \
        return sl_cuda_launch(device, name##_of_all, sl_grid_for_each(job->count), *job);          \
    }                                                                                              \
    SL_FORMULA_HEAD(name)
