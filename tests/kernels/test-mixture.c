#include "kernels/segment/kernels.h"
#include "tests/kernels/trial.h"

typedef struct {
    SlMixture mixture;
    int terms;
    const float *samples;
    int64_t count;
} Case;

/* Far from the origin, where sums of raw squares would lose the variance. */
#define CENTER 1000

static Case pick_case(Trial *trial)
{
    SlMixture mixture = {.is_full = trial->round % 2};
    static const int channels[] = {1, 2, 3, 3, 4, 5, 6, 7, 8, 9, 10, 11, 16, 17, 32};
    mixture.channels = channels[trial->round / 2 % G_N_ELEMENTS(channels)];
    mixture.classes = trial->round < 30 ? 4 + trial->round / 2 % 3 : pick_length(trial, 32);
    int terms = sl_mixture_terms(mixture.channels, mixture.is_full);
    int64_t count = pick_length(trial, 2000000 / (terms * mixture.classes));
    if (trial->round == 34 || trial->round == 53) { /* many blocks, and several launches */
        mixture.classes = 2;
        count = 1100000;
    }
    float *values = noise(trial, (int64_t)mixture.classes * terms, -1, 1);
    for (int i = 0; i < mixture.classes * terms; i++) {
        if (i % terms > mixture.channels)
            values[i] *= 2 / sqrtf((float)terms);
        else if (i % terms > 0)
            values[i] += CENTER;
    }
    mixture.terms = values;
    float *samples = noise(trial, count * mixture.channels, CENTER - 2, CENTER + 2);
    for (int64_t i = 5; i < count * mixture.channels; i += 1013)
        samples[i] = i % 2 ? NAN : INFINITY;
    return (Case){mixture, terms, samples, count};
}

typedef struct {
    double z[SL_MIXTURE_MAX_CLASSES][SL_MIXTURE_MAX_CHANNELS];
    double shares[SL_MIXTURE_MAX_CLASSES], density;
} Verdict;

/* Returns whether the sample counts. */
static bool judge(const Case *test, int64_t index, Verdict *verdict)
{
    const SlMixture *mixture = &test->mixture;
    for (int channel = 0; channel < mixture->channels; channel++)
        if (!isfinite(test->samples[channel * test->count + index]))
            return false;
    verdict->density = 0;
    for (int64_t k = 0; k < mixture->classes; k++) {
        const float *mean = mixture->terms + k * test->terms + 1;
        const float *weight = mean + mixture->channels;
        double exponent = mean[-1];
        for (int row = 0; row < mixture->channels; row++) {
            double z = 0;
            for (int column = mixture->is_full ? 0 : row; column <= row; column++)
                z += *weight++ *
                     ((double)test->samples[column * test->count + index] - mean[column]);
            verdict->z[k][row] = z;
            exponent -= z * z;
        }
        verdict->shares[k] = exp2(exponent);
        verdict->density += verdict->shares[k];
    }
    for (int k = 0; k < mixture->classes; k++)
        verdict->shares[k] /= verdict->density;
    return true;
}

static void add_moments(const SlMixture *mixture, const Verdict *verdict, double *sums)
{
    for (int k = 0; k < mixture->classes; k++) {
        const double *z = verdict->z[k], share = verdict->shares[k];
        *sums++ += share;
        for (int row = 0; row < mixture->channels; row++)
            *sums++ += share * z[row];
        for (int row = 0; row < mixture->channels; row++)
            for (int column = mixture->is_full ? 0 : row; column <= row; column++)
                *sums++ += share * z[row] * z[column];
    }
    *sums += log2(verdict->density);
}

static void test_moments(Trial *trial)
{
    Case test = pick_case(trial);
    int length = test.mixture.classes * test.terms + 1;
    SlMixtureMoments job = {test.mixture,
                            UPLOAD(trial, test.samples, test.count * test.mixture.channels),
                            test.count, ZEROS(trial, double, length)};
    RUN(trial, mixture_moments, &job);
    record(trial, job.sums, length * sizeof(double));

    double *expected = ZEROS(trial, double, length);
    Verdict *verdict = ZEROS(trial, Verdict, 1);
    for (int64_t i = 0; i < test.count; i++)
        if (judge(&test, i, verdict))
            add_moments(&test.mixture, verdict, expected);
    for (int i = 0; i < length; i++) {
        double weight = i + 1 < length ? expected[i - i % test.terms] : (double)test.count;
        assert_below(trial, "a sum's error", fabs(job.sums[i] - expected[i]),
                     1e-5 * (weight + fabs(expected[i])));
    }
}

static void *apply(Trial *trial, const Case *test, SlMixtureOutput output, int planes)
{
    SlMixtureApply job = {test->mixture,
                          UPLOAD(trial, test->samples, test->count * test->mixture.channels),
                          test->count, output, OUTPUT(trial, planes * test->count)};
    RUN(trial, mixture_apply, &job);
    return fetch(trial, job.result, planes * test->count, sizeof(float));
}

static void test_apply(Trial *trial)
{
    Case test = pick_case(trial);
    int64_t count = test.count = MIN(test.count, 20000);
    int classes = test.mixture.classes, channels = test.mixture.channels;
    const uint32_t *labels = apply(trial, &test, SL_MIXTURE_LABELS, 1);
    double *colors = ZEROS(trial, double, channels *count), *scores = ZEROS(trial, double, count);
    double *posterior = ZEROS(trial, double, classes *count);
    Verdict *verdict = ZEROS(trial, Verdict, 1);
    for (int64_t i = 0; i < count; i++) {
        bool counts = judge(&test, i, verdict);
        g_assert_cmpuint(labels[i], <, counts ? classes : 1);
        for (int k = 0; k < classes; k++) {
            posterior[k * count + i] = counts ? verdict->shares[k] : NAN;
            g_assert_true(!counts || verdict->shares[k] < verdict->shares[labels[i]] + 1e-5);
        }
        for (int channel = 0; channel < channels; channel++)
            colors[channel * count + i] =
                counts ? test.mixture.terms[labels[i] * test.terms + 1 + channel] : NAN;
        scores[i] = counts ? -log(verdict->density) : NAN;
    }
    assert_close(trial, apply(trial, &test, SL_MIXTURE_MEAN_COLOR, channels), colors,
                 channels * count, 0);
    assert_close(trial, apply(trial, &test, SL_MIXTURE_POSTERIOR, classes), posterior,
                 classes * count, 1e-5);
    assert_close(trial, apply(trial, &test, SL_MIXTURE_SCORE, 1), scores, count, 2e-5);
}

/* Whole weights equal repeated samples. */
static void test_weighted_moments(Trial *trial)
{
    Case test = pick_case(trial);
    test.count = MIN(test.count, 3000);
    int length = test.mixture.classes * test.terms + 1;
    test.samples = noise(trial, test.count * test.mixture.channels, CENTER - 2, CENTER + 2);
    float *weights = ZEROS(trial, float, test.count);
    double *expected = ZEROS(trial, double, length), *sums = ZEROS(trial, double, length);
    Verdict *verdict = ZEROS(trial, Verdict, 1);
    for (int64_t i = 0; i < test.count; i++) {
        judge(&test, i, verdict);
        int copies = pick(trial, 0, 3);
        weights[i] = (float)copies;
        while (copies-- > 0)
            add_moments(&test.mixture, verdict, expected);
    }
    sl_add_weighted_moments(&(SlMixtureMoments){test.mixture, test.samples, test.count, sums},
                            weights);
    for (int i = 0; i < length; i++) {
        double weight = i + 1 < length ? expected[i - i % test.terms] : (double)test.count;
        assert_below(trial, "a sum's error", fabs(sums[i] - expected[i]),
                     1e-5 * (weight + fabs(expected[i])));
    }
}

/* Each pixel holds its own index, so a sample tells where it came from. */
static void test_gather(Trial *trial)
{
    SlGatherSamples job = {{.width = pick_length(trial, 200), .channels = 2}, .seed = trial->round};
    int width = job.plane.width, height = job.plane.height = pick_length(trial, 200);
    int64_t pixels = (int64_t)width * height;
    float *source = ZEROS(trial, float, 2 * pixels), *mask = noise(trial, pixels, -1, 1);
    for (int i = 0; i < 2 * pixels; i++) {
        source[i] = (float)i;
        mask[i / 2] = MAX(mask[i / 2], 0);
    }
    bool takes_all = trial->round % 2;
    job.count = takes_all ? pixels : pick(trial, 1, (int)pixels);
    job.plane.values = UPLOAD(trial, source, 2 * pixels);
    job.plane.mask = takes_all ? UPLOAD(trial, mask, pixels) : NULL;
    job.adds_steepness = !takes_all;
    job.result_stride = job.count + 3;
    job.result = OUTPUT(trial, 3 * job.result_stride);
    RUN(trial, gather_samples, &job);

    const float *result = FETCH(trial, job.result, 3 * job.result_stride);
    for (int64_t i = 0; i < job.count; i++) {
        if (takes_all && mask[i] == 0) {
            g_assert_true(isnan(result[i]) && isnan(result[job.result_stride + i]));
            continue;
        }
        int64_t pixel = (int64_t)result[i], x = pixel % width, y = pixel / width;
        g_assert_cmpint(pixel, >=, i * pixels / job.count);
        g_assert_cmpint(pixel, <, (i + 1) * pixels / job.count);
        g_assert_cmpfloat(result[job.result_stride + i], ==, result[i] + (float)pixels);
        float steepness = result[2 * job.result_stride + i];
        if (takes_all)
            g_assert_true(isnan(steepness));
        else if (x > 0 && y > 0 && x < width - 1 && y < height - 1)
            assert_below(trial, "the slope's error",
                         fabs(steepness - 2 * G_SQRT2 * hypot(1, width)), 1e-4);
        else if (pixel == 0 && pixels > 1)
            g_assert_cmpfloat(steepness, <, 0);
    }
}

/* A ramp along z alone. Where the mask hides a neighbouring slice, the difference is one-sided. */
static void test_depth(Trial *trial)
{
    int width = pick_length(trial, 60), height = pick_length(trial, 60);
    int64_t pixels = (int64_t)width * height;
    bool hides_first = trial->round % 2;
    float *source = ZEROS(trial, float, 3 * pixels), *mask = ZEROS(trial, float, 3 * pixels);
    double *expected = ZEROS(trial, double, 2 * pixels);
    for (int64_t i = 0; i < 3 * pixels; i++) {
        int64_t z = i / pixels;
        source[i] = (float)(7 * z);
        mask[i] = z > 0 || !hides_first ? 1 : 0;
    }
    for (int64_t i = 0; i < pixels; i++) {
        expected[i] = 7;
        expected[pixels + i] = hides_first ? -7 : 14;
    }
    const float *values = UPLOAD(trial, source, 3 * pixels),
                *inside = UPLOAD(trial, mask, 3 * pixels);
    SlGatherSamples job = {{values + pixels, inside + pixels, width, height, 1, true, true, pixels},
                           .count = pixels,
                           .result = OUTPUT(trial, 2 * pixels),
                           .result_stride = pixels,
                           .adds_steepness = true};
    RUN(trial, gather_samples, &job);
    assert_close(trial, FETCH(trial, job.result, 2 * pixels), expected, 2 * pixels, 0);
}

/* Whole values from 0 to 9, on a grid with a cell for each. Those that start with 7 are rare. */
static const float *pick_digits(Trial *trial, int64_t count, int channels, SlValueGrid *grid,
                                const uint8_t **is_rare)
{
    float *values = noise(trial, count * channels, 0, 9.99);
    uint8_t *slots = ZEROS(trial, uint8_t, SL_CELL_SLOTS);
    for (int64_t i = 0; i < count * channels; i++)
        values[i] = i % 101 == 50 ? NAN : floorf(values[i]);
    *grid = (SlValueGrid){{-0.5F, -0.5F}, {1, 1}};
    for (int second = 0; second < 10; second++)
        slots[sl_value_slot(grid, (const float[]){7, (float)second}, 1, channels)] = true;
    *is_rare = UPLOAD(trial, slots, SL_CELL_SLOTS);
    return values;
}

static void test_rare(Trial *trial)
{
    SlCollectRare job = {{.width = pick_length(trial, 300), .channels = 1 + trial->round % 2},
                         .piece = 5};
    job.plane.height = pick_length(trial, 200);
    int64_t pixels = (int64_t)job.plane.width * job.plane.height, channels = job.plane.channels;
    const float *values = pick_digits(trial, pixels, (int)channels, &job.grid, &job.is_rare);
    float *mask = noise(trial, pixels, -1, 3);
    bool *is_wanted = ZEROS(trial, bool, pixels);
    uint32_t wanted = 0;
    for (int64_t i = 0; i < pixels; i++) {
        mask[i] = MAX(mask[i], 0);
        is_wanted[i] =
            values[i] == 7 && isfinite(values[(channels - 1) * pixels + i]) && mask[i] > 0;
        wanted += is_wanted[i];
    }
    size_t size = sl_rare_pixel_size((int)channels);
    job.plane.values = UPLOAD(trial, values, channels * pixels);
    job.plane.mask = UPLOAD(trial, mask, pixels);
    job.capacity = trial->round % 5 == 4 ? wanted / 2 : wanted;
    job.count = UPLOAD(trial, ZEROS(trial, uint32_t, 1), 1);
    job.list = new_output(trial, (job.capacity + 1) * (int64_t)(size / 4), 4);
    RUN(trial, collect_rare, &job);

    /* Neither the order nor a count beyond the capacity is repeatable, so they are not recorded. */
    uint32_t count;
    char *list = host_array(trial, job.capacity + 1, size);
    assert_ok(trial, sl_device_copy(trial->device, &count, job.count, sizeof count));
    assert_ok(trial, sl_device_copy(trial->device, list, job.list, (job.capacity + 1) * size));
    g_assert_true(job.capacity < wanted ? count > job.capacity : count == wanted);
    for (uint32_t i = 0; i < job.capacity; i++) {
        const SlRarePixel *rare = (const void *)(list + i * size);
        g_assert_true(rare->piece == 5 && rare->pixel < pixels && is_wanted[rare->pixel]);
        is_wanted[rare->pixel] = false;
        for (int64_t channel = 0; channel < channels; channel++)
            g_assert_cmpfloat(((const float *)(rare + 1))[channel], ==,
                              values[channel * pixels + rare->pixel]);
    }
}

static void test_sift(Trial *trial)
{
    SlSiftSamples job = {.count = pick_length(trial, 50000),
                         .channels = 2,
                         .low = {1, 0},
                         .high = {9, 7},
                         .purity = {1, 2}};
    const float *values = pick_digits(trial, job.count, 2, &job.grid, &job.is_rare);
    const float *steepness = noise(trial, job.count, -3, 3);
    double *expected = ZEROS(trial, double, 2 * job.count);
    for (int64_t i = 0; i < job.count; i++) {
        bool is_kept = values[i] >= 1 && values[i] != 7 && values[job.count + i] <= 7 &&
                       (fabsf(steepness[i]) <= 1 || steepness[i] < -2);
        expected[i] = is_kept ? values[i] : NAN;
        expected[job.count + i] = values[job.count + i];
    }
    job.samples = UPLOAD(trial, values, 2 * job.count);
    job.steepness = UPLOAD(trial, steepness, job.count);
    RUN(trial, sift_samples, &job);
    assert_close(trial, FETCH(trial, job.samples, 2 * job.count), expected, 2 * job.count, 0);
}

void add_mixture_tests(void)
{
    add_trials("/mixture/moments", 90, test_moments);
    add_trials("/mixture/weighted-moments", 30, test_weighted_moments);
    add_trials("/mixture/apply", 90, test_apply);
    add_trials("/mixture/gather", 20, test_gather);
    add_trials("/mixture/depth", 6, test_depth);
    add_trials("/mixture/rare", 20, test_rare);
    add_trials("/mixture/sift", 10, test_sift);
}
