#include "kernels/runtime/cuda/voxels.cuh"
#include "kernels/segment/kernels.h"

namespace
{

__device__ SlVoxelPlace place_of(SlExtent extent, uint32_t index)
{
    uint32_t row = index / extent.width;
    return {(int)(index % extent.width), (int)(row % extent.height), row / extent.height, index};
}

__global__ void plant_voxels(uint32_t *parents, int64_t count)
{
    sl_map(count, parents, [](int64_t i) { return (uint32_t)i; });
}

/* All lanes of a warp search about the same summit. */
__device__ bool is_peak(const SlFloodBasins &job, SlVoxelPlace summit)
{
    for (int limit = 1; limit > 0; limit = sl_next_limit(&job, limit)) {
        SlSurroundings near = sl_surroundings(&job, summit, limit);
        int width = near.right - near.left + 1, pixels = width * (near.bottom - near.top + 1);
        for (int64_t z = near.front; z <= near.back; z++) {
            int64_t corner = (z * job.extent.height + near.top) * job.extent.width + near.left;
            bool is_outdone = false;
            for (int i = threadIdx.x % SL_WARP; i < pixels; i += SL_WARP)
                is_outdone |=
                    sl_outdoes(&job, (uint32_t)(corner + i / width * job.extent.width + i % width),
                               summit.index);
            if (__any_sync(SL_ALL_LANES, is_outdone))
                return false;
        }
    }
    return true;
}

__global__ void climb(SlFloodBasins job, uint64_t *passes, int64_t count)
{
    int64_t index = sl_thread_index();
    int lane = threadIdx.x % SL_WARP;
    bool is_summit = index < count && sl_climb(&job, place_of(job.extent, (uint32_t)index));
    uint64_t pass = SL_NO_PASS;
    for (unsigned summits = __ballot_sync(SL_ALL_LANES, is_summit); summits != 0;
         summits &= summits - 1) {
        int owner = sl_lowest_bit(summits);
        if (is_peak(job, place_of(job.extent, (uint32_t)(index - lane + owner))) && lane == owner)
            pass = SL_HAS_PEAK;
    }
    if (index < count)
        passes[index] = pass;
}

__global__ void settle(SlFloodBasins job, uint64_t *passes, int64_t count)
{
    if (int64_t index = sl_thread_index(); index < count)
        sl_settle_basin(&job, passes, (uint32_t)index);
}

__global__ void offer_passes(SlFloodBasins job, uint64_t *passes, int64_t count)
{
    if (int64_t index = sl_thread_index(); index < count)
        sl_offer_passes(&job, passes, place_of(job.extent, (uint32_t)index));
}

__global__ void claim_peaks(SlFloodBasins job, uint64_t *passes, int64_t count)
{
    if (int64_t index = sl_thread_index(); index < count)
        sl_claim_peak(&job, passes, (uint32_t)index);
}

__global__ void spill(SlFloodBasins job, uint64_t *passes, int64_t count, int *has_spilled)
{
    SL_FOR_EACH (index, count)
        if (sl_spill(&job, passes, (uint32_t)index))
            *has_spilled = 1;
}

__global__ void name_basins(SlFloodBasins job, int64_t count)
{
    sl_map(count, job.result,
           [&](int64_t i) { return job.objects[i] != 0 ? job.result[i] + 1 : 0; });
}

__global__ void smooth(SlSmoothHeights job, int64_t count)
{
    if (int64_t index = sl_thread_index(); index < count) {
        SlVoxelPlace at = place_of(job.extent, (uint32_t)index);
        job.result[index] = sl_smoothed_height(&job, at.z, at.x, at.y);
    }
}

SlStatus flood(SlDevice *device, const SlFloodBasins &job, uint64_t *passes, bool weighs_peaks)
{
    int64_t count = sl_extent_voxels(job.extent);
    SlGrid threads = sl_grid_of_threads(count);
    SL_SCRATCH flag = {};
    SL_TRY(sl_buffer_allocate(&flag, device, 1, sizeof(int)));
    for (int has_spilled = 1; has_spilled;) {
        if (sl_device_is_cancelled(device))
            return SL_CANCELLED;
        SL_TRY(sl_cuda_clear(device, flag.data, flag.bytes));
        SL_TRY(sl_cuda_launch(device, settle, threads, job, passes, count));
        SL_TRY(sl_cuda_launch(device, offer_passes, threads, job, passes, count));
        if (weighs_peaks)
            SL_TRY(sl_cuda_launch(device, claim_peaks, threads, job, passes, count));
        SL_TRY(sl_cuda_launch(device, spill, sl_grid_for_each(count), job, passes, count,
                              (int *)flag.data));
        SL_TRY(sl_device_copy(device, &has_spilled, flag.data, flag.bytes));
    }
    return SL_OK;
}

} // namespace

SlStatus sl_cuda_flood_basins(SlDevice *device, const SlFloodBasins *job)
{
    int64_t count = sl_extent_voxels(job->extent);
    SL_SCRATCH storage = {};
    SL_TRY(sl_buffer_allocate(&storage, device, count, sizeof(uint64_t)));
    auto *passes = (uint64_t *)storage.data;
    SlGrid loops = sl_grid_for_each(count);
    SL_TRY(sl_cuda_launch(device, plant_voxels, loops, job->result, count));
    SL_TRY(sl_cuda_launch(device, climb, sl_grid_of_threads(count), *job, passes, count));
    SL_TRY(flood(device, *job, passes, false));
    if (job->prominence > 0) {
        SL_TRY(sl_cuda_clear(device, passes, count * sizeof *passes));
        SL_TRY(flood(device, *job, passes, true));
    }
    return sl_cuda_launch(device, name_basins, loops, *job, count);
}

SlStatus sl_cuda_smooth_heights(SlDevice *device, const SlSmoothHeights *job)
{
    int64_t count = sl_extent_voxels(job->extent);
    return sl_cuda_launch(device, smooth, sl_grid_of_threads(count), *job, count);
}
