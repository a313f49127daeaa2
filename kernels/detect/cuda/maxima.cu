#include "kernels/detect/kernels.h"
#include "kernels/runtime/cuda/sort-keys.cuh"
#include "kernels/runtime/cuda/voxels.cuh"

namespace
{

constexpr int MAX_STEPS = 12; /* to each side, in one pass */

/* Takes maxima within some reach to maxima within `gain` more, from samples `step` apart. */
template <bool IS_FIRST> /* then the step is 1, and the loads need no arithmetic */
__global__ void widen_row_maxima(const float *__restrict__ source, float *__restrict__ result,
                                 int width, int pixels, int step, int gain)
{
    SL_FOR_EACH (pixel, pixels) {
        int x = (int)pixel % width;
        const float *at = source + pixel;
        int first = max(-gain, -x), last = min(gain, width - 1 - x);
        float greatest = at[last];
        if (IS_FIRST && last - first == 2 * gain) {
#pragma unroll
            for (int i = 0; i < 2 * MAX_STEPS; i += 2)
                if (i < 2 * gain)
                    greatest = fmaxf(greatest, fmaxf((at + first)[i], (at + first)[i + 1]));
        } else {
            for (int offset = first; offset < last; offset += step)
                greatest = fmaxf(greatest, at[offset]);
        }
        result[pixel] = greatest;
    }
}

__global__ void list_maxima(SlFindMaxima job, const float *row_maxima, uint64_t *keys,
                            unsigned *count)
{
    SL_FOR_EACH (pixel, job.width * job.height) {
        if (!(job.source[pixel] > job.threshold))
            continue;
        if (!sl_is_maximum(&job, row_maxima, (int)pixel % job.width, (int)pixel / job.width))
            continue;
        if (unsigned slot = atomicAdd(count, 1); slot < job.capacity)
            keys[slot] = sl_maximum_key(job.source[pixel], (int)pixel);
    }
}

__global__ void unpack_backwards(const uint64_t *keys, int count, int width, SlMaximum *maxima)
{
    SL_FOR_EACH (i, count)
        maxima[i] = sl_maximum_of_key(keys[count - 1 - i], width);
}

/* A warp finds a key's place by counting the greater ones. For so many, that one launch takes less
 * time than the passes of a radix sort. */
constexpr int MAX_COUNTED = 16384;

__global__ void place_by_counting(const uint64_t *keys, int count, int width, SlMaximum *maxima)
{
    int own = (int)(blockIdx.x * SL_BLOCK_THREADS + threadIdx.x) / SL_WARP,
        lane = threadIdx.x % SL_WARP;
    if (own >= count)
        return;
    uint64_t key = keys[own];
    int place = 0;
#pragma unroll 8
    for (int i = lane; i < count; i += SL_WARP)
        place += keys[i] > key;
    for (int step = SL_WARP / 2; step > 0; step /= 2)
        place += __shfl_xor_sync(SL_ALL_LANES, place, step);
    if (lane == 0)
        maxima[place] = sl_maximum_of_key(key, width);
}

SlStatus rank(SlDevice *device, const uint64_t *keys, int count, int width, SlMaximum *maxima)
{
    if (count <= MAX_COUNTED)
        return sl_cuda_launch(device, place_by_counting,
                              {sl_divide_up(count, SL_BLOCK_THREADS / SL_WARP)}, keys, count, width,
                              maxima);
    SL_SCRATCH sorted = {};
    SL_TRY(sl_buffer_allocate(&sorted, device, count, sizeof *keys));
    SL_TRY(sl_cuda_sort_keys(device, keys, (uint64_t *)sorted.data, count));
    return sl_cuda_launch(device, unpack_backwards, sl_grid_for_each(count),
                          (const uint64_t *)sorted.data, count, width, maxima);
}

/* A block for each point. The job's list is on the device. */
__global__ void raise_points(SlRaisePoints job)
{
    SlMaximum point = job.points[blockIdx.x];
    float greatest = sl_block_reduce(sl_greatest_near(&job, point, threadIdx.x, SL_BLOCK_THREADS),
                                     [](float a, float b) { return fmaxf(a, b); });
    if (threadIdx.x == 0)
        job.points[blockIdx.x].value = greatest;
}

__global__ void start_plateaus(SlPlateauWork work)
{
    if (int i = (int)sl_thread_index(); i < work.count)
        work.parents[i] = i;
}

__global__ void link_plateaus(SlPlateauWork work)
{
    if (int i = (int)sl_thread_index(); i < work.count)
        sl_link_plateau(&work, i);
}

__global__ void sum_plateaus(SlPlateauWork work)
{
    if (int i = (int)sl_thread_index(); i < work.count)
        sl_sum_plateau(&work, i);
}

/* A warp for each maximum. */
__global__ void propose_peaks(SlPlateauWork work)
{
    int i = (int)(sl_thread_index() / SL_WARP), lane = threadIdx.x % SL_WARP;
    if (i >= work.count || work.states[i].size == 0)
        return;
    SlMaximum peak = sl_centroid_of(&work, i);
    if (sl_needs_raising(&work, i, peak)) {
        SlRaisePoints raising = sl_raising_of(&work.found);
        peak.value = sl_greatest_near(&raising, peak, lane, SL_WARP);
        for (int step = SL_WARP / 2; step > 0; step /= 2)
            peak.value = fmaxf(peak.value, __shfl_xor_sync(SL_ALL_LANES, peak.value, step));
    }
    if (lane == 0)
        sl_propose_peak(&work, i, peak);
}

struct Tally {
    unsigned blocks, kept;
};

/* Blocks take their places in the order in which they start, so a thread waits only for running
 * ones. */
__global__ void judge_peaks(SlPlateauWork work, Tally *tally, uint64_t *keys)
{
    __shared__ unsigned block;
    if (threadIdx.x == 0)
        block = atomicAdd(&tally->blocks, 1);
    __syncthreads();
    int i = block * SL_BLOCK_THREADS + threadIdx.x;
    uint32_t state = i < work.count ? work.states[i].state : (uint32_t)SL_PEAK_DROPPED;
    while (__any_sync(SL_ALL_LANES, state == SL_PEAK_UNDECIDED)) {
        if (state == SL_PEAK_UNDECIDED) {
            state = sl_judge_peak(&work, i);
            SL_ATOMIC_STORE(&work.states[i].state, state);
        }
    }
    sl_block_reserve(&tally->kept, state == SL_PEAK_KEPT);
    if (i < work.count)
        keys[i] = state == SL_PEAK_KEPT ? sl_peak_key(&work, i) : UINT64_MAX;
}

__global__ void list_peaks(SlPlateauWork work, const uint64_t *keys)
{
    if (int i = (int)sl_thread_index(); i < work.count && keys[i] != UINT64_MAX)
        work.found.maxima[i] = work.states[(uint32_t)keys[i]].peak;
}

} // namespace

SlStatus sl_cuda_find_maxima(SlDevice *device, const SlFindMaxima *job)
{
    int pixels = job->width * job->height, reach = sl_min(job->reach_x, job->width);
    SL_SCRATCH row_maxima = {};
    const float *widest = job->source;
    for (int reached = 0; reached < reach;) {
        int step = 2 * reached + 1, gain = sl_min(MAX_STEPS * step, reach - reached);
        SL_SCRATCH wider = {};
        SL_TRY(sl_buffer_allocate(&wider, device, pixels, sizeof(float)));
        SL_TRY(sl_cuda_launch(device, step == 1 ? widen_row_maxima<true> : widen_row_maxima<false>,
                              sl_grid_for_each(pixels), widest, (float *)wider.data, job->width,
                              pixels, step, gain));
        std::swap(wider, row_maxima);
        widest = (const float *)row_maxima.data;
        reached += gain;
    }

    SL_SCRATCH count = {};
    SL_SCRATCH keys = {};
    SL_TRY(sl_cuda_allocate_zeros(&count, device, 1, sizeof(unsigned)));
    SL_TRY(sl_buffer_allocate(&keys, device, job->capacity, sizeof(uint64_t)));
    SL_TRY(sl_cuda_launch(device, list_maxima, sl_grid_for_each(pixels), *job, widest,
                          (uint64_t *)keys.data, (unsigned *)count.data));
    unsigned total;
    SL_TRY(sl_device_copy(device, &total, count.data, sizeof total));
    *job->count = total;
    if (total == 0 || total > job->capacity)
        return SL_OK;
    SL_SCRATCH maxima = {};
    SL_TRY(sl_buffer_allocate(&maxima, device, total, sizeof(SlMaximum)));
    SL_TRY(rank(device, (const uint64_t *)keys.data, (int)total, job->width,
                (SlMaximum *)maxima.data));
    return sl_device_copy(device, job->maxima, maxima.data, total * sizeof(SlMaximum));
}

SlStatus sl_cuda_join_plateaus(SlDevice *device, const SlJoinPlateaus *job)
{
    int count = (int)*job->found.count;
    SL_SCRATCH maxima = {};
    SL_SCRATCH parents = {};
    SL_SCRATCH states = {};
    SL_SCRATCH cells = {};
    SL_SCRATCH tally = {};
    SL_SCRATCH storage = {};
    SL_TRY(sl_buffer_upload(&maxima, device, job->found.maxima, count, sizeof(SlMaximum)));
    SL_TRY(sl_buffer_allocate(&parents, device, count, sizeof(uint32_t)));
    SL_TRY(sl_cuda_allocate_zeros(&states, device, count, sizeof(SlPlateauState)));
    SL_TRY(sl_cuda_allocate_zeros(&cells, device, sl_peak_cells(&job->found), sizeof(uint32_t)));
    SL_TRY(sl_cuda_allocate_zeros(&tally, device, 1, sizeof(Tally)));
    SL_TRY(sl_buffer_allocate(&storage, device, 2 * (int64_t)count, sizeof(uint64_t)));
    SlPlateauWork work = {job->found, count, (uint32_t *)parents.data,
                          (SlPlateauState *)states.data, (uint32_t *)cells.data};
    work.found.maxima = (SlMaximum *)maxima.data;
    uint64_t *keys = (uint64_t *)storage.data, *sorted = keys + count;
    SlGrid grid = sl_grid_of_threads(count);
    for (auto stage : {start_plateaus, link_plateaus, sum_plateaus})
        SL_TRY(sl_cuda_launch(device, stage, grid, work));
    SL_TRY(
        sl_cuda_launch(device, propose_peaks, sl_grid_of_threads((int64_t)count * SL_WARP), work));
    SL_TRY(sl_cuda_launch(device, judge_peaks, grid, work, (Tally *)tally.data, keys));
    SL_TRY(sl_cuda_sort_keys(device, keys, sorted, count));
    SL_TRY(sl_cuda_launch(device, list_peaks, grid, work, (const uint64_t *)sorted));
    Tally total;
    SL_TRY(sl_device_copy(device, &total, tally.data, sizeof total));
    *job->found.count = total.kept;
    return total.kept == 0 ? SL_OK
                           : sl_device_copy(device, job->found.maxima, maxima.data,
                                            total.kept * sizeof(SlMaximum));
}

SlStatus sl_cuda_raise_points(SlDevice *device, const SlRaisePoints *job)
{
    SL_SCRATCH points = {};
    SL_TRY(sl_buffer_upload(&points, device, job->points, job->count, sizeof(SlMaximum)));
    SlRaisePoints on_device = *job;
    on_device.points = (SlMaximum *)points.data;
    SL_TRY(sl_cuda_launch(device, raise_points, {job->count}, on_device));
    return sl_device_copy(device, job->points, points.data, job->count * sizeof(SlMaximum));
}
