#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/segment/kernels.h"

namespace
{

SlGrid grid_of_pixels(int64_t pixels)
{
    return {sl_divide_up(pixels, SL_BLOCK_THREADS)};
}

__device__ int64_t own_pixel()
{
    return (int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x;
}

__global__ void combine(SlCombinePair job)
{
    sl_map(job.count, job.result,
           [&](int64_t i) { return sl_combine_pair(job.rule, job.first[i], job.second[i]); });
}

__global__ void gather(SlGatherPixels job)
{
    sl_map(job.planes * job.count, job.result, [&](int64_t i) { return sl_gathered_at(&job, i); });
}

__global__ void score(const __grid_constant__ SlScoreClasses job)
{
    if (own_pixel() < job.pixels)
        sl_score_pixel(&job, own_pixel());
}

__global__ void find_costs(const __grid_constant__ SlBoundaryCosts job)
{
    int at = (int)own_pixel();
    if (at < job.width * job.height)
        job.result[at] = sl_boundary_cost(&job, at % job.width, at / job.width);
}

__global__ void step_dual(SlSmoothScores job, SlSmoothingState state)
{
    int at = (int)own_pixel(), x = at % job.width, y = at / job.width;
    if (y < job.height)
        sl_smoothing_dual(&job, &state, at, x + 1 < job.width ? 1 : 0,
                          y + 1 < job.height ? job.width : 0);
}

__global__ void step_primal(SlSmoothScores job, SlSmoothingState state)
{
    int at = (int)own_pixel(), x = at % job.width, y = at / job.width;
    if (y < job.height)
        sl_smoothing_primal(&job, &state, at,
                            (x > 0 ? state.across[at - 1] : 0) +
                                (y > 0 ? state.down[at - job.width] : 0));
}

__global__ void choose(const __grid_constant__ SlChooseClasses job)
{
    if (own_pixel() < job.pixels)
        sl_choose_class(&job, own_pixel());
}

} // namespace

SlStatus sl_cuda_combine_pair(SlDevice *device, const SlCombinePair *job)
{
    return sl_cuda_launch(device, combine, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_gather_pixels(SlDevice *device, const SlGatherPixels *job)
{
    return sl_cuda_launch(device, gather, sl_grid_for_each(job->planes * job->count), *job);
}

SlStatus sl_cuda_score_classes(SlDevice *device, const SlScoreClasses *job)
{
    return sl_cuda_launch(device, score, grid_of_pixels(job->pixels), *job);
}

SlStatus sl_cuda_boundary_costs(SlDevice *device, const SlBoundaryCosts *job)
{
    return sl_cuda_launch(device, find_costs, grid_of_pixels((int64_t)job->width * job->height),
                          *job);
}

SlStatus sl_cuda_smooth_scores(SlDevice *device, const SlSmoothScores *job)
{
    int64_t pixels = (int64_t)job->width * job->height;
    size_t bytes = pixels * sizeof(float);
    SL_SCRATCH planes = {};
    SL_TRY(sl_cuda_allocate_zeros(&planes, device, 3 * pixels, sizeof(float)));
    SlSmoothingState state = sl_smoothing_start((float *)planes.data, pixels);
    SL_TRY(sl_device_copy(device, job->result, job->scores, bytes));
    SL_TRY(sl_device_copy(device, state.ahead, job->scores, bytes));
    for (int i = 0; i < job->iterations; i++) {
        sl_smoothing_advance(&state);
        SL_TRY(sl_cuda_launch(device, step_dual, grid_of_pixels(pixels), *job, state));
        SL_TRY(sl_cuda_launch(device, step_primal, grid_of_pixels(pixels), *job, state));
    }
    return sl_cuda_pace(device);
}

SlStatus sl_cuda_choose_classes(SlDevice *device, const SlChooseClasses *job)
{
    return sl_cuda_launch(device, choose, grid_of_pixels(job->pixels), *job);
}
