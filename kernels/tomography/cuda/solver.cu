#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

/* A block takes a row, in this kernel and the next two. */
__global__ void take_residual(SlEmResidual job)
{
    const float *measured = job.measured.data + blockIdx.x * job.measured.stride;
    float *estimate = job.estimate.data + blockIdx.x * job.estimate.stride;
    double likelihood = 0;
    for (int bin = threadIdx.x; bin < job.measured.bins; bin += SL_BLOCK_THREADS)
        estimate[bin] = sl_em_residual(&job, measured[bin], estimate[bin], &likelihood);
    likelihood = sl_block_sum(likelihood);
    if (threadIdx.x == 0)
        job.likelihoods[blockIdx.x] = likelihood;
}

__global__ void take_misfit(SlMisfit job)
{
    const float *measured = job.measured.data + blockIdx.x * job.measured.stride;
    int64_t start = blockIdx.x * job.estimate.stride;
    float *estimate = job.estimate.data + start;
    double square = 0;
    for (int bin = threadIdx.x; bin < job.measured.bins; bin += SL_BLOCK_THREADS)
        estimate[bin] = sl_misfit(measured[bin], estimate[bin],
                                  job.multipliers ? job.multipliers[start + bin] : 0, &square);
    square = sl_block_sum(square);
    if (threadIdx.x == 0)
        job.squares[blockIdx.x] = square;
}

__global__ void add_measured(SlAddMeasured job)
{
    const float *measured = job.measured.data + blockIdx.x * job.measured.stride;
    int64_t start = (int64_t)blockIdx.x * job.measured.bins;
    for (int bin = threadIdx.x; bin < job.measured.bins; bin += SL_BLOCK_THREADS)
        job.sums[start + bin] += sl_is_finite(measured[bin]) ? job.terms[start + bin] : 0;
}

__global__ void update_image(SlEmUpdate job)
{
    sl_map(job.count, job.image, [&](int64_t i) {
        return sl_em_step(job.image[i], (job.gains ? job.gains[i] : 1) * job.correction[i]);
    });
}

__global__ void extrapolate(SlExtrapolate job)
{
    float values[SL_ITEMS_PER_THREAD], previous[SL_ITEMS_PER_THREAD];
    SL_FOR_EACH (i, job.count) {
        values[turn] = job.image[i];
        previous[turn] = job.previous[i];
    }
    SL_FOR_EACH (i, job.count) {
        job.image[i] = sl_extrapolate(&job, values[turn], previous[turn]);
        job.previous[i] = values[turn];
    }
}

__global__ void map_disc(SlMapDisc job)
{
    sl_map((int64_t)job.size * job.size, job.result,
           [&](int64_t i) { return sl_map_disc(&job, (int)i % job.size, (int)i / job.size); });
}

} // namespace

SlStatus sl_cuda_em_residual(SlDevice *device, const SlEmResidual *job)
{
    return sl_cuda_launch(device, take_residual, {job->measured.rows}, *job);
}

SlStatus sl_cuda_em_update(SlDevice *device, const SlEmUpdate *job)
{
    return sl_cuda_launch(device, update_image, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_extrapolate(SlDevice *device, const SlExtrapolate *job)
{
    return sl_cuda_launch(device, extrapolate, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_misfit(SlDevice *device, const SlMisfit *job)
{
    return sl_cuda_launch(device, take_misfit, {job->measured.rows}, *job);
}

SlStatus sl_cuda_add_measured(SlDevice *device, const SlAddMeasured *job)
{
    return sl_cuda_launch(device, add_measured, {job->measured.rows}, *job);
}

SlStatus sl_cuda_map_disc(SlDevice *device, const SlMapDisc *job)
{
    return sl_cuda_launch(device, map_disc, sl_grid_for_each((int64_t)job->size * job->size), *job);
}
