/* What is done to a scan before and between projections. */
#include "kernels/tomography/kernels.h"
#include "tests/kernels/trial.h"

static void test_flat_field(Trial *trial)
{
    int64_t counts[2], dead = 0, bad = 0;
    SlFlatField job = {.width = pick_length(trial, 2500), .counts = counts};
    job.field_rows = pick(trial, 1, 4);
    job.rows = job.field_rows * pick_length(trial, 20);
    int64_t field = job.field_rows * job.width, count = job.rows * job.width;
    /* The ranges overlap a little, which makes dead pixels and samples below the dark field. */
    float *source = noise(trial, count, 90, 900);
    const float *flat = noise(trial, field, 90, 1000), *dark = noise(trial, field, 100, 120);
    source[pick(trial, 0, (int)count - 1)] = NAN;
    job.source = UPLOAD(trial, source, count);
    job.flat = UPLOAD(trial, flat, field);
    job.dark = UPLOAD(trial, dark, field);
    job.result = OUTPUT(trial, count);
    RUN(trial, flat_field, &job);

    double *expected = ZEROS(trial, double, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t at = i % field, x = i % job.width;
        bool is_live = flat[at] > dark[at], is_good = is_live && source[i] >= dark[at];
        dead += i < field && !is_live;
        bad += is_live && !is_good;
        expected[i] = is_good ? (source[i] - dark[at]) / (flat[at] - dark[at])
                              : sl_repair_sample(source + i - x, flat + at - x, dark + at - x,
                                                 (int)x, job.width);
    }
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 0);
    g_assert_cmpint(counts[0], ==, dead);
    g_assert_cmpint(counts[1], ==, bad);
}

/* The source at any bin: weighted, and fading outside the detector. */
static double extended(const SlSinogramFilter *job, const float *row, const float *weights, int bin)
{
    int nearest = CLAMP(bin, 0, job->source.bins - 1);
    double share = fmin(fabs((double)bin - nearest) / (job->margin + 1), 1);
    double fade = 1 - 3 * pow(share, 2) + 2 * pow(share, 3);
    return isfinite(row[nearest]) ? fade * row[nearest] * weights[nearest] : 0;
}

/* The response is that of the three taps -1/4, 1, -1/4. */
static void test_filter(Trial *trial)
{
    bool is_large = trial->round == 0; /* several batches on the GPU */
    SlSinogramFilter job = {.source.bins = is_large ? 1500 : pick_length(trial, 300)};
    int rows = is_large ? 2301 : pick_length(trial, 40), bins = job.source.bins;
    job.margin = pick(trial, 0, 1) ? bins / 2 : 0;
    job.first_bin = pick(trial, -bins / 2, bins / 2);
    job.result.bins = pick(trial, 1, bins + bins / 2);
    job.length = sl_fft_length(3 * bins + job.margin + 2);
    job.source.rows = job.result.rows = rows;
    job.source.stride = bins + pick(trial, 0, 2);
    job.result.stride = job.result.bins + pick(trial, 0, 2);
    float *source = noise(trial, rows * job.source.stride, -1, 1);
    source[pick(trial, 0, bins - 1)] = NAN;
    float *response = ZEROS(trial, float, job.length / 2 + 1);
    for (int i = 0; i <= job.length / 2; i++)
        response[i] = (float)((1 - cos(2 * SL_PI * i / job.length) / 2) / job.length);
    const float *row_weights = noise(trial, rows, 0.5, 1), *weights = noise(trial, bins, 0.5, 1);
    job.source.data = UPLOAD(trial, source, rows * job.source.stride);
    job.result.data = OUTPUT(trial, rows * job.result.stride);
    job.response = UPLOAD(trial, response, job.length / 2 + 1);
    job.row_weights = UPLOAD(trial, row_weights, rows);
    job.column_weights = UPLOAD(trial, weights, bins);
    RUN(trial, filter_sinogram, &job);

    int64_t count = rows * job.result.stride;
    double *expected = ZEROS(trial, double, count);
    for (int64_t i = 0; i < count; i++) {
        int row = (int)(i / job.result.stride), x = (int)(i % job.result.stride);
        for (int tap = -1; tap <= 1; tap++)
            expected[i] +=
                row_weights[row] * (tap == 0 ? 1 : -0.25) *
                extended(&job, source + row * job.source.stride, weights, x + job.first_bin + tap);
        expected[i] = x < job.result.bins ? expected[i] : NAN;
    }
    assert_close(trial, FETCH(trial, job.result.data, count), expected, count, 2e-6);
}

static void test_follow_drift(Trial *trial)
{
    SlFollowDrift job = {.frames = pick(trial, 1, 9),
                         .frame_pixels = pick_length(trial, 3000),
                         .first_frame = pick(trial, 0, 3),
                         .start = -0.3,
                         .step = 0.17};
    int64_t pixels = job.frame_pixels, count = job.frames * pixels;
    const float *values = noise(trial, count, 0, 1), *dark = noise(trial, pixels, 0, 1);
    float *early = noise(trial, pixels, 5, 9), *late = noise(trial, pixels, 5, 9);
    late[0] = dark[0];
    job.transmission = UPLOAD(trial, values, count);
    job.early = UPLOAD(trial, early, pixels);
    job.late = UPLOAD(trial, late, pixels);
    job.dark = UPLOAD(trial, dark, pixels);
    RUN(trial, follow_drift, &job);
    double *expected = ZEROS(trial, double, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t at = i % pixels, frame = job.first_frame + i / pixels;
        double share = at > 0 ? CLAMP(-0.3 + 0.17 * (double)frame, 0, 1) : 0;
        double flat = early[at] + share * (late[at] - early[at]);
        expected[i] = values[i] * (early[at] - dark[at]) / (flat - dark[at]);
    }
    assert_close(trial, FETCH(trial, job.transmission, count), expected, count, 1e-6);
}

/* The interpolation is exact for what is quadratic along a row and linear across. */
static double curved(double x, double y, int64_t plane)
{
    return x * x / 900 - x / 30 + y / 10 + (double)plane;
}

static void test_resample_views(Trial *trial)
{
    SlResampleViews job = {.views = pick(trial, 1, 4),
                           .channels = pick(trial, 1, 2),
                           .width = pick_length(trial, 60),
                           .rows = pick_length(trial, 9),
                           .result_rows = pick_length(trial, 9),
                           0.99,
                           0.1,
                           -0.4,
                           -0.1,
                           0.99,
                           1.3};
    int64_t planes = job.views * job.channels, count = planes * job.rows * job.width;
    float *source = ZEROS(trial, float, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t line = i / job.width;
        source[i] =
            (float)curved((double)(i % job.width), (double)(line % job.rows), line / job.rows);
    }
    const float *shifts = noise(trial, 2 * job.views, -2, 2);
    job.source = UPLOAD(trial, source, count);
    job.shifts = trial->round % 2 ? UPLOAD(trial, shifts, 2 * job.views) : NULL;
    count = planes * job.result_rows * job.width;
    job.result = OUTPUT(trial, count);
    RUN(trial, resample_views, &job);
    const float *result = FETCH(trial, job.result, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t line = i / job.width, plane = line / job.result_rows, view = plane / job.channels;
        double column = (double)(i % job.width), row = (double)(line % job.result_rows);
        double x = 0.99 * column + 0.1 * row - 0.4 + (job.shifts ? shifts[2 * view] : 0);
        double y = -0.1 * column + 0.99 * row + 1.3 + (job.shifts ? shifts[2 * view + 1] : 0);
        bool is_at_end = (x > 0 && x < 1) || (x > job.width - 2 && x < job.width - 1);
        double expected = curved(CLAMP(x, 0, job.width - 1), CLAMP(y, 0, job.rows - 1), plane);
        assert_below(trial, "the error", fabs(result[i] - expected), is_at_end ? 0.02 : 2e-5);
    }
}

static SlSinogramShape pick_sinograms(Trial *trial)
{
    SlSinogramShape shape = {pick_length(trial, 90), pick_length(trial, 400), pick(trial, 1, 3), 0};
    shape.stride = sl_column_count(shape) + pick(trial, 0, 2);
    return shape;
}

static void test_segment_means(Trial *trial)
{
    SlSinogramShape shape = pick_sinograms(trial);
    int segments = MIN(shape.angles, 9), columns = sl_column_count(shape);
    int64_t count = (int64_t)segments * columns;
    float *source = noise(trial, shape.angles * shape.stride, -1, 1);
    source[0] = NAN;
    SlSegmentMeans job = {shape, segments, UPLOAD(trial, source, shape.angles * shape.stride),
                          OUTPUT(trial, count)};
    RUN(trial, segment_means, &job);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        int first = MAX(i / columns * shape.angles / segments, i == 0);
        int end = (i / columns + 1) * shape.angles / segments;
        for (int angle = first; angle < end; angle++)
            expected[i] += (double)source[angle * shape.stride + i % columns] / (end - first);
    }
    assert_close(trial, FETCH(trial, job.means, count), expected, count, 1e-7);
}

/* Flat rows with one spike, which the filter has removed. The bounds rise with the segment. */
static void test_limit_correction(Trial *trial)
{
    SlSinogramShape shape = pick_sinograms(trial);
    int segments = MIN(shape.angles, 9), columns = sl_column_count(shape);
    int64_t count = (int64_t)shape.angles * columns, cells = (int64_t)segments * columns;
    float *samples = ZEROS(trial, float, shape.angles *shape.stride);
    float *filtered = noise(trial, count, -1, 1);
    float *lows = ZEROS(trial, float, cells), *highs = ZEROS(trial, float, cells);
    for (int i = 0; i < cells; i++) {
        int segment = i / columns;
        lows[i] = -0.5F + 0.1F * (float)segment;
        highs[i] = lows[i] + 0.25F;
    }
    int spike = shape.bins >= 7 ? 3 : -1;
    if (spike >= 0) {
        samples[spike] = 50;
        filtered[spike] = 0;
    }
    SlLimitCorrection job = {shape,
                             segments,
                             UPLOAD(trial, samples, shape.angles * shape.stride),
                             UPLOAD(trial, lows, cells),
                             UPLOAD(trial, highs, cells),
                             UPLOAD(trial, filtered, count)};
    RUN(trial, limit_correction, &job);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        int angle = i / columns;
        double low =
            -0.5 + 0.1 * CLAMP((angle + 0.5) * segments / shape.angles - 0.5, 0, segments - 1);
        expected[i] = i == spike ? 0 : -CLAMP(-filtered[i], low, low + 0.25);
    }
    assert_close(trial, FETCH(trial, job.filtered, count), expected, count, 1e-6);
}

void add_sinogram_tests(void)
{
    add_trials("/sinogram/flat-field", 20, test_flat_field);
    add_trials("/sinogram/follow-drift", 10, test_follow_drift);
    add_trials("/sinogram/filter", 30, test_filter);
    add_trials("/sinogram/resample-views", 20, test_resample_views);
    add_trials("/sinogram/segment-means", 10, test_segment_means);
    add_trials("/sinogram/limit-correction", 10, test_limit_correction);
}
