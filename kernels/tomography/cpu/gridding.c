/* The grid is stored with v = 0 in the middle and a border all round, so that taps never wrap. The
 * border is filled, or folded back, by the transforms. */
#include "kernels/tomography/gridding.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/fft.h"
#include "kernels/tomography/cpu/detector-window.h"
#include "kernels/tomography/kernels.h"

#define TAPS SL_GRIDDING_TAPS
#define BORDER 4
#define BAND_ROWS 24
#define RAY_GROUP 16
#define FREQUENCY_GROUP 32
/* Linear interpolation between this many fractions of a cell gives the kernel to 1e-6. */
#define FRACTIONS 512

typedef float Vector __attribute__((vector_size(32), aligned(4), may_alias));
typedef float HalfVector __attribute__((vector_size(16), aligned(4), may_alias));

typedef struct {
    Vector weights[FRACTIONS + 2];
} KernelTable;

typedef struct {
    SlProjection slice;
    const SlGridding *gridding;
    const KernelTable *kernel;
    SlDetectorWindow window;
    SlCpuFft row_fft, window_fft;
    SlCpuRows grid;
    SlCpuRows halfway; /* the image's rows, transformed */
    int columns, frequencies;
    fftwf_complex *spectra;      /* `frequencies` for each ray */
    SlBuffer *reals, *complexes; /* one line for each thread */
} Work;

static SlStatus tabulate_kernel(SlDevice *device, SlDevicePlan *plan)
{
    (void)device;
    KernelTable *table = plan->state;
    for (int i = 0; i < FRACTIONS + 2; i++)
        for (int tap = 0; tap < TAPS; tap++)
            table->weights[i][tap] =
                (float)sl_gridding_kernel((double)i / FRACTIONS + (TAPS / 2.0 - 1) - tap);
    return SL_OK;
}

/* Returns the first of the cells around k step. */
SL_INLINE int find_taps(const KernelTable *kernel, int k, float step, Vector *weights)
{
    const int64_t bias = (int64_t)1 << 24; /* cells; makes truncation round down */
    double position = ((double)k * step + (double)bias) * FRACTIONS;
    int64_t whole = (int64_t)position;
    const Vector *near = &kernel->weights[whole & (FRACTIONS - 1)];
    *weights = near[0] + (float)(position - (double)whole) * (near[1] - near[0]);
    return (int)(whole / FRACTIONS - bias) - (TAPS / 2 - 1);
}

/* The 6 x 6 cells of one sample. A row of them is 12 floats: a vector and a half. */
typedef struct {
    int top; /* in the stored grid */
    float *cells;
    Vector left, down;
    HalfVector right;
} Footprint;

SL_INLINE Footprint find_footprint(const Work *work, const SlGriddingRay *ray, int k)
{
    Footprint at;
    Vector x;
    int column = find_taps(work->kernel, k, ray->step_u, &x) + BORDER;
    at.top = find_taps(work->kernel, k, ray->step_v, &at.down) - work->grid.first;
    at.cells = work->grid.data[at.top * work->grid.pitch + column];
    at.left = __builtin_shufflevector(x, x, 0, 0, 1, 1, 2, 2, 3, 3);
    at.right = __builtin_shufflevector(x, x, 4, 4, 5, 5);
    return at;
}

/* Between a window's spectrum and the samples along its ray, in either direction. */
SL_INLINE void shift_spectrum(const Work *work, const SlGriddingRay *ray, bool is_forward,
                              fftwf_complex *from, fftwf_complex *to)
{
    double angle = (is_forward ? -2 : 2) * SL_PI * sl_gridding_turns(ray, work->window);
    double step[2] = {-cos(angle), -sin(angle)};
    double factor[2] = {(double)work->slice.scale / work->window.length, 0};
    float sign_before = is_forward ? ray->sign : 1, sign_after = is_forward ? 1 : ray->sign;
    for (int k = 0; k < work->frequencies; k++) {
        float fade = sl_gridding_fade(k, work->window.length);
        float real = fade * from[k][0], imaginary = fade * sign_before * from[k][1];
        to[k][0] = real * (float)factor[0] - imaginary * (float)factor[1];
        to[k][1] = sign_after * (real * (float)factor[1] + imaginary * (float)factor[0]);
        double next = factor[0] * step[0] - factor[1] * step[1];
        factor[1] = factor[0] * step[1] + factor[1] * step[0];
        factor[0] = next;
    }
}

SL_VECTORIZED static void transform_image_row(const Work *work, int y)
{
    const SlProjection *job = &work->slice;
    const SlGridding *gridding = work->gridding;
    const float *pixels = job->image + (int64_t)y * job->width;
    float *row = sl_cpu_own_part(work->reals);
    fftwf_complex *spectrum = sl_cpu_own_part(work->complexes);
    int half = gridding->grid_width / 2;
    int start = sl_cpu_disc_start(y, job->height, job->width, job->disc_radius);
    memset(row, 0, (size_t)gridding->grid_width * sizeof *row);
    for (int x = start; x < job->width - start; x++)
        row[sl_gridding_index(x, job->width, gridding->grid_width)] =
            pixels[x] * gridding->gain_x[x] * gridding->gain_y[y];
    fftwf_execute_dft_r2c(work->row_fft.forward, row, spectrum);

    fftwf_complex *to = work->halfway.data + y * work->halfway.pitch + BORDER;
    memcpy(to, spectrum, (size_t)(half + 1) * sizeof *to);
    for (int i = 1; i <= BORDER; i++) {
        to[-i][0] = to[i][0];
        to[-i][1] = -to[i][1];
        to[half + i][0] = to[half - i][0];
        to[half + i][1] = -to[half - i][1];
    }
}

SL_INLINE void gather_sample(const Work *work, const SlGriddingRay *ray, int k, float *sample)
{
    Footprint at = find_footprint(work, ray, k);
    Vector left = {0};
    HalfVector right = {0};
#pragma GCC unroll 6
    for (int i = 0; i < TAPS; i++, at.cells += 2 * work->grid.pitch) {
        left += at.down[i] * *(Vector *)at.cells;
        right += at.down[i] * *(HalfVector *)(at.cells + 8);
    }
    left *= at.left;
    HalfVector sum = right * at.right + __builtin_shufflevector(left, left, 0, 1, 2, 3) +
                     __builtin_shufflevector(left, left, 4, 5, 6, 7);
    sample[0] = sum[0] + sum[2];
    sample[1] = sum[1] + sum[3];
}

/* Neighbouring rays go outwards together, so that they share the cache. */
SL_VECTORIZED static void project_rays(const Work *work, int first, int end)
{
    const SlGriddingRay *rays = work->gridding->rays;
    for (int start = 0; start < work->frequencies; start += FREQUENCY_GROUP)
        for (int64_t i = first; i < end; i++)
            for (int k = start; k < sl_min(start + FREQUENCY_GROUP, work->frequencies); k++)
                gather_sample(work, &rays[i], k, work->spectra[i * work->frequencies + k]);

    const SlSinogram *sinogram = &work->slice.sinogram;
    float *samples = sl_cpu_own_part(work->reals);
    fftwf_complex *spectrum = sl_cpu_own_part(work->complexes);
    for (int64_t i = first; i < end; i++) {
        shift_spectrum(work, &rays[i], true, work->spectra + i * work->frequencies, spectrum);
        memset(spectrum + work->frequencies, 0, sizeof *spectrum);
        fftwf_execute_dft_c2r(work->window_fft.inverse, spectrum, samples);
        float *row = sinogram->data + rays[i].row * sinogram->stride;
        for (int bin = 0; bin < sinogram->bins; bin++)
            row[bin] = sl_window_bin(work->window, samples, bin);
    }
}

static SlStatus project_slice(SlDevice *device, const Work *work)
{
    int rays = work->gridding->ray_count;
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < work->slice.height; y++)
        transform_image_row(work, y);
    SL_TRY(sl_cpu_fft_columns(device, &(SlCpuColumnFft){work->halfway, work->grid, work->columns,
                                                        .length = work->gridding->grid_height}));
    SL_PARALLEL_FOR(device, 1)
    for (int first = 0; first < rays; first += RAY_GROUP)
        if (!sl_device_is_cancelled(device))
            project_rays(work, first, sl_min(first + RAY_GROUP, rays));
    return sl_cpu_outcome(device);
}

SL_VECTORIZED static void transform_window(const Work *work, int64_t index)
{
    const SlGriddingRay *ray = &work->gridding->rays[index];
    float *samples = sl_cpu_own_part(work->reals);
    fftwf_complex *spectrum = sl_cpu_own_part(work->complexes);
    sl_cpu_cut_window(&work->slice.sinogram, ray->row, work->window, samples);
    fftwf_execute_dft_r2c(work->window_fft.forward, samples, spectrum);
    spectrum[0][0] /= 2; /* folding the grid adds the negative frequencies, and 0 again */
    shift_spectrum(work, ray, false, spectrum, work->spectra + index * work->frequencies);
}

/* The frequencies [*first, *end) of a ray that may lie between two values of v. */
SL_INLINE void find_crossing(const Work *work, const SlGriddingRay *ray, int low, int high,
                             int *first, int *end)
{
    float enter = (float)low * ray->inverse_v, leave = (float)high * ray->inverse_v;
    float count = (float)work->frequencies;
    *first = (int)sl_minf(sl_maxf(sl_minf(enter, leave), 0), count);
    *end = (int)sl_minf(sl_maxf(sl_maxf(enter, leave) + 1, 0), count);
}

/* A thread owns a band of the grid, and adds to it in an order that depends on nothing else. */
SL_VECTORIZED static void spread_band(const Work *work, int top, int end)
{
    memset(work->grid.data + top * work->grid.pitch, 0,
           (size_t)((end - top) * work->grid.pitch) * sizeof(fftwf_complex));
    for (int64_t index = 0; index < work->gridding->ray_count; index++) {
        const SlGriddingRay *ray = &work->gridding->rays[index];
        int k, end_k;
        find_crossing(work, ray, work->grid.first + top - TAPS / 2,
                      work->grid.first + end - 1 + TAPS / 2, &k, &end_k);
        for (; k < end_k; k++) {
            const float *sample = work->spectra[index * work->frequencies + k];
            Footprint at = find_footprint(work, ray, k);
            HalfVector pair = {sample[0], sample[1], sample[0], sample[1]};
            Vector left = at.left * __builtin_shufflevector(pair, pair, 0, 1, 2, 3, 0, 1, 2, 3);
            HalfVector right = at.right * pair;
#pragma GCC unroll 6
            for (int i = 0; i < TAPS; i++, at.cells += 2 * work->grid.pitch) {
                if (at.top + i < top || at.top + i >= end)
                    continue;
                *(Vector *)at.cells += at.down[i] * left;
                *(HalfVector *)(at.cells + 8) += at.down[i] * right;
            }
        }
    }
}

SL_VECTORIZED static void restore_image_row(const Work *work, int y)
{
    const SlProjection *job = &work->slice;
    const SlGridding *gridding = work->gridding;
    float *row = sl_cpu_own_part(work->reals), *pixels = job->image + (int64_t)y * job->width;
    fftwf_complex *spectrum = sl_cpu_own_part(work->complexes);
    fftwf_complex *from = work->halfway.data + y * work->halfway.pitch + BORDER;
    int half = gridding->grid_width / 2;
    memcpy(spectrum, from, (size_t)(half + 1) * sizeof *from);
    for (int i = 0; i <= BORDER; i++) {
        spectrum[i][0] += from[-i][0];
        spectrum[i][1] -= from[-i][1];
        spectrum[half - i][0] += from[half + i][0];
        spectrum[half - i][1] -= from[half + i][1];
    }
    fftwf_execute_dft_c2r(work->row_fft.inverse, spectrum, row);

    int start = sl_cpu_disc_start(y, job->height, job->width, job->disc_radius);
    memset(pixels, 0, (size_t)job->width * sizeof *pixels);
    for (int x = start; x < job->width - start; x++)
        pixels[x] = row[sl_gridding_index(x, job->width, gridding->grid_width)] *
                    gridding->gain_x[x] * gridding->gain_y[y];
}

static SlStatus backproject_slice(SlDevice *device, const Work *work)
{
    SL_PARALLEL_FOR(device, 16)
    for (int index = 0; index < work->gridding->ray_count; index++)
        transform_window(work, index);
    SL_PARALLEL_FOR(device, 1)
    for (int top = 0; top < work->grid.count; top += BAND_ROWS)
        if (!sl_device_is_cancelled(device))
            spread_band(work, top, sl_min(top + BAND_ROWS, work->grid.count));
    SL_TRY(sl_cpu_outcome(device));
    SL_TRY(sl_cpu_fft_columns(device,
                              &(SlCpuColumnFft){work->grid, work->halfway, work->columns,
                                                work->gridding->grid_height, .is_inverse = true}));
    SL_PARALLEL_FOR(device, 16)
    for (int y = 0; y < work->slice.height; y++)
        restore_image_row(work, y);
    return SL_OK;
}

static SlStatus run(SlDevice *device, const SlProjection *job,
                    SlStatus (*run_slice)(SlDevice *, const Work *))
{
    static const SlPlanType kernel_type = {sizeof(KernelTable), tabulate_kernel, NULL};
    SL_HELD_PLAN plan = NULL;
    SL_HELD_PLAN kernel = NULL;
    SL_TRY(sl_gridding_plan(&plan, device, job));
    SL_TRY(sl_plan_acquire(&kernel, device, &kernel_type, &(SlPlanKey){0}));
    const SlGridding *gridding = plan->state;
    SL_SCRATCH grid = {0};
    SL_SCRATCH spectra = {0};
    SL_SCRATCH reals = {0};
    SL_SCRATCH complexes = {0};
    Work work = {.gridding = gridding,
                 .kernel = kernel->state,
                 .window = sl_detector_window(job, gridding->length),
                 .columns = gridding->grid_width / 2 + 1 + 2 * BORDER,
                 .frequencies = gridding->length / 2,
                 .reals = &reals,
                 .complexes = &complexes};
    int rows = gridding->grid_height + 2 * BORDER;
    int longest = sl_max(gridding->grid_width, gridding->length);
    int64_t pitch = (sl_divide_up(work.columns, 8) | 1) * 8;
    SL_TRY(sl_buffer_allocate(&grid, device, rows * pitch, sizeof(fftwf_complex)));
    SL_TRY(sl_buffer_allocate(&spectra, device, (int64_t)gridding->ray_count * work.frequencies,
                              sizeof(fftwf_complex)));
    SL_TRY(sl_cpu_allocate_per_thread(&reals, device, longest, sizeof(float)));
    SL_TRY(sl_cpu_allocate_per_thread(&complexes, device, longest / 2 + 1, sizeof(fftwf_complex)));
    SL_TRY(sl_cpu_fft_real(gridding->grid_width, 1, &work.row_fft));
    SL_TRY(sl_cpu_fft_real(gridding->length, 1, &work.window_fft));
    work.grid = (SlCpuRows){grid.data, pitch, -rows / 2, rows};
    work.halfway = (SlCpuRows){grid.data, pitch, -job->height / 2, job->height};
    work.spectra = spectra.data;
    for (int index = 0; index < sl_slice_count(job); index++) {
        work.slice = sl_projection_slice(job, index);
        SL_TRY(run_slice(device, &work));
    }
    return SL_OK;
}

SlStatus sl_cpu_project_gridding(SlDevice *device, const SlProjection *job)
{
    return run(device, job, project_slice);
}

SlStatus sl_cpu_backproject_gridding(SlDevice *device, const SlProjection *job)
{
    return run(device, job, backproject_slice);
}
