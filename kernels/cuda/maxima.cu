#include "kernels/cuda/cuda.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace
{

constexpr int MOST_STEPS = 12; /* to each side, in one pass */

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
            for (int i = 0; i < 2 * MOST_STEPS; i += 2)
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

/* The host sorts so many in less time than the launches take. */
constexpr int FEW = 1024;

SlStatus rank_few(SlDevice *device, const SlFindMaxima &job, const uint64_t *keys, int count)
{
    uint64_t sorted[FEW];
    SL_TRY(sl_device_copy(device, sorted, keys, count * sizeof *keys));
    std::sort(sorted, sorted + count);
    for (int i = 0; i < count; i++)
        job.maxima[i] = sl_maximum_of_key(sorted[count - 1 - i], job.width);
    return SL_OK;
}

SlStatus rank_many(SlDevice *device, const SlFindMaxima &job, const uint64_t *keys, int count)
{
    SL_SCRATCH sorted = {};
    SL_SCRATCH work = {};
    SL_SCRATCH maxima = {};
    size_t bytes = 0;
    /* Without `work`, it only says how much it needs. */
    auto sort = [&] {
        return sl_cuda_check(
            device, cub::DeviceRadixSort::SortKeys(work.data, bytes, keys, (uint64_t *)sorted.data,
                                                   count, 0, 64, sl_cuda(device)->stream));
    };
    SL_TRY(sl_buffer_allocate(&sorted, device, count, sizeof *keys));
    SL_TRY(sl_buffer_allocate(&maxima, device, count, sizeof(SlMaximum)));
    SL_TRY(sort());
    SL_TRY(sl_buffer_allocate(&work, device, bytes, 1));
    SL_TRY(sort());
    SL_TRY(sl_cuda_launch(device, unpack_backwards, sl_grid_for_each(count),
                          (const uint64_t *)sorted.data, count, job.width,
                          (SlMaximum *)maxima.data));
    return sl_device_copy(device, job.maxima, maxima.data, count * sizeof(SlMaximum));
}

} // namespace

SlStatus sl_cuda_find_maxima(SlDevice *device, const SlFindMaxima *job)
{
    int pixels = job->width * job->height, reach = sl_min(job->reach_x, job->width);
    SL_SCRATCH row_maxima = {};
    const float *widest = job->source;
    for (int reached = 0; reached < reach;) {
        int step = 2 * reached + 1, gain = sl_min(MOST_STEPS * step, reach - reached);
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
    return (total <= FEW ? rank_few : rank_many)(device, *job, (const uint64_t *)keys.data,
                                                 (int)total);
}
