#include "kernels/runtime/cpu/cpu.h"
#include "kernels/segment/kernels.h"

#define RUN 1024

SlStatus sl_cpu_gather_samples(SlDevice *device, const SlGatherSamples *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t index = 0; index < job->count; index++)
        sl_gather_sample(job, index);
    return SL_OK;
}

/* The hashes of a run of pixels are vectorised, and rule out nearly all of them. */
SL_VECTORIZED static void collect_run(const SlCollectRare *job, int start, int count)
{
    int64_t pixels = (int64_t)job->plane.width * job->plane.height;
    uint32_t hashes[RUN] = {0};
    for (int channel = 0; channel < job->plane.channels; channel++) {
        const float *values = job->plane.values + channel * pixels + start;
        float origin = job->grid.origin[channel], density = job->grid.density[channel];
#pragma omp simd
        for (int i = 0; i < count; i++)
            hashes[i] = sl_hash_cell(hashes[i], values[i], origin, density);
    }
    for (int i = 0; i < count; i++) {
        if (!job->is_rare[hashes[i] >> 16] || !sl_is_rare_pixel(job, start + i))
            continue;
        uint32_t place = __atomic_fetch_add(job->count, 1, __ATOMIC_RELAXED);
        if (place < job->capacity)
            sl_store_rare_pixel(job, start + i, place);
    }
}

SlStatus sl_cpu_collect_rare(SlDevice *device, const SlCollectRare *job)
{
    int pixels = job->plane.width * job->plane.height;
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK / RUN)
    for (int start = 0; start < pixels; start += RUN)
        if (__atomic_load_n(job->count, __ATOMIC_RELAXED) <= job->capacity)
            collect_run(job, start, sl_min(RUN, pixels - start));
    return SL_OK;
}

SlStatus sl_cpu_sift_samples(SlDevice *device, const SlSiftSamples *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t index = 0; index < job->count; index++)
        sl_sift_sample(job, index);
    return SL_OK;
}
