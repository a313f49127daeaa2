#include "kernels/tomography/log-polar.h"
#include "kernels/filter/kernels.h"
#include "kernels/runtime/device.h"
#include "kernels/tomography/lattice.h"

#include <stdlib.h>

#define SPANS 3
/* Beyond its 60 degrees, a span needs rows for rounding and for the spline's taps. */
#define SPARE_ROWS 3
/* Cutting the spline's prefilter here costs 2e-6. */
#define PREFILTER_REACH 10
#define PREFILTER_TAPS (2 * PREFILTER_REACH + 1)

enum {
    KEY_RADIUS,
    KEY_IS_FINE,
};

enum {
    TABLE_AXES,
    TABLE_VIEWS,
    TABLE_STEP_STARTS,
};

/* With all that does not change from call to call. */
typedef struct {
    SlLogPolarSpan spans[SPANS];
} Spans;

/* A power of two transforms so much faster that it is worth a quarter more samples. */
static int transform_length(double least)
{
    int power = 2;
    while (power < least)
        power *= 2;
    return power <= 1.25 * least ? power : sl_fft_length((int)ceil(least));
}

/* For an image of n pixels, the cheap grid has about n x 2n nodes, which at the far rim lie 3 x 1
 * pixels apart, and the fine one 2n x 3n. */
static SlLogPolarGrid choose_grid(int radius, bool is_fine, int lattice_steps)
{
    SlLogPolarGrid shape = {.columns = transform_length((is_fine ? 5.9 : 3.9) * radius)};
    shape.half_turn = lattice_steps * (int)ceil((is_fine ? 5.8 : 2.9) * radius / lattice_steps);
    shape.rows = transform_length(2.0 * shape.half_turn / SPANS);
    shape.used_rows = 2 * (shape.half_turn / (2 * SPANS) + SPARE_ROWS) + 1;
    return shape;
}

static SlStatus upload_axes(SlDevice *device, SlBuffer *table, SlLogPolarSpan *span)
{
    int columns = span->shape.columns, rows = span->shape.used_rows, count = columns + 2 * rows;
    SL_HOST_ARRAY(float) values = sl_host_array_new((size_t)count, sizeof *values);
    if (!values)
        return SL_OUT_OF_MEMORY;
    for (int i = 0; i < columns; i++)
        values[i] = (float)exp(SL_RHO_PERIOD * (i - columns) / columns);
    for (int i = 0; i < rows; i++) {
        double t = SL_PI * (i - sl_log_polar_middle_row(span)) / span->shape.half_turn;
        values[columns + i] = (float)cos(t);
        values[columns + rows + i] = (float)sin(t);
    }
    SL_TRY(sl_buffer_upload(table, device, values, count, sizeof *values));
    span->distances = table->data;
    span->cosines = span->distances + columns;
    span->sines = span->cosines + rows;
    return SL_OK;
}

static int compare_views(const void *first, const void *second)
{
    const SlLogPolarView *a = first, *b = second;
    return a->step != b->step ? a->step - b->step : a->row - b->row;
}

static void list_views(const SlPlanKey *key, int lattice_steps, int half_turn,
                       SlLogPolarView *views, int *step_starts)
{
    for (int row = 0; row < key->direction_count; row++) {
        int index = sl_lattice_index(key->directions, row, lattice_steps);
        int step = index % lattice_steps * (half_turn / lattice_steps);
        views[row] = (SlLogPolarView){step, row, index < lattice_steps ? 1 : -1};
        step_starts[step + 1]++;
    }
    qsort(views, (size_t)key->direction_count, sizeof *views, compare_views);
    for (int step = 0; step < half_turn; step++)
        step_starts[step + 1] += step_starts[step];
}

static SlStatus build_spans(SlDevice *device, SlDevicePlan *plan)
{
    const SlPlanKey *key = &plan->key;
    SlBuffer *tables = plan->tables;
    int count = key->direction_count, lattice_steps = sl_lattice_steps(key->directions, count);
    SlLogPolarSpan span = {
        .shape = choose_grid(key->sizes[KEY_RADIUS], key->sizes[KEY_IS_FINE], lattice_steps)};
    int half_turn = span.shape.half_turn;
    SL_HOST_ARRAY(SlLogPolarView) views = sl_host_array_new((size_t)count, sizeof *views);
    SL_HOST_ARRAY(int) starts = sl_host_array_new((size_t)half_turn + 1, sizeof *starts);
    if (!views || !starts)
        return SL_OUT_OF_MEMORY;
    list_views(key, lattice_steps, half_turn, views, starts);
    SL_TRY(upload_axes(device, &tables[TABLE_AXES], &span));
    SL_TRY(sl_buffer_upload(&tables[TABLE_VIEWS], device, views, count, sizeof *views));
    SL_TRY(sl_buffer_upload(&tables[TABLE_STEP_STARTS], device, starts, half_turn + 1,
                            sizeof *starts));
    span.views = tables[TABLE_VIEWS].data;
    span.step_starts = tables[TABLE_STEP_STARTS].data;

    double first_angle = atan2(key->directions[0].sine, key->directions[0].cosine);
    for (int k = 0; k < SPANS; k++) {
        span.first_step = span.end_step;
        span.end_step = (k + 1) * half_turn / SPANS;
        span.middle_step = (span.first_step + span.end_step) / 2;
        span.first_view = starts[span.first_step];
        span.end_view = starts[span.end_step];
        span.adds = span.first_view > 0;
        span.cosine = (float)cos(first_angle + SL_PI * span.middle_step / half_turn);
        span.sine = (float)sin(first_angle + SL_PI * span.middle_step / half_turn);
        ((Spans *)plan->state)->spans[k] = span;
    }
    return SL_OK;
}

/* The inverse of [1 4 1] / 6, which turns samples into a cubic B-spline's coefficients. */
static void make_prefilter(float *weights)
{
    double pole = sqrt(3) - 2, total = 1 + 2 * pole * (1 - pow(pole, PREFILTER_REACH)) / (1 - pole);
    for (int i = 0; i < PREFILTER_TAPS; i++)
        weights[i] = (float)(pow(pole, abs(i - PREFILTER_REACH)) / total);
}

static SlStatus prefilter_image(SlDevice *device, const SlProjection *job, SlBuffer *coefficients)
{
    float weights[2 * PREFILTER_TAPS];
    make_prefilter(weights);
    make_prefilter(weights + PREFILTER_TAPS);
    int before = PREFILTER_REACH + SL_SPLINE_PAD;
    SlFilterAxis x = {job->width, job->width + 2 * SL_SPLINE_PAD, PREFILTER_TAPS, before};
    SlFilterAxis y = {job->height, job->height + 2 * SL_SPLINE_PAD, PREFILTER_TAPS, before};
    SL_TRY(sl_buffer_allocate(coefficients, device, (int64_t)x.result_length * y.result_length,
                              sizeof(float)));
    SlFilter filter = {job->image, coefficients->data, 1, x, y, SL_BORDER_CONSTANT, weights};
    return sl_kernel_filter_separable(device, &filter);
}

static SlStatus prefilter_sinogram(SlDevice *device, const SlSinogram *sinogram,
                                   SlDetectorWindow window, const SlLogPolarLoops *loops,
                                   SlBuffer *coefficients)
{
    float weights[PREFILTER_TAPS + 1] = {[PREFILTER_TAPS] = 1};
    make_prefilter(weights);
    int64_t count = (int64_t)window.length * sinogram->rows;
    SL_SCRATCH samples = {0};
    SL_TRY(sl_buffer_allocate(&samples, device, count, sizeof(float)));
    SL_TRY(sl_buffer_allocate(coefficients, device, count, sizeof(float)));
    SL_TRY(loops->cut_windows(device, sinogram, window, samples.data));
    SlFilterAxis x = {window.length, window.length, PREFILTER_TAPS, PREFILTER_REACH};
    SlFilterAxis y = {sinogram->rows, sinogram->rows, 1, 0};
    SlFilter filter = {samples.data, coefficients->data, 1, x, y, SL_BORDER_CONSTANT, weights};
    return sl_kernel_filter_separable(device, &filter);
}

static SlStatus run_slice(SlDevice *device, const SlProjection *slice, bool is_forward,
                          const Spans *spans, const SlLogPolarLoops *loops)
{
    SlDetectorWindow window = sl_detector_window(slice, 2 * (sl_window_radius(slice) + 4));
    SlLogPolarGrid shape = spans->spans[0].shape;
    SL_SCRATCH coefficients = {0};
    SL_SCRATCH grid = {0};
    SL_TRY(is_forward ? prefilter_image(device, slice, &coefficients)
                      : prefilter_sinogram(device, &slice->sinogram, window, loops, &coefficients));
    SL_TRY(
        sl_buffer_allocate(&grid, device, (int64_t)shape.used_rows * shape.columns, sizeof(float)));
    for (int k = 0; k < SPANS; k++) {
        SlLogPolarSpan span = spans->spans[k];
        span.job = *slice;
        span.window = window;
        span.shape.is_forward = is_forward;
        span.grid = grid.data;
        span.coefficients = coefficients.data;
        if (span.end_view > span.first_view)
            SL_TRY(loops->run_span(device, &span));
    }
    return SL_OK;
}

SlStatus sl_log_polar_run(SlDevice *device, const SlProjection *job, bool is_forward,
                          const SlLogPolarLoops *loops)
{
    static const SlPlanType type = {sizeof(Spans), build_spans, NULL};
    SlPlanKey key = {{[KEY_RADIUS] = sl_window_radius(job), [KEY_IS_FINE] = job->is_fine},
                     job->host_directions,
                     job->sinogram.rows};
    SL_HELD_PLAN plan = NULL;
    SL_TRY(sl_plan_acquire(&plan, device, &type, &key));
    for (int index = 0; index < sl_slice_count(job); index++) {
        SlProjection slice = sl_projection_slice(job, index);
        if (index > 0 && sl_device_is_cancelled(device))
            return SL_CANCELLED;
        SL_TRY(run_slice(device, &slice, is_forward, plan->state, loops));
    }
    return SL_OK;
}

SlPlanKey sl_log_polar_spectrum_key(SlLogPolarGrid shape)
{
    return (SlPlanKey){.sizes = {shape.columns, shape.rows, shape.half_turn, shape.is_forward}};
}

SlLogPolarGrid sl_log_polar_spectrum_shape(const SlPlanKey *key)
{
    return (SlLogPolarGrid){.columns = key->sizes[0],
                            .rows = key->sizes[1],
                            .half_turn = key->sizes[2],
                            .is_forward = key->sizes[3]};
}

/* The integrand's frequency reaches w tan t, and must not fold back among those that are kept. */
int sl_log_polar_quadrature_length(SlLogPolarGrid shape)
{
    double t_step = SL_PI / shape.half_turn, rho_step = SL_RHO_PERIOD / shape.columns;
    double reach = fmin(shape.rows * t_step / 2, SL_LOG_POLAR_KERNEL_REACH);
    return transform_length(1.1 * shape.rows * (1 + tan(reach) * t_step / rho_step) / 2);
}
