#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/fft.h"
#include "kernels/simulation/kernels.h"

/* Rows whose overlaps are summed together. */
#define BAND 8

SlStatus sl_cpu_tabulate_waves(SlDevice *device, const SlSuperpose *job)
{
    SL_PARALLEL_FOR(device, 4)
    for (int trap = 0; trap < job->count; trap++)
        for (int at = 0; at < job->width + job->height; at++)
            sl_tabulate_wave(job, trap, at);
    return SL_OK;
}

/* The part of a trap's wave that varies along a row, in the layout of the table. */
SL_INLINE const float *wave_along_row(const SlSuperpose *job, int trap, int y, float *scratch)
{
    const float *wave = sl_trap_waves(job, trap);
    int width = job->width, charge = job->traps[trap].charge;
    for (int x = 0; charge != 0 && x < width; x++) {
        SlComplex value = sl_times(sl_complex(wave[x], wave[width + x]),
                                   sl_vortex(x - width / 2, y - job->height / 2, charge));
        scratch[x] = value.re;
        scratch[width + x] = value.im;
    }
    return charge != 0 ? scratch : wave;
}

/* `field` has room for two rows of complex numbers. */
SL_VECTORIZED static void superpose_row(const SlSuperpose *job, int y, float *field, double *sums)
{
    int64_t width = job->width;
    float *re = field, *im = field + width, *scratch = im + width, *phase = job->phase + y * width;
    memset(field, 0, 2 * (size_t)width * sizeof *field);
    for (int trap = 0; trap < job->count; trap++) {
        const float *wave = wave_along_row(job, trap, y, scratch);
        SlComplex factor = sl_times(job->coefficients[trap], sl_row_wave(job, trap, y));
#pragma omp simd
        for (int64_t x = 0; x < width; x++) {
            re[x] += factor.re * wave[x] - factor.im * wave[width + x];
            im[x] += factor.re * wave[width + x] + factor.im * wave[x];
        }
    }
#pragma omp simd
    for (int64_t x = 0; x < width; x++) {
        float square = re[x] * re[x] + im[x] * im[x], scale = 1 / sqrtf(sl_maxf(square, 1e-30F));
        re[x] = square > 1e-30F ? re[x] * scale : 1;
        im[x] *= scale;
        phase[x] = sl_angle(im[x], re[x]);
    }
    for (int trap = 0; trap < job->count; trap++, sums += 2) {
        const float *wave = wave_along_row(job, trap, y, scratch);
        float real = 0, imaginary = 0;
#pragma omp simd reduction(+ : real, imaginary)
        for (int64_t x = 0; x < width; x++) {
            real += re[x] * wave[x] + im[x] * wave[width + x];
            imaginary += im[x] * wave[x] - re[x] * wave[width + x];
        }
        SlComplex sum = sl_times_conjugate(sl_complex(real, imaginary), sl_row_wave(job, trap, y));
        sums[0] += sum.re;
        sums[1] += sum.im;
    }
}

SlStatus sl_cpu_superpose(SlDevice *device, const SlSuperpose *job)
{
    int64_t bands = sl_divide_up(job->height, BAND), parts = 2 * (int64_t)job->count;
    SL_SCRATCH field = {0};
    SL_SCRATCH partial = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&field, device, job->width, 2 * sizeof(SlComplex)));
    SL_TRY(sl_buffer_allocate(&partial, device, bands * parts, sizeof(double)));
    double *sums = memset(partial.data, 0, partial.bytes);
    SL_PARALLEL_FOR(device, 1)
    for (int band = 0; band < bands; band++)
        if (!sl_device_is_cancelled(device))
            for (int y = band * BAND; y < sl_min((band + 1) * BAND, job->height); y++)
                superpose_row(job, y, sl_cpu_own_part(&field), sums + band * parts);
    for (int64_t i = 0; i < bands * parts; i++)
        job->overlaps[i % parts] = (i < parts ? 0 : job->overlaps[i % parts]) + sums[i];
    return sl_cpu_outcome(device);
}

/* A complex plane whose rows are aligned for FFTW, and a spare row for each thread. */
typedef struct {
    SlBuffer values, rows;
    SlCpuFft fft;
    int width, height;
    int64_t pitch;
} Plane;

static void release_plane(Plane *plane)
{
    sl_buffer_release(&plane->values);
    sl_buffer_release(&plane->rows);
}

static SlStatus allocate_plane(Plane *plane, SlDevice *device, int width, int height)
{
    *plane = (Plane){.width = width, .height = height, .pitch = sl_divide_up(width, 8) * 8};
    SL_TRY(sl_buffer_allocate(&plane->values, device, plane->pitch * height, sizeof(SlComplex)));
    SL_TRY(sl_cpu_allocate_per_thread(&plane->rows, device, plane->pitch, sizeof(SlComplex)));
    return sl_cpu_fft_complex(width, &plane->fft);
}

static fftwf_complex *row_of(const Plane *plane, int y)
{
    return (fftwf_complex *)plane->values.data + y * plane->pitch;
}

static SlStatus transform_columns(SlDevice *device, const Plane *plane, bool is_inverse)
{
    SlCpuRows rows = {plane->values.data, plane->pitch, 0, plane->height};
    return sl_cpu_fft_columns(
        device, &(SlCpuColumnFft){rows, rows, plane->width, plane->height, is_inverse, NULL});
}

SL_VECTORIZED static void keep_phase(float *pairs, float *phase, int64_t count)
{
#pragma omp simd
    for (int64_t x = 0; x < count; x++) {
        float re = pairs[2 * x], im = pairs[2 * x + 1];
        float square = re * re + im * im, scale = 1 / sqrtf(sl_maxf(square, 1e-30F));
        pairs[2 * x] = square > 1e-30F ? re * scale : 1;
        pairs[2 * x + 1] = im * scale;
        phase[x] = sl_angle(pairs[2 * x + 1], pairs[2 * x]);
    }
}

SlStatus sl_cpu_superpose_on_grid(SlDevice *device, const SlSuperpose *job)
{
    __attribute__((cleanup(release_plane))) Plane plane = {0};
    SL_TRY(allocate_plane(&plane, device, job->width, job->height));
    SlComplex *values = memset(plane.values.data, 0, plane.values.bytes);
    for (int trap = 0; trap < job->count; trap++)
        values[sl_trap_index(job, trap, plane.pitch)] = job->coefficients[trap];
    SL_TRY(transform_columns(device, &plane, true));
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->height; y++) {
        void *row = sl_cpu_own_part(&plane.rows);
        fftwf_execute_dft(plane.fft.inverse, row_of(&plane, y), row);
        keep_phase(row, job->phase + (int64_t)y * job->width, job->width);
        fftwf_execute_dft(plane.fft.forward, row, row_of(&plane, y));
    }
    SL_TRY(transform_columns(device, &plane, false));
    for (int64_t trap = 0; trap < job->count; trap++) {
        SlComplex overlap = values[sl_trap_index(job, (int)trap, plane.pitch)];
        job->overlaps[2 * trap] = overlap.re;
        job->overlaps[2 * trap + 1] = overlap.im;
    }
    return SL_OK;
}

SlStatus sl_cpu_far_field(SlDevice *device, const SlFarField *job)
{
    __attribute__((cleanup(release_plane))) Plane plane = {0};
    SL_TRY(allocate_plane(&plane, device, job->width, job->height));
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->height; y++) {
        SlComplex *row = sl_cpu_own_part(&plane.rows);
        for (int x = 0; x < job->width; x++)
            row[x] = sl_near_field(job, x, y);
        fftwf_execute_dft(plane.fft.forward, (fftwf_complex *)row, row_of(&plane, y));
    }
    SL_TRY(transform_columns(device, &plane, false));
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < job->height; y++)
        for (int x = 0; x < job->width; x++)
            job->result[y * job->width + x] =
                sl_far_field(job, plane.values.data, plane.pitch, x, y);
    return SL_OK;
}
