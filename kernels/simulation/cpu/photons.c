#include "kernels/runtime/cpu/cpu.h"
#include "kernels/simulation/kernels.h"

/* Photons that one thread takes at a time. */
#define BUNCH 16

SlStatus sl_cpu_assign_media(SlDevice *device, const SlAssignMedia *job)
{
    uint64_t unknown = 0;
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)
        for (int64_t i = start, end = start + sl_cpu_chunk_length(start, job->count); i < end; i++)
            job->result[i] = i > start && job->source[i] == job->source[i - 1]
                                 ? job->result[i - 1]
                                 : sl_assign_medium(job, job->source[i], &unknown);
    *job->unknown = unknown > 0 ? sl_ranked_float((uint32_t)unknown) : NAN;
    return SL_OK;
}

SL_VECTORIZED static void trace_bunch(const SlTracePhotons *shared, int64_t start, uint32_t *near)
{
    const SlTracePhotons job = *shared; /* which no store can then change */
    uint64_t sums[2 * SL_FATE_COUNT] = {0};
    for (int64_t i = start; i < start + BUNCH && i < job.count; i++) {
        SlPhoton photon;
        sl_photon_launch(&job, job.first + i, &photon);
        while (sl_photon_step(&job, &photon, near, sums))
            continue;
    }
    for (int i = 0; i < 2 * SL_FATE_COUNT; i++)
        sl_atomic_add(&job.sums[i], sums[i]);
}

SlStatus sl_cpu_trace_photons(SlDevice *device, const SlTracePhotons *job)
{
    SL_SCRATCH near = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&near, device, (int64_t)SL_NEAR_VOXELS, sizeof(uint32_t)));
    memset(near.data, 0, near.bytes);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += BUNCH)
        if (!sl_device_is_cancelled(device))
            trace_bunch(job, start, sl_cpu_own_part(&near));
    size_t part = near.bytes / sizeof(uint32_t) / (size_t)device->threads;
    for (int thread = 0; thread < device->threads; thread++)
        for (int at = 0; at < SL_NEAR_VOXELS; at++)
            sl_flush_near(job, (const uint32_t *)near.data + (size_t)thread * part, at);
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_scale_tracks(SlDevice *device, const SlScaleTracks *job)
{
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t i = 0; i < job->count; i++)
        job->result[i] = sl_scale_track(job, i);
    return SL_OK;
}
