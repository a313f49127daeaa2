/* The Fourier and log-polar projectors, against answers in closed form. Errors are relative, in the
 * Euclidean norm. Run with --verbose to see them. */
#include "kernels/runtime/plan-cache.h"
#include "kernels/tomography/kernels.h"
#include "kernels/tomography/projection.h"
#include "tests/kernels/trial.h"

#include <string.h>

typedef enum {
    DIRECT,
    GRIDDING,
    LOG_POLAR,
    FINE_LOG_POLAR,
} Method;

static const char *const method_names[] = {"direct", "gridding", "log-polar", "fine log-polar"};

static SlDirection *spaced_directions(Trial *trial, int count, double first, double step)
{
    SlDirection *directions = ZEROS(trial, SlDirection, count);
    for (int i = 0; i < count; i++) {
        double angle = (first + i * step) * SL_PI / 180;
        directions[i] = (SlDirection){cos(angle), sin(angle)};
    }
    return directions;
}

static void shuffle(Trial *trial, SlDirection *directions, int count)
{
    for (int i = 1; i < count; i++) {
        int other = pick(trial, 0, i);
        SlDirection own = directions[i];
        directions[i] = directions[other];
        directions[other] = own;
    }
}

/* Half and full turns, closed or not, a limited range, and an ordered subset. */
static void pick_angles(Trial *trial, SlProjection *job, Method method)
{
    int count = job->sinogram.rows = pick_length(trial, 400), gaps = MAX(count - 1, 1);
    const double steps[] = {180.0 / count, 360.0 / count, 180.0 / gaps,
                            -360.0 / gaps, 0.25,          3 * 180.0 / (3 * count - 1)};
    SlDirection *directions =
        spaced_directions(trial, count, trial->round % 2 ? pick_real(trial, -720, 720) : 0,
                          steps[pick(trial, 0, G_N_ELEMENTS(steps) - 1)]);
    for (int i = 0; method == GRIDDING && trial->round % 3 == 2 && i < count; i++)
        directions[i] = *spaced_directions(trial, 1, pick_real(trial, 0, 360), 0);
    if (trial->round % 4 == 3)
        shuffle(trial, directions, count);
    job->host_directions = directions;
}

/* The sinogram is wider or narrower than the image, with the axis off its middle. */
static SlProjection pick_job(Trial *trial, Method method, int least_side)
{
    SlProjection job = {.scale = 0.5F, .is_fine = method == FINE_LOG_POLAR};
    job.width = least_side - 1 + pick_length(trial, 100);
    job.height = least_side - 1 + pick_length(trial, 100);
    job.disc_radius = pick(trial, 0, 1) ? (MIN(job.width, job.height) + 1) / 2 : 0;
    job.sinogram.bins = pick(trial, (job.width + 1) / 2, 2 * job.width);
    job.sinogram.stride = job.sinogram.bins + pick(trial, 0, 2);
    job.center = pick_real(trial, 0.3, 0.7) * job.sinogram.bins;
    pick_angles(trial, &job, method);
    return job;
}

static int64_t pixel_count(const SlProjection *job)
{
    return (int64_t)job->width * job->height;
}

static int64_t bin_count(const SlProjection *job)
{
    return job->sinogram.rows * job->sinogram.stride;
}

/* From host array to host array. The gaps between the rows of a new sinogram become 0. */
static float *transform(Trial *trial, SlProjection job, Method method, bool is_forward,
                        const float *source)
{
    SlStatus (*const kernels[][2])(SlDevice *, const SlProjection *) = {
        {sl_kernel_backproject_direct, sl_kernel_project_direct},
        {sl_kernel_backproject_gridding, sl_kernel_project_gridding},
        {sl_kernel_backproject_log_polar, sl_kernel_project_log_polar}};
    job.image_slice_stride = pixel_count(&job);
    job.sinogram_slice_stride = bin_count(&job);
    int64_t pixels = sl_slice_count(&job) * pixel_count(&job);
    int64_t bins = sl_slice_count(&job) * bin_count(&job);
    job.directions = UPLOAD(trial, job.host_directions, job.sinogram.rows);
    job.image = is_forward ? UPLOAD(trial, source, pixels) : OUTPUT(trial, pixels);
    job.sinogram.data = is_forward ? OUTPUT(trial, bins) : UPLOAD(trial, source, bins);
    assert_ok(trial, kernels[MIN(method, LOG_POLAR)][is_forward](trial->device, &job));
    if (!is_forward)
        return FETCH(trial, job.image, pixels);
    float *sinogram = FETCH(trial, job.sinogram.data, bins);
    for (int64_t i = 0; i < bins; i++) {
        if (i % job.sinogram.stride >= job.sinogram.bins) {
            g_assert_true(isnan(sinogram[i]));
            sinogram[i] = 0;
        }
    }
    return sinogram;
}

static void check(Trial *trial, Method method, double value, const double *limits)
{
    g_test_message("%s: %.2g", method_names[method], value);
    assert_below(trial, method_names[method], fabs(value), limits[method]);
}

static double relative_error(const float *actual, const double *expected, int64_t count)
{
    double error = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        error += pow(actual[i] - expected[i], 2);
        size += pow(expected[i], 2);
    }
    return sqrt(error / size);
}

static double pixel_x(const SlProjection *job, int64_t pixel)
{
    return (double)(pixel % job->width) - (job->width - 1) / 2.0;
}

static double pixel_y(const SlProjection *job, int64_t pixel)
{
    int64_t row = pixel / job->width;
    return (job->height - 1) / 2.0 - (double)row;
}

static Method fast_method(const Trial *trial)
{
    return (Method)(GRIDDING + trial->round / 12);
}

#define SIGMA 3.0

/* The projection of a Gaussian is a Gaussian. */
static void test_blobs(Trial *trial)
{
    static const double limits[] = {[GRIDDING] = 2e-4, [LOG_POLAR] = 2e-4, [FINE_LOG_POLAR] = 1e-4};
    Method method = fast_method(trial);
    SlProjection job = pick_job(trial, method, 48);
    float *image = ZEROS(trial, float, pixel_count(&job));
    double *expected = ZEROS(trial, double, bin_count(&job));
    double half_width = job.disc_radius > 0 ? job.disc_radius : job.width / 2.0;
    double half_height = job.disc_radius > 0 ? job.disc_radius : job.height / 2.0;
    for (int blob = 0; blob < 6; blob++) {
        double angle = pick_real(trial, 0, 2 * SL_PI), share = blob / 5.0;
        double x = share * cos(angle) * (half_width - 5 * SIGMA);
        double y = share * sin(angle) * (half_height - 5 * SIGMA);
        for (int64_t i = 0; i < pixel_count(&job); i++)
            image[i] += (float)exp(-(pow(pixel_x(&job, i) - x, 2) + pow(pixel_y(&job, i) - y, 2)) /
                                   (2 * SIGMA * SIGMA));
        for (int row = 0; row < job.sinogram.rows; row++) {
            SlDirection direction = job.host_directions[row];
            double middle = job.center + x * direction.cosine + y * direction.sine;
            for (int bin = 0; bin < job.sinogram.bins; bin++)
                expected[row * job.sinogram.stride + bin] +=
                    job.scale * sqrt(2 * SL_PI) * SIGMA * exp(-pow((bin - middle) / SIGMA, 2) / 2);
        }
    }
    const float *actual = transform(trial, job, method, true, image);
    check(trial, method, relative_error(actual, expected, bin_count(&job)), limits);
}

/* Each row is a wave with its own phase, under a bell that ends within the detector. */
static double wave(const SlProjection *job, int row, double position)
{
    double from_middle = (position - job->sinogram.bins / 2.0) / (job->sinogram.bins / 10.0);
    return exp(-from_middle * from_middle / 2) * (1 + cos(0.4 * position + row * row));
}

static void test_waves(Trial *trial)
{
    static const double limits[] = {[GRIDDING] = 2e-3, [LOG_POLAR] = 4e-3, [FINE_LOG_POLAR] = 2e-3};
    Method method = fast_method(trial);
    SlProjection job = pick_job(trial, method, 48);
    float *sinogram = ZEROS(trial, float, bin_count(&job));
    double *expected = ZEROS(trial, double, pixel_count(&job));
    for (int row = 0; row < job.sinogram.rows; row++) {
        SlDirection direction = job.host_directions[row];
        for (int bin = 0; bin < job.sinogram.stride; bin++)
            sinogram[row * job.sinogram.stride + bin] =
                bin < job.sinogram.bins ? (float)wave(&job, row, bin) : NAN;
        for (int64_t i = 0; i < pixel_count(&job); i++) {
            double x = pixel_x(&job, i), y = pixel_y(&job, i);
            if (job.disc_radius == 0 || hypot(x, y) <= job.disc_radius)
                expected[i] +=
                    job.scale *
                    wave(&job, row, job.center + x * direction.cosine + y * direction.sine);
        }
    }
    const float *actual = transform(trial, job, method, false, sinogram);
    check(trial, method, relative_error(actual, expected, pixel_count(&job)), limits);
    for (int i = 0; i < pixel_count(&job); i++)
        g_assert_true(sl_is_projected(&job, i % job.width, i / job.width) || actual[i] == 0);
}

/* The same wave in every row adds up on the axis, to the gain at its frequency. */
static void test_gridding_fades(Trial *trial)
{
    static const double gains[][2] = {{0.1, 1}, {0.23, 1}, {0.375, 0.5}, {0.49, 0}};
    enum {
        BINS = 201,
        ROWS = 4
    };
    SlProjection job = {.width = BINS, .height = BINS, .center = 100, .scale = 1.0F / ROWS};
    job.sinogram = (SlSinogram){NULL, BINS, ROWS, BINS};
    job.host_directions = spaced_directions(trial, ROWS, 10, 45);
    float *sinogram = ZEROS(trial, float, bin_count(&job));
    for (int i = 0; i < ROWS * BINS; i++) {
        double offset = i % BINS - job.center;
        sinogram[i] =
            (float)(cos(2 * SL_PI * gains[trial->round][0] * offset) * exp(-pow(offset / 40, 2)));
    }
    const float *image = transform(trial, job, GRIDDING, false, sinogram);
    assert_close(trial, &image[BINS * BINS / 2], &gains[trial->round][1], 1, 0.01);
}

static double dot(const float *a, const float *b, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static float *noise_in_disc(Trial *trial, const SlProjection *job)
{
    float *image = noise(trial, sl_slice_count(job) * pixel_count(job), -1, 1);
    for (int i = 0; i < sl_slice_count(job) * pixel_count(job); i++)
        image[i] =
            sl_is_projected(job, i % job->width, i / job->width % job->height) ? image[i] : 0;
    return image;
}

/* <f, B A f> / <A f, A f> - 1 for white noise f, which is 0 for a true transpose. With these
 * angles the log-polar grids are as coarse as they get. */
static void test_mismatch(Trial *trial)
{
    static const double limits[] = {1e-5, 1e-5, 0.55, 0.12};
    Method method = (Method)trial->round;
    SlProjection job = {.width = 256, .height = 256, .disc_radius = 128, .scale = 1};
    job.sinogram = (SlSinogram){NULL, 256, 405, 256};
    job.center = 127.8;
    job.is_transpose = true;
    job.is_fine = method == FINE_LOG_POLAR;
    job.host_directions = spaced_directions(trial, 405, 0, 180.0 / 405);
    const float *image = noise_in_disc(trial, &job);
    const float *sinogram = transform(trial, job, method, true, image);
    const float *back = transform(trial, job, method, false, sinogram);
    check(trial, method,
          dot(image, back, pixel_count(&job)) / dot(sinogram, sinogram, bin_count(&job)) - 1,
          limits);
}

/* <A f, p> = <f, B p> for unrelated noise, at any size and angles, for both pairs that `auto` can
 * give a solver. */
static void test_solver_pairs_are_transposed(Trial *trial)
{
    static const double limits[] = {[DIRECT] = 1e-5, [GRIDDING] = 1e-5};
    Method method = trial->round < 24 ? GRIDDING : DIRECT;
    SlProjection job = pick_job(trial, GRIDDING, 1);
    job.is_transpose = true;
    const float *image =
        method == DIRECT ? noise_in_disc(trial, &job) : noise(trial, pixel_count(&job), -1, 1);
    const float *sinogram = noise(trial, bin_count(&job), -1, 1);
    const float *forward = transform(trial, job, method, true, image);
    const float *back = transform(trial, job, method, false, sinogram);
    double size = sqrt(dot(forward, forward, bin_count(&job)) * (double)bin_count(&job) / 3);
    check(trial, method,
          (dot(forward, sinogram, bin_count(&job)) - dot(image, back, pixel_count(&job))) / size,
          limits);
}

static void drop_plans(SlDevice *device)
{
    while (sl_plan_drop_oldest(device))
        continue;
}

static int count_plans(const SlDevice *device)
{
    int count = 0;
    for (const SlDevicePlan *plan = device->plans; plan; plan = plan->older)
        count++;
    return count;
}

/* At any size, a slice in a batch equals that slice alone; and the axis may move, even far off the
 * detector, without a new plan. */
static void test_batches(Trial *trial)
{
    Method method = fast_method(trial);
    bool is_forward = trial->round % 2;
    SlProjection job = pick_job(trial, method, 1), batch = job;
    batch.slices = 3;
    int64_t sources = is_forward ? pixel_count(&job) : bin_count(&job);
    int64_t results = is_forward ? bin_count(&job) : pixel_count(&job);
    float *source = is_forward ? noise_in_disc(trial, &batch) : noise(trial, 3 * sources, -1, 1);
    source[0] = NAN;
    drop_plans(trial->device);
    const float *together = transform(trial, batch, method, is_forward, source);
    const float *alone = transform(trial, job, method, is_forward, source + 2 * sources);
    g_assert_true(isfinite(dot(alone, alone, results)));
    g_assert_cmpmem(together + 2 * results, results * sizeof(float), alone,
                    results * sizeof(float));

    int plans = count_plans(trial->device);
    job.center = trial->round % 4 < 2 ? 1e12 : -1e12;
    const float *outside = transform(trial, job, method, is_forward, source + sources);
    g_assert_cmpfloat(dot(outside, outside, results), ==, 0);
    g_assert_cmpint(count_plans(trial->device), ==, plans);
}

typedef struct {
    SlDevice *stream;
    SlBuffer target;
    int is_done;
} Traffic;

static void *keep_bus_busy(void *data)
{
    Traffic *traffic = data;
    SL_SCRATCH pinned = {0};
    g_assert_cmpint(sl_buffer_allocate(&pinned, traffic->stream, 1, traffic->target.bytes), ==,
                    SL_OK);
    while (!g_atomic_int_get(&traffic->is_done)) {
        for (int i = 0; i < 8; i++)
            g_assert_cmpint(
                sl_device_copy(traffic->stream, traffic->target.data, pinned.data, pinned.bytes),
                ==, SL_OK);
        g_assert_cmpint(traffic->stream->methods->finish(traffic->stream), ==, SL_OK);
    }
    return NULL;
}

/* As in an export, whose slabs are uploaded while the first FFTs are planned. A transform that does
 * not wait for its plan faults only at times, and mostly when other programs share the GPU. */
static void test_new_plans_beside_copies(Trial *trial)
{
    SlDevice *device = trial->device;
    Traffic traffic = {.stream = device->methods->open_copy_stream
                                     ? device->methods->open_copy_stream(device)
                                     : NULL};
    assert_ok(trial, sl_buffer_allocate(&traffic.target, device, 1, (size_t)64 << 20));
    assert_ok(trial, device->methods->finish(device));
    GThread *thread = traffic.stream ? g_thread_new("traffic", keep_bus_busy, &traffic) : NULL;
    for (int i = 0; i < 12; i++) {
        Method method = i % 2 ? GRIDDING : LOG_POLAR;
        SlProjection job = pick_job(trial, method, 8);
        const float *source = noise(trial, bin_count(&job), -1, 1);
        drop_plans(device);
        const float *first = transform(trial, job, method, false, source);
        g_usleep(30000); /* for a late upload to land */
        const float *again = transform(trial, job, method, false, source);
        size_t bytes = pixel_count(&job) * sizeof(float);
        g_assert_cmpmem(first, bytes, again, bytes);
    }
    g_atomic_int_set(&traffic.is_done, true);
    if (thread) {
        g_thread_join(thread);
        sl_device_close(traffic.stream);
    }
    sl_buffer_release(&traffic.target);
}

static void test_accepted_angles(Trial *trial)
{
    /* The count, the first angle and the step. */
    static const double even[][3] = {{1, 5, 1},
                                     {2, 0, 90},
                                     {180, 0, 1},
                                     {181, 0, 1},
                                     {181, 3.3, 180.0 / 181},
                                     {721, 720, -0.5},
                                     {459, 0, 360.0 / 459},
                                     {121, -60, 1},
                                     {257, 0, 0.7},
                                     {500, 0, 0.7},
                                     {9000, 10, 0.02}};
    for (size_t i = 0; i < G_N_ELEMENTS(even); i++) {
        int count = (int)even[i][0];
        SlDirection *directions = spaced_directions(trial, count, even[i][1], even[i][2]);
        shuffle(trial, directions, count);
        g_assert_true(sl_log_polar_accepts(directions, count));
    }

    SlDirection *directions = spaced_directions(trial, 180, 0, 1);
    directions[50] = *spaced_directions(trial, 1, 50.0005, 0);
    g_assert_true(sl_log_polar_accepts(directions, 180));
    directions[50] = *spaced_directions(trial, 1, 50.01, 0);
    g_assert_false(sl_log_polar_accepts(directions, 180));
    memcpy(directions, spaced_directions(trial, 90, 0, 0.5), 90 * sizeof *directions);
    memcpy(directions + 90, spaced_directions(trial, 90, 45, 1.5), 90 * sizeof *directions);
    g_assert_false(sl_log_polar_accepts(directions, 180));
    g_assert_false(sl_log_polar_accepts(spaced_directions(trial, 200, 0, 111.246118), 200));
}

void add_radon_tests(void)
{
    add_trials("/radon/blobs", 36, test_blobs);
    add_trials("/radon/waves", 36, test_waves);
    add_trials("/radon/gridding-fades", 4, test_gridding_fades);
    add_trials("/radon/mismatch", 4, test_mismatch);
    add_trials("/radon/solver-pairs-are-transposed", 48, test_solver_pairs_are_transposed);
    add_trials("/radon/batches", 36, test_batches);
    add_trials("/radon/new-plans-beside-copies", 1, test_new_plans_beside_copies);
    add_trials("/radon/accepted-angles", 1, test_accepted_angles);
}
