#include "kernels/runtime/cpu/cpu.h"
#include "kernels/tomography/kernels.h"

SlStatus sl_cpu_em_residual(SlDevice *device, const SlEmResidual *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int row = 0; row < job->measured.rows; row++) {
        const float *measured = job->measured.data + row * job->measured.stride;
        float *estimate = job->estimate.data + row * job->estimate.stride;
        double likelihood = 0;
        for (int bin = 0; bin < job->measured.bins; bin++)
            estimate[bin] = sl_em_residual(job, measured[bin], estimate[bin], &likelihood);
        job->likelihoods[row] = likelihood;
    }
    return SL_OK;
}

SL_VECTORIZED static void update_chunk(float *image, const float *correction, const float *gains,
                                       int count)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        image[i] = sl_em_step(image[i], gains ? gains[i] * correction[i] : correction[i]);
}

SlStatus sl_cpu_em_update(SlDevice *device, const SlEmUpdate *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)
        update_chunk(job->image + start, job->correction + start,
                     job->gains ? job->gains + start : NULL,
                     sl_cpu_chunk_length(start, job->count));
    return SL_OK;
}

SL_VECTORIZED static void extrapolate_chunk(SlExtrapolate job, int64_t start, int count)
{
    float *image = job.image + start, *previous = job.previous + start;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float value = image[i];
        image[i] = sl_extrapolate(&job, value, previous[i]);
        previous[i] = value;
    }
}

SlStatus sl_cpu_extrapolate(SlDevice *device, const SlExtrapolate *job)
{
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < job->count; start += SL_CPU_CHUNK)
        extrapolate_chunk(*job, start, sl_cpu_chunk_length(start, job->count));
    return SL_OK;
}

SlStatus sl_cpu_misfit(SlDevice *device, const SlMisfit *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int row = 0; row < job->measured.rows; row++) {
        const float *measured = job->measured.data + row * job->measured.stride;
        int64_t start = row * job->estimate.stride;
        float *estimate = job->estimate.data + start;
        double square = 0;
        for (int bin = 0; bin < job->measured.bins; bin++)
            estimate[bin] =
                sl_misfit(measured[bin], estimate[bin],
                          job->multipliers ? job->multipliers[start + bin] : 0, &square);
        job->squares[row] = square;
    }
    return SL_OK;
}

SlStatus sl_cpu_add_measured(SlDevice *device, const SlAddMeasured *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int64_t row = 0; row < job->measured.rows; row++) {
        const float *measured = job->measured.data + row * job->measured.stride;
        int64_t start = row * job->measured.bins;
        for (int bin = 0; bin < job->measured.bins; bin++)
            job->sums[start + bin] += sl_is_finite(measured[bin]) ? job->terms[start + bin] : 0;
    }
    return SL_OK;
}

SlStatus sl_cpu_map_disc(SlDevice *device, const SlMapDisc *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->size; y++)
        for (int x = 0; x < job->size; x++)
            job->result[y * job->size + x] = sl_map_disc(job, x, y);
    return SL_OK;
}
