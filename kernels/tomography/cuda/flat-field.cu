#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

using Count = unsigned long long;

__global__ void count_dead_pixels(SlFlatField job, Count *dead)
{
    SL_FOR_EACH (i, job.field_rows * job.width)
        if (!sl_is_live_pixel(job.flat[i], job.dark[i]))
            atomicAdd(dead, 1);
}

constexpr int PIECE = SL_BLOCK_THREADS * SL_ITEMS_PER_THREAD;

/* A block takes a piece of one row. */
__global__ void correct_rows(SlFlatField job, unsigned pieces_per_row, Count *bad)
{
    int64_t y = blockIdx.x / pieces_per_row, field = y % job.field_rows * job.width;
    const float *row = job.source + y * job.width;
    const float *flat = job.flat + field, *dark = job.dark + field;
    int first = blockIdx.x % pieces_per_row * PIECE + threadIdx.x;
    float3 samples[SL_ITEMS_PER_THREAD];
#pragma unroll
    for (int i = 0; i < SL_ITEMS_PER_THREAD; i++) {
        int x = min(first + i * SL_BLOCK_THREADS, job.width - 1);
        samples[i] = {row[x], flat[x], dark[x]};
    }
#pragma unroll
    for (int i = 0; i < SL_ITEMS_PER_THREAD; i++) {
        int x = first + i * SL_BLOCK_THREADS;
        if (x >= job.width)
            break;
        auto [value, bright, black] = samples[i];
        float transmission = (value - black) / (bright - black);
        if ((value == black || !sl_is_good_sample(value, bright, black)) &&
            sl_needs_repair(row, flat, dark, x, job.width)) {
            transmission = sl_repair_sample(row, flat, dark, x, job.width);
            if (sl_is_live_pixel(bright, black))
                atomicAdd(bad, 1);
        }
        job.result[y * job.width + x] = transmission;
    }
}

__global__ void follow_drift(SlFollowDrift job)
{
    sl_map(job.frames * job.frame_pixels, job.transmission, [&](int64_t i) {
        int64_t frame = i / job.frame_pixels, at = i - frame * job.frame_pixels;
        return job.transmission[i] * sl_drift_gain(job.early[at], job.late[at], job.dark[at],
                                                   sl_drift_share(&job, frame));
    });
}

} // namespace

SlStatus sl_cuda_flat_field(SlDevice *device, const SlFlatField *job)
{
    SL_SCRATCH storage = {};
    SL_TRY(sl_cuda_allocate_zeros(&storage, device, 2, sizeof(Count)));
    auto *counts = (Count *)storage.data;
    SL_TRY(sl_cuda_launch(device, count_dead_pixels, sl_grid_for_each(job->field_rows * job->width),
                          *job, counts));
    int64_t pieces_per_row = sl_divide_up(job->width, PIECE);
    SL_TRY(sl_cuda_launch(device, correct_rows, {job->rows * pieces_per_row}, *job,
                          (unsigned)pieces_per_row, counts + 1));
    return sl_device_copy(device, job->counts, counts, 2 * sizeof(Count));
}

SlStatus sl_cuda_follow_drift(SlDevice *device, const SlFollowDrift *job)
{
    return sl_cuda_launch(device, follow_drift, sl_grid_for_each(job->frames * job->frame_pixels),
                          *job);
}
