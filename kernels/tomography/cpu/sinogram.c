#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/fft.h"
#include "kernels/tomography/kernels.h"

SL_VECTORIZED static void filter_row(const SlSinogramFilter *job, const SlCpuFft *fft, int row,
                                     float *padded, fftwf_complex *spectrum)
{
    const float *source = job->source.data + row * job->source.stride;
    const float *weights = job->column_weights;
    int shift = job->first_bin, first = sl_clamp(-shift, 0, job->length);
    int end = sl_clamp(job->source.bins - shift, first, job->length);
    for (int i = 0; i < first; i++)
        padded[i] = sl_padded_bin(job, source, i);
#pragma omp simd
    for (int i = first; i < end; i++) {
        float value = source[i + shift] * weights[i + shift];
        padded[i] = sl_is_finite(source[i + shift]) ? value : 0;
    }
    for (int i = end; i < job->length; i++)
        padded[i] = sl_padded_bin(job, source, i);
    fftwf_execute_dft_r2c(fft->forward, padded, spectrum);
    float weight = sl_row_weight(job, row);
#pragma omp simd
    for (int i = 0; i <= job->length / 2; i++) {
        spectrum[i][0] *= weight * job->response[i];
        spectrum[i][1] *= weight * job->response[i];
    }
    fftwf_execute_dft_c2r(fft->inverse, spectrum, padded);
    memcpy(job->result.data + row * job->result.stride, padded,
           (size_t)job->result.bins * sizeof(float));
}

SlStatus sl_cpu_filter_sinogram(SlDevice *device, const SlSinogramFilter *job)
{
    SlCpuFft fft;
    SL_SCRATCH padded = {0};
    SL_SCRATCH spectra = {0};
    SL_TRY(sl_cpu_fft_real(job->length, 1, &fft));
    SL_TRY(sl_cpu_allocate_per_thread(&padded, device, job->length, sizeof(float)));
    SL_TRY(
        sl_cpu_allocate_per_thread(&spectra, device, job->length / 2 + 1, sizeof(fftwf_complex)));
    SL_PARALLEL_FOR(device, 16)
    for (int row = 0; row < job->source.rows; row++)
        filter_row(job, &fft, row, sl_cpu_own_part(&padded), sl_cpu_own_part(&spectra));
    return SL_OK;
}
