#include "kernels/filter/cpu/border.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/fft.h"
#include "kernels/tomography/kernels.h"

#define TAPS_IN_A_RUN 512

typedef struct {
    SlPaganinPadding padding;
    int columns;   /* of the spectrum */
    int64_t pitch; /* which keeps its rows aligned */
    SlCpuFft row_fft;
    SlBuffer *samples; /* a padded row for each thread */
    fftwf_complex *spectrum, *response;
} Work;

/* The 2 reach taps along y for a column of the spectrum. */
static void find_taps(const SlPaganin *job, SlPaganinPadding padding, SlCpuFft fft, int column,
                      fftwf_complex *gains, float *taps)
{
    for (int y = 0; y <= padding.reach; y++) {
        gains[y][0] = sl_paganin_gain(job, padding, column, y);
        gains[y][1] = 0;
    }
    fftwf_execute_dft_c2r(fft.inverse, gains, taps);
}

/* For each column of the spectrum, half of the transform of its taps. */
static SlStatus build_response(SlDevice *device, const SlPaganin *job, const Work *work)
{
    SlPaganinPadding padding = work->padding;
    int64_t frequencies = padding.height / 2 + 1;
    SlCpuFft tap_fft, column_fft;
    SL_SCRATCH spectra = {0};
    SL_SCRATCH all_taps = {0};
    SL_SCRATCH columns = {0};
    SL_TRY(sl_cpu_fft_real(2 * padding.reach, 1, &tap_fft));
    SL_TRY(sl_cpu_fft_real(padding.height, 1, &column_fft));
    SL_TRY(sl_cpu_allocate_per_thread(&spectra, device, frequencies, sizeof(fftwf_complex)));
    SL_TRY(sl_cpu_allocate_per_thread(&all_taps, device, padding.reach, 2 * sizeof(float)));
    SL_TRY(sl_cpu_allocate_per_thread(&columns, device, padding.height, sizeof(float)));
    SL_PARALLEL_FOR(device, 16)
    for (int x = 0; x < work->columns; x++) {
        fftwf_complex *spectrum = sl_cpu_own_part(&spectra);
        float *taps = sl_cpu_own_part(&all_taps), *column = sl_cpu_own_part(&columns);
        find_taps(job, padding, tap_fft, x, spectrum, taps);
        for (int y = 0; y < padding.height; y++) {
            SlPaganinTap tap = sl_paganin_tap(padding, y);
            column[y] = tap.share * taps[tap.index];
        }
        fftwf_execute_dft_r2c(column_fft.forward, column, spectrum);
        memcpy(work->response + x * frequencies, spectrum, (size_t)frequencies * sizeof *spectrum);
    }
    return SL_OK;
}

/* The rows that repeat an edge are copies of its transform. */
static void transform_rows(SlDevice *device, const SlPaganin *job, const Work *work,
                           const float *source)
{
    SlPaganinPadding padding = work->padding;
    int shift = padding.reach - job->first_row, used = job->rows + 2 * padding.reach;
    int first = sl_max(shift, 0), last = sl_min(job->height + shift, used) - 1;
    SL_PARALLEL_FOR(device, 8)
    for (int y = first; y <= last; y++) {
        float *samples = sl_cpu_own_part(work->samples);
        sl_cpu_pad_row(samples, padding.width, source + (int64_t)(y - shift) * job->width,
                       job->width, -padding.left, SL_BORDER_NEAREST);
        fftwf_execute_dft_r2c(work->row_fft.forward, samples, work->spectrum + y * work->pitch);
    }
    for (int y = 0; y < used; y++)
        if (y < first || y > last)
            memcpy(work->spectrum + y * work->pitch,
                   work->spectrum + sl_clamp(y, first, last) * work->pitch,
                   (size_t)work->columns * sizeof(fftwf_complex));
}

static void write_row(const SlPaganin *job, const Work *work, fftwf_complex *spectrum,
                      int64_t plane, int y)
{
    float *samples = sl_cpu_own_part(work->samples);
    fftwf_execute_dft_c2r(work->row_fft.inverse, spectrum, samples);
    memcpy(job->result + (plane * job->rows + y) * job->width, samples + work->padding.left,
           (size_t)job->width * sizeof *samples);
}

static SlStatus filter_plane(SlDevice *device, const SlPaganin *job, const Work *work,
                             int64_t plane)
{
    SlPaganinPadding padding = work->padding;
    transform_rows(device, job, work, job->source + plane * job->width * job->height);
    SlCpuColumnFft convolution = {
        .from = {work->spectrum, work->pitch, 0, job->rows + 2 * padding.reach},
        .to = {work->spectrum, work->pitch, padding.reach, job->rows},
        .columns = work->columns,
        .length = padding.height,
        .response = work->response};
    SL_TRY(sl_cpu_fft_columns(device, &convolution));
    SL_PARALLEL_FOR(device, 8)
    for (int y = 0; y < job->rows; y++)
        write_row(job, work, work->spectrum + y * work->pitch, plane, y);
    return SL_OK;
}

/* A row of the response for each distance, with each tap twice: for both parts of a frequency. */
static SlStatus build_direct_response(SlDevice *device, const SlPaganin *job, const Work *work)
{
    SlPaganinPadding padding = work->padding;
    SlCpuFft tap_fft;
    SL_SCRATCH gains = {0};
    SL_SCRATCH all_taps = {0};
    SL_TRY(sl_cpu_fft_real(2 * padding.reach, 1, &tap_fft));
    SL_TRY(sl_cpu_allocate_per_thread(&gains, device, padding.reach + 1, sizeof(fftwf_complex)));
    SL_TRY(sl_cpu_allocate_per_thread(&all_taps, device, padding.reach, 2 * sizeof(float)));
    SL_PARALLEL_FOR(device, 16)
    for (int x = 0; x < work->columns; x++) {
        float *taps = sl_cpu_own_part(&all_taps);
        find_taps(job, padding, tap_fft, x, sl_cpu_own_part(&gains), taps);
        for (int y = 0; y <= padding.reach; y++) {
            float *tap = work->response[y * work->pitch + x];
            tap[0] = tap[1] = sl_paganin_share(padding, y) * taps[y];
        }
    }
    return SL_OK;
}

SL_VECTORIZED static void add_products(float *sums, const float *taps, const float *values,
                                       int count)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        sums[i] += taps[i] * values[i];
}

/* Moves the partial sums into the totals. */
SL_VECTORIZED static void carry(float *totals, float *partial, int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        totals[i] += partial[i];
        partial[i] = 0;
    }
}

/* `sums` has two spectra for each row of the result, and one more. Thousands of taps are added in
 * runs, since one float32 sum of them all would be off by several millionths. */
static void filter_directly(const SlPaganin *job, const Work *work, int64_t plane,
                            fftwf_complex *sums)
{
    SlPaganinPadding padding = work->padding;
    float *samples = sl_cpu_own_part(work->samples);
    int64_t count = job->rows * work->pitch;
    fftwf_complex *totals = sums + count, *spectrum = totals + count;
    memset(sums, 0, (size_t)(2 * count) * sizeof *sums);
    for (int y = -padding.reach, known = -1; y < job->rows + padding.reach; y++) {
        int row = sl_clamp(job->first_row + y, 0, job->height - 1);
        if (row != known) {
            sl_cpu_pad_row(samples, padding.width,
                           job->source + (plane * job->height + row) * job->width, job->width,
                           -padding.left, SL_BORDER_NEAREST);
            fftwf_execute_dft_r2c(work->row_fft.forward, samples, spectrum);
            known = row;
        }
        for (int i = sl_max(y - padding.reach, 0); i <= sl_min(y + padding.reach, job->rows - 1);
             i++)
            add_products(sums[i * work->pitch], work->response[sl_max(y - i, i - y) * work->pitch],
                         spectrum[0], 2 * work->columns);
        if ((y + padding.reach + 1) % TAPS_IN_A_RUN == 0)
            carry(totals[0], sums[0], 2 * count);
    }
    carry(totals[0], sums[0], 2 * count);
    for (int y = 0; y < job->rows; y++)
        write_row(job, work, totals + y * work->pitch, plane, y);
}

static SlStatus filter_few_rows(SlDevice *device, const SlPaganin *job, Work *work)
{
    SL_SCRATCH sums = {0};
    SL_SCRATCH response = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&sums, device, (2 * job->rows + 1) * work->pitch,
                                      sizeof(fftwf_complex)));
    SL_TRY(sl_buffer_allocate(&response, device, (work->padding.reach + 1) * work->pitch,
                              sizeof(fftwf_complex)));
    work->response = response.data;
    SL_TRY(build_direct_response(device, job, work));
    SL_PARALLEL_FOR(device, 2)
    for (int64_t plane = 0; plane < job->planes; plane++)
        if (!sl_device_is_cancelled(device))
            filter_directly(job, work, plane, sl_cpu_own_part(&sums));
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_paganin(SlDevice *device, const SlPaganin *job)
{
    SL_SCRATCH samples = {0};
    SL_SCRATCH spectrum = {0};
    SL_SCRATCH response = {0};
    SlPaganinPadding padding = sl_paganin_padding(job);
    Work work = {padding, padding.width / 2 + 1, .samples = &samples};
    work.pitch = sl_divide_up(work.columns, 8) * 8;
    SL_TRY(sl_cpu_allocate_per_thread(&samples, device, padding.width, sizeof(float)));
    SL_TRY(sl_cpu_fft_real(padding.width, 1, &work.row_fft));
    if (sl_paganin_is_direct(job))
        return filter_few_rows(device, job, &work);
    SL_TRY(
        sl_buffer_allocate(&spectrum, device, padding.height * work.pitch, sizeof(fftwf_complex)));
    SL_TRY(sl_buffer_allocate(&response, device, (int64_t)work.columns * (padding.height / 2 + 1),
                              sizeof(fftwf_complex)));
    work.spectrum = spectrum.data;
    work.response = response.data;
    SL_TRY(build_response(device, job, &work));
    for (int64_t plane = 0; plane < job->planes; plane++)
        SL_TRY(filter_plane(device, job, &work, plane));
    return SL_OK;
}
