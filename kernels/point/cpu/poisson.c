#include "kernels/point/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_poisson(SlDevice *device, const SlPoisson *job)
{
    int64_t negatives = 0;
#pragma omp parallel for schedule(dynamic) num_threads(device->threads) reduction(+ : negatives)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK) {
        int length = sl_device_is_cancelled(device) ? 0 : sl_cpu_chunk_length(start, job->count);
        for (int64_t i = start; i < start + length; i++) {
            negatives += job->source[i] < 0;
            job->result[i] = sl_poisson_at(job, i);
        }
    }
    *job->negatives = negatives;
    return sl_cpu_outcome(device);
}
