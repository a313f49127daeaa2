#include "kernels/filter/kernels.h"
#include "kernels/runtime/cuda/fft.cuh"

namespace
{

__global__ void apply_window(SlTaper job, SlPatches patches)
{
    patches.fill(job.result, job.result_width,
                 [&](int x, int y) { return sl_taper_sample(&job, x, y); });
}

__global__ void unfold(SlSpectrum job, SlPatches patches, const float *half)
{
    patches.fill(job.result, job.width,
                 [&](int x, int y) { return sl_spectrum_sample(&job, half, x, y); });
}

__global__ void cross(SlCorrelate job, const float *first, float *second, int64_t count)
{
    SL_FOR_EACH (i, count)
        sl_cross_spectra(&job, first, second, i);
}

SlStatus transform(SlDevice *device, float *samples, int width, int height, SlBuffer *half)
{
    SL_TRY(sl_buffer_allocate(half, device, (int64_t)height * (width / 2 + 1), sizeof(float2)));
    return sl_cuda_real_fft(device, {width, height, 1}, samples, (float2 *)half->data);
}

} // namespace

SlStatus sl_cuda_taper(SlDevice *device, const SlTaper *job)
{
    SlPatches patches(job->result_width, job->result_height);
    return sl_cuda_launch(device, apply_window, patches.grid(), *job, patches);
}

SlStatus sl_cuda_spectrum(SlDevice *device, const SlSpectrum *job)
{
    SL_SCRATCH half = {};
    SL_TRY(transform(device, job->source, job->width, job->height, &half));
    SlPatches patches(job->width, job->height);
    return sl_cuda_launch(device, unfold, patches.grid(), *job, patches, (const float *)half.data);
}

SlStatus sl_cuda_correlate(SlDevice *device, const SlCorrelate *job)
{
    SL_SCRATCH first = {};
    SL_SCRATCH second = {};
    SL_TRY(transform(device, job->first, job->width, job->height, &first));
    SL_TRY(transform(device, job->second, job->width, job->height, &second));
    int64_t count = (int64_t)job->height * (job->width / 2 + 1);
    SL_TRY(sl_cuda_launch(device, cross, sl_grid_for_each(count), *job, (const float *)first.data,
                          (float *)second.data, count));
    return sl_cuda_inverse_real_fft(device, {job->width, job->height, 1}, (float2 *)second.data,
                                    job->result);
}
