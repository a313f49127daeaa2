#include "kernels/filter/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_split_finite(SlDevice *device, const SlSplitFinite *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK) {
        const SlSplitFinite own = *job; /* a copy that the stores below cannot alias */
        for (int64_t i = start; i < start + sl_cpu_chunk_length(start, own.count); i++)
            sl_split_sample(&own, i);
    }
    return SL_OK;
}

SlStatus sl_cpu_divide_by_weights(SlDevice *device, const SlDivideByWeights *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK) {
        const SlDivideByWeights own = *job;
        for (int64_t i = start; i < start + sl_cpu_chunk_length(start, own.count); i++)
            own.result[i] = sl_weighted_mean_at(&own, i);
    }
    return SL_OK;
}
