#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/simulation/kernels.h"

namespace
{

/* Few enough that each thread traces many photons, so that the last long paths cost little. */
constexpr int BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr int THREADS = 512;

__global__ void assign_media(SlAssignMedia job, uint64_t *unknown)
{
    sl_map(job.count, job.result,
           [&](int64_t i) { return sl_assign_medium(&job, job.source[i], unknown); });
}

/* A thread whose photon ends takes the block's next one, while its neighbours carry on. */
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR) trace(SlTracePhotons job)
{
    __shared__ uint32_t near[SL_NEAR_VOXELS];
    __shared__ uint64_t sums[2 * SL_FATE_COUNT];
    __shared__ unsigned taken;
    for (int at = threadIdx.x; at < SL_NEAR_VOXELS; at += THREADS)
        near[at] = 0;
    if (threadIdx.x < 2 * SL_FATE_COUNT)
        sums[threadIdx.x] = 0;
    if (threadIdx.x == 0)
        taken = (unsigned)(job.count * blockIdx.x / gridDim.x);
    __syncthreads();

    unsigned end = (unsigned)(job.count * (blockIdx.x + 1) / gridDim.x);
    SlPhoton photon = {};
    bool is_alive = false, is_done = false;
    while (!__all_sync(SL_ALL_LANES, is_done)) {
        if (!is_alive && !is_done) {
            unsigned number = atomicAdd(&taken, 1U);
            is_alive = number < end;
            is_done = !is_alive;
            sl_photon_launch(&job, job.first + number, &photon);
        }
        __syncwarp();
        if (is_alive)
            is_alive = sl_photon_step(&job, &photon, near, sums);
    }
    __syncthreads();
    for (int at = threadIdx.x; at < SL_NEAR_VOXELS; at += THREADS)
        sl_flush_near(&job, near, at);
    if (threadIdx.x < 2 * SL_FATE_COUNT)
        sl_atomic_add(&job.sums[threadIdx.x], sums[threadIdx.x]);
}

__global__ void scale_tracks(SlScaleTracks job)
{
    sl_map(job.count, job.result, [&](int64_t i) { return sl_scale_track(&job, i); });
}

} // namespace

SlStatus sl_cuda_assign_media(SlDevice *device, const SlAssignMedia *job)
{
    SL_SCRATCH unknown = {};
    uint64_t rank;
    SL_TRY(sl_cuda_allocate_zeros(&unknown, device, 1, sizeof rank));
    SL_TRY(sl_cuda_launch(device, assign_media, sl_grid_for_each(job->count), *job,
                          (uint64_t *)unknown.data));
    SL_TRY(sl_device_copy(device, &rank, unknown.data, sizeof rank));
    *job->unknown = rank > 0 ? sl_ranked_float((uint32_t)rank) : NAN;
    return SL_OK;
}

SlStatus sl_cuda_trace_photons(SlDevice *device, const SlTracePhotons *job)
{
    int64_t blocks =
        std::min<int64_t>(sl_divide_up(job->count, THREADS),
                          sl_cuda(device)->multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
    return sl_cuda_launch(device, trace, {blocks, THREADS}, *job);
}

SlStatus sl_cuda_scale_tracks(SlDevice *device, const SlScaleTracks *job)
{
    return sl_cuda_launch(device, scale_tracks, sl_grid_for_each(job->count), *job);
}
