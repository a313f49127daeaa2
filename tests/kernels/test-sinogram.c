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

static void test_em_residual(Trial *trial)
{
    int bins = pick_length(trial, 700), rows = pick_length(trial, 30);
    int64_t count = (int64_t)rows * bins;
    float *measured = noise(trial, 2 * count, -1, 5), *estimate = noise(trial, count, -1, 5);
    measured[pick(trial, 0, bins - 1)] = NAN;
    SlEmResidual job = {{UPLOAD(trial, measured, 2 * count), bins, rows, (int64_t)2 * bins},
                        {UPLOAD(trial, estimate, count), bins, rows, bins},
                        0.5F,
                        new_output(trial, rows, sizeof(double))};
    RUN(trial, em_residual, &job);

    const double *likelihoods = FETCH(trial, job.likelihoods, rows);
    double *expected = ZEROS(trial, double, count);
    for (int row = 0; row < rows; row++) {
        double likelihood = 0;
        for (int i = row * bins; i < (row + 1) * bins; i++) {
            double counts = fmax(measured[i + row * bins], 0) + 0.5;
            double mean = fmax(estimate[i], 0) + 0.5;
            if (isnan(measured[i + row * bins]))
                continue;
            expected[i] = counts / mean - 1;
            likelihood += counts * log(mean) - mean;
        }
        assert_below(trial, "the likelihood's error", fabs(likelihoods[row] - likelihood),
                     1e-6 * bins);
    }
    assert_close(trial, FETCH(trial, job.estimate.data, count), expected, count, 2e-6);
}

static void test_em_update(Trial *trial)
{
    int count = pick_length(trial, 50000);
    const float *image = noise(trial, count, -0.2, 1), *correction = noise(trial, count, -2, 1);
    SlEmUpdate job = {UPLOAD(trial, image, count), UPLOAD(trial, correction, count), count};
    RUN(trial, em_update, &job);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++)
        expected[i] = fmax(image[i], 0) * fmax(1.0 + correction[i], 0.01);
    assert_close(trial, FETCH(trial, job.image, count), expected, count, 2e-7);
}

void add_sinogram_tests(void)
{
    add_trials("/sinogram/flat-field", 20, test_flat_field);
    add_trials("/sinogram/filter", 30, test_filter);
    add_trials("/sinogram/em-residual", 20, test_em_residual);
    add_trials("/sinogram/em-update", 10, test_em_update);
}
