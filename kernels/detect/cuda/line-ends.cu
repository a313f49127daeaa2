#include "kernels/detect/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

/* A block takes a line, and each thread a part of it. */
__global__ void walk_lines(SlFindLineEnds job, const SlLineWalk *walks, SlStretch *best)
{
    __shared__ SlWalkPart parts[SL_BLOCK_THREADS];
    SlLineWalk walk = walks[blockIdx.x];
    int length = sl_walk_length(&job, walk), each = (int)sl_divide_up(length, SL_BLOCK_THREADS);
    int own = threadIdx.x;
    parts[own] = sl_walk_line(&job, walk, min(own * each, length), min((own + 1) * each, length));
    for (int step = 1; step < SL_BLOCK_THREADS; step *= 2) {
        __syncthreads();
        if (own % (2 * step) == 0)
            parts[own] = sl_join_walk_parts(parts[own], parts[own + step]);
    }
    if (own == 0)
        best[blockIdx.x] = parts[0].best;
}

} // namespace

SlStatus sl_cuda_find_line_ends(SlDevice *device, const SlFindLineEnds *job)
{
    SL_SCRATCH walks = {};
    SL_SCRATCH best = {};
    SL_TRY(sl_buffer_upload(&walks, device, job->walks, job->count, sizeof(SlLineWalk)));
    SL_TRY(sl_buffer_allocate(&best, device, job->count, sizeof(SlStretch)));
    SL_TRY(sl_cuda_launch(device, walk_lines, {job->count}, *job, (const SlLineWalk *)walks.data,
                          (SlStretch *)best.data));
    return sl_device_copy(device, job->best, best.data, job->count * sizeof(SlStretch));
}
