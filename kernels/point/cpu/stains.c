#include "kernels/point/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

SlStatus sl_cpu_unmix(SlDevice *device, const SlUnmix *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->pixels; start += SL_CPU_CHUNK) {
        const SlUnmix own = *job; /* a copy that no store can alias */
        for (int i = 0; i < sl_cpu_chunk_length(start, own.pixels); i++)
            sl_unmix_pixel(&own, start + i);
    }
    return SL_OK;
}
