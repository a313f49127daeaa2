#include "kernels/tomography/log-polar.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/fft.h"
#include "kernels/tomography/cpu/detector-window.h"
#include "kernels/tomography/kernels.h"

/* Frequencies whose integrands follow from one another by a multiplication. */
#define RUN 32

typedef struct {
    double value[2], step[2];
} Rotor;

typedef struct {
    SlLogPolarGrid shape;
    int points;
    SlCpuFft fft;
    fftwf_complex *response;
} Quadrature;

/* `samples` has room for twice the points, and `rotors` for half of them and one more. */
SL_VECTORIZED static void integrate_run(const Quadrature *job, int first, Rotor *rotors,
                                        fftwf_complex *samples)
{
    int points = job->points, half = points / 2, kept = job->shape.rows / 2 + 1;
    fftwf_complex *spectrum = samples + points;
    for (int i = 0; i <= half; i++) {
        SlLogPolarIntegrand integrand = sl_log_polar_integrand(job->shape, i, points);
        double angle = 2 * SL_PI * integrand.turns;
        rotors[i] =
            (Rotor){{integrand.size * cos(first * angle), integrand.size * sin(first * angle)},
                    {cos(angle), sin(angle)}};
    }
    for (int l = first; l < sl_min(first + RUN, job->shape.columns / 2 + 1); l++) {
        for (int i = 0; i <= half; i++) {
            double *value = rotors[i].value, *step = rotors[i].step, real = value[0];
            int mirrored = i > 0 ? points - i : 0;
            samples[i][0] = samples[mirrored][0] = (float)real;
            samples[i][1] = samples[mirrored][1] = (float)value[1];
            value[0] = real * step[0] - value[1] * step[1];
            value[1] = real * step[1] + value[1] * step[0];
        }
        fftwf_execute_dft(job->fft.forward, samples, spectrum);
        for (int m = 0; m < kept; m++) {
            float gain = sl_log_polar_gain(job->shape, l, m, points);
            job->response[(int64_t)l * kept + m][0] = gain * spectrum[m][0];
            job->response[(int64_t)l * kept + m][1] = gain * spectrum[m][1];
        }
    }
}

static SlStatus build_response(SlDevice *device, SlDevicePlan *plan)
{
    Quadrature job = {.shape = sl_log_polar_spectrum_shape(&plan->key)};
    job.points = sl_log_polar_quadrature_length(job.shape);
    int frequencies = job.shape.columns / 2 + 1;
    SL_SCRATCH rotors = {0};
    SL_SCRATCH samples = {0};
    SL_TRY(sl_buffer_allocate(&plan->tables[0], device,
                              (int64_t)frequencies * (job.shape.rows / 2 + 1),
                              sizeof(fftwf_complex)));
    SL_TRY(sl_cpu_allocate_per_thread(&rotors, device, job.points / 2 + 1, sizeof(Rotor)));
    SL_TRY(sl_cpu_allocate_per_thread(&samples, device, job.points, 2 * sizeof(fftwf_complex)));
    SL_TRY(sl_cpu_fft_complex(job.points, &job.fft));
    job.response = plan->tables[0].data;
    /* Not cancelled: the next request would only start it again. */
    SL_PARALLEL_FOR(device, 1)
    for (int first = 0; first < frequencies; first += RUN)
        integrate_run(&job, first, sl_cpu_own_part(&rotors), sl_cpu_own_part(&samples));
    return SL_OK;
}

static bool has_views(const SlLogPolarSpan *span, int row)
{
    int step = span->middle_step + row - sl_log_polar_middle_row(span);
    return step >= span->first_step && step < span->end_step &&
           span->step_starts[step + 1] > span->step_starts[step];
}

SL_VECTORIZED static void fill_row(const SlLogPolarSpan *shared, int row, float *nodes)
{
    const SlLogPolarSpan span = *shared; /* a copy that the stores below cannot alias */
    for (int column = 0; column < span.shape.columns; column++)
        nodes[column] = span.shape.is_forward ? sl_log_polar_image_node(&span, column, row)
                                              : sl_log_polar_sinogram_node(&span, column, row);
}

SL_VECTORIZED static void store_view(const SlLogPolarSpan *shared, int index)
{
    const SlLogPolarSpan span = *shared;
    for (int bin = 0; bin < span.job.sinogram.bins; bin++)
        sl_log_polar_store_bin(&span, span.views[index], bin);
}

/* A row of pixels crosses the grid along a curve, so a band of them goes patch by patch. */
#define PATCH 32

SL_VECTORIZED static void store_band(const SlLogPolarSpan *shared, int top)
{
    const SlLogPolarSpan span = *shared;
    for (int left = 0; left < span.job.width; left += PATCH) {
        for (int y = top; y < sl_min(top + PATCH, span.job.height); y++) {
            float *pixels = span.job.image + (int64_t)y * span.job.width;
            for (int x = left; x < sl_min(left + PATCH, span.job.width); x++)
                pixels[x] = (span.adds ? pixels[x] : 0) + sl_log_polar_pixel(&span, x, y);
        }
    }
}

/* On the sinogram's side only the rows of measured angles are transformed. */
static SlStatus convolve(SlDevice *device, const SlLogPolarSpan *span)
{
    static const SlPlanType type = {0, build_response, NULL};
    SlLogPolarGrid shape = span->shape;
    SlPlanKey key = sl_log_polar_spectrum_key(shape);
    int frequencies = shape.columns / 2 + 1;
    int64_t pitch = (sl_divide_up(frequencies, 8) | 1) * 8;
    SlCpuFft fft;
    SL_HELD_PLAN plan = NULL;
    SL_SCRATCH spectra = {0};
    SL_SCRATCH lines = {0};
    SL_TRY(sl_plan_acquire(&plan, device, &type, &key));
    SL_TRY(sl_buffer_allocate(&spectra, device, shape.used_rows * pitch, sizeof(fftwf_complex)));
    SL_TRY(sl_cpu_allocate_per_thread(&lines, device, shape.columns, sizeof(float)));
    SL_TRY(sl_cpu_fft_real(shape.columns, 1, &fft));
    SlCpuRows rows = {spectra.data, pitch, 0, shape.used_rows};

    SL_PARALLEL_FOR(device, 8)
    for (int row = 0; row < shape.used_rows; row++) {
        if (shape.is_forward || has_views(span, row)) {
            fill_row(span, row, sl_cpu_own_part(&lines));
            fftwf_execute_dft_r2c(fft.forward, sl_cpu_own_part(&lines), rows.data + row * pitch);
        } else {
            memset(rows.data + row * pitch, 0, (size_t)frequencies * sizeof(fftwf_complex));
        }
    }
    SL_TRY(sl_cpu_fft_columns(device, &(SlCpuColumnFft){rows, rows, frequencies, shape.rows,
                                                        .response = plan->tables[0].data}));
    SL_PARALLEL_FOR(device, 8)
    for (int row = 0; row < shape.used_rows; row++) {
        if (shape.is_forward && !has_views(span, row))
            continue;
        fftwf_execute_dft_c2r(fft.inverse, rows.data + row * pitch, sl_cpu_own_part(&lines));
        memcpy(span->grid + (int64_t)row * shape.columns, sl_cpu_own_part(&lines),
               (size_t)shape.columns * sizeof(float));
    }
    return SL_OK;
}

static SlStatus run_span(SlDevice *device, const SlLogPolarSpan *span)
{
    SL_TRY(convolve(device, span));
    if (span->shape.is_forward) {
        SL_PARALLEL_FOR(device, 8)
        for (int index = span->first_view; index < span->end_view; index++)
            store_view(span, index);
        return sl_cpu_outcome(device);
    }
    SL_PARALLEL_FOR(device, 1)
    for (int top = 0; top < span->job.height; top += PATCH)
        store_band(span, top);
    return sl_cpu_outcome(device);
}

static SlStatus cut_windows(SlDevice *device, const SlSinogram *sinogram, SlDetectorWindow window,
                            float *samples)
{
    SL_PARALLEL_FOR(device, 32)
    for (int row = 0; row < sinogram->rows; row++)
        sl_cpu_cut_window(sinogram, row, window, samples + (int64_t)row * window.length);
    return SL_OK;
}

static const SlLogPolarLoops loops = {cut_windows, run_span};

SlStatus sl_cpu_project_log_polar(SlDevice *device, const SlProjection *job)
{
    return sl_log_polar_run(device, job, true, &loops);
}

SlStatus sl_cpu_backproject_log_polar(SlDevice *device, const SlProjection *job)
{
    return sl_log_polar_run(device, job, false, &loops);
}
