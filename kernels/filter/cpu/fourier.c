#include "kernels/filter/kernels.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/fft.h"

SlStatus sl_cpu_taper(SlDevice *device, const SlTaper *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->result_height; y++)
        for (int x = 0; x < job->result_width; x++)
            job->result[y * job->result_width + x] = sl_taper_sample(job, x, y);
    return SL_OK;
}

static SlStatus allocate_half(SlBuffer *half, SlDevice *device, int width, int height)
{
    return sl_buffer_allocate(half, device, (int64_t)height * (width / 2 + 1),
                              sizeof(fftwf_complex));
}

SlStatus sl_cpu_spectrum(SlDevice *device, const SlSpectrum *job)
{
    SlCpuFft fft;
    SL_SCRATCH half = {0};
    SL_TRY(allocate_half(&half, device, job->width, job->height));
    SL_TRY(sl_cpu_fft_real(job->width, job->height, &fft));
    fftwf_execute_dft_r2c(fft.forward, job->source, half.data);
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->height; y++)
        for (int x = 0; x < job->width; x++)
            job->result[y * job->width + x] = sl_spectrum_sample(job, half.data, x, y);
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_correlate(SlDevice *device, const SlCorrelate *job)
{
    SlCpuFft fft;
    SL_SCRATCH first = {0};
    SL_SCRATCH second = {0};
    SL_TRY(allocate_half(&first, device, job->width, job->height));
    SL_TRY(allocate_half(&second, device, job->width, job->height));
    SL_TRY(sl_cpu_fft_real(job->width, job->height, &fft));
    SL_PARALLEL_FOR(device, 1)
    for (int i = 0; i < 2; i++)
        fftwf_execute_dft_r2c(fft.forward, i ? job->second : job->first,
                              i ? second.data : first.data);
    SL_PARALLEL_FOR(device, SL_CPU_CHUNK)
    for (int64_t i = 0; i < (int64_t)job->height * (job->width / 2 + 1); i++)
        sl_cross_spectra(job, first.data, second.data, i);
    fftwf_execute_dft_c2r(fft.inverse, second.data, job->result);
    return sl_cpu_outcome(device);
}
