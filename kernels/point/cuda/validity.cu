#include "kernels/point/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void restrict_valid(const __grid_constant__ SlRestrictValid job, SlPatches patches)
{
    int64_t slice = patches.tiles.place().plane;
    patches.fill(job.result, job.width,
                 [&](int x, int y) { return sl_restricted_at(&job, slice, y * job.width + x); });
}

/* A block takes a piece of one plane. */
constexpr int PIECE = SL_BLOCK_THREADS * SL_ITEMS_PER_THREAD;

__global__ void blank_invalid(const __grid_constant__ SlBlankInvalid job, unsigned pieces)
{
    int64_t plane = blockIdx.x / pieces;
    int first = blockIdx.x % pieces * PIECE + threadIdx.x;
    float values[SL_ITEMS_PER_THREAD];
#pragma unroll
    for (int i = 0; i < SL_ITEMS_PER_THREAD; i++)
        values[i] = sl_blanked_at(&job, plane, min(first + i * SL_BLOCK_THREADS, job.pixels - 1));
#pragma unroll
    for (int i = 0; i < SL_ITEMS_PER_THREAD; i++)
        if (int pixel = first + i * SL_BLOCK_THREADS; pixel < job.pixels)
            job.result[plane * job.pixels + pixel] = values[i];
}

__global__ void pack_valid(const __grid_constant__ SlPackValid job, int words)
{
    sl_map(job.rows * words, job.words,
           [&](int64_t i) { return sl_packed_word(&job, i / words, (int)(i % words)); });
}

} // namespace

SlStatus sl_cuda_restrict_valid(SlDevice *device, const SlRestrictValid *job)
{
    SlPatches patches(job->width, job->rows);
    return sl_cuda_launch(device, restrict_valid, patches.grid(job->slices), *job, patches);
}

SlStatus sl_cuda_blank_invalid(SlDevice *device, const SlBlankInvalid *job)
{
    int64_t pieces = sl_divide_up(job->pixels, PIECE);
    return sl_cuda_launch(device, blank_invalid, {job->slices * job->channels * pieces}, *job,
                          (unsigned)pieces);
}

SlStatus sl_cuda_pack_valid(SlDevice *device, const SlPackValid *job)
{
    int words = (job->width + 31) / 32;
    return sl_cuda_launch(device, pack_valid, sl_grid_for_each(job->rows * words), *job, words);
}
