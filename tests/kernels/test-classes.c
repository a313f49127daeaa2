#include "kernels/segment/kernels.h"
#include "tests/kernels/trial.h"

static void test_combine(Trial *trial)
{
    int count = pick_length(trial, 40000);
    float *first = noise(trial, count, 0, 9), *second = noise(trial, count, -9, 9);
    second[pick(trial, 0, count - 1)] = trial->round % 3 == SL_PAIR_KEEP_GAPS ? INFINITY : 0;
    float *own = UPLOAD(trial, first, count);
    SlCombinePair job = {own, UPLOAD(trial, second, count), own, count, trial->round % 3};
    RUN(trial, combine_pair, &job);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++)
        expected[i] = job.rule == SL_PAIR_DISTANCE      ? fabs((double)first[i] - second[i])
                      : job.rule == SL_PAIR_FOURTH_ROOT ? pow(first[i], 0.25)
                      : isfinite(second[i])             ? first[i]
                                                        : NAN;
    assert_close(trial, FETCH(trial, own, count), expected, count, 2e-6);
}

static void test_gather(Trial *trial)
{
    SlGatherPixels job = {.pixels = pick_length(trial, 3000),
                          .count = pick_length(trial, 2000),
                          .planes = pick(trial, 1, 13)};
    int64_t count = job.planes * job.count;
    const float *source = noise(trial, job.planes * job.pixels, -1, 1);
    int32_t *places = ZEROS(trial, int32_t, job.count);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < job.count; i++) {
        places[i] = pick(trial, 0, (int)job.pixels - 1);
        for (int plane = 0; plane < job.planes; plane++)
            expected[plane * job.count + i] = source[plane * job.pixels + places[i]];
    }
    job.source = UPLOAD(trial, source, job.planes * job.pixels);
    job.places = UPLOAD(trial, places, job.count);
    job.result = OUTPUT(trial, count);
    RUN(trial, gather_pixels, &job);
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 0);
}

/* The last pixel has no data, and a class may have no component. */
static void test_score(Trial *trial)
{
    SlScoreClasses job = {.pixels = pick_length(trial, 3000), .classes = pick(trial, 1, 16)};
    int components = 0;
    for (int k = 0; k < job.classes; k++)
        job.ends[k] = components += pick(trial, k == 0, 2);
    float *posteriors = noise(trial, components * job.pixels, 0, 1);
    for (int64_t i = 0; i < components * job.pixels; i++)
        posteriors[i] = (i + 1) % job.pixels == 0 ? NAN : powf(posteriors[i], 4) + 1e-9F;
    int64_t count = job.classes * job.pixels;
    job.posteriors = UPLOAD(trial, posteriors, components * job.pixels);
    job.scores = OUTPUT(trial, count);
    RUN(trial, score_classes, &job);
    double *expected = ZEROS(trial, double, count);
    for (int64_t i = 0; i + 1 < job.pixels; i++) {
        double sums[SL_MIXTURE_MAX_CLASSES] = {0}, greatest = 0;
        for (int k = 0, component = 0; k < job.classes; k++) {
            for (; component < job.ends[k]; component++)
                sums[k] += posteriors[component * job.pixels + i];
            greatest = fmax(greatest, sums[k]);
        }
        for (int k = 0; k < job.classes; k++)
            expected[k * job.pixels + i] = fmax(log(sums[k] / greatest), -SL_SCORE_FLOOR);
    }
    assert_close(trial, FETCH(trial, job.scores, count), expected, count, 3e-6);
}

static void test_costs(Trial *trial)
{
    SlBoundaryCosts job = {.width = pick_length(trial, 200),
                           .height = pick_length(trial, 100),
                           .channels = pick(trial, 1, 4),
                           .strength = 3};
    int64_t pixels = (int64_t)job.width * job.height;
    float *guide = noise(trial, job.channels * pixels, -1, 1);
    guide[pick(trial, 0, (int)(job.channels * pixels) - 1)] = NAN;
    for (int c = 0; c < job.channels; c++)
        job.gains[c] = (float)pick_real(trial, 0, 3);
    job.guide = UPLOAD(trial, guide, job.channels * pixels);
    job.result = OUTPUT(trial, pixels);
    RUN(trial, boundary_costs, &job);
    double *expected = ZEROS(trial, double, pixels);
    for (int64_t i = 0; i < pixels; i++) {
        int64_t right = (i + 1) % job.width ? i + 1 : i;
        int64_t below = i + job.width < pixels ? i + job.width : i;
        double squares = 0, own = 0;
        for (int c = 0; c < job.channels; c++) {
            const float *plane = guide + c * pixels;
            own += plane[i];
            squares += pow(
                job.gains[c] * hypot((double)plane[right] - plane[i], plane[below] - plane[i]), 2);
        }
        expected[i] = isnan(own) ? -1 : isnan(squares) ? 0 : 3 / (1 + squares);
    }
    assert_close(trial, FETCH(trial, job.result, pixels), expected, pixels, 3e-6);
}

/* The exact minimum for a step: each side moves towards the other by the cost of the boundary over
 * its own length. */
static void test_smooth(Trial *trial)
{
    bool is_down = trial->round % 2;
    int before = pick(trial, 1, 6), length = before + pick(trial, 1, 6);
    int breadth = pick_length(trial, 300);
    SlSmoothScores job = {.width = is_down ? breadth : length,
                          .height = is_down ? length : breadth,
                          .iterations = 300};
    int64_t pixels = (int64_t)length * breadth;
    double cost = pick_real(trial, 0, 1.5), *expected = ZEROS(trial, double, pixels);
    float *scores = ZEROS(trial, float, pixels), *costs = ZEROS(trial, float, pixels);
    for (int64_t i = 0; i < pixels; i++) {
        int64_t along = is_down ? i / job.width : i % job.width;
        scores[i] = along < before ? -4.0F : 0.0F;
        costs[i] = along == before - 1 ? (float)cost : 5;
        expected[i] = along < before ? cost / before - 4 : -cost / (length - before);
    }
    job.scores = UPLOAD(trial, scores, pixels);
    job.costs = UPLOAD(trial, costs, pixels);
    job.result = OUTPUT(trial, pixels);
    RUN(trial, smooth_scores, &job);
    assert_close(trial, FETCH(trial, job.result, pixels), expected, pixels, 5e-3);
}

static void expect_choice(const SlChooseClasses *job, const float *scores, const float *colors,
                          double *expected)
{
    int best = 0;
    double total = 0, second = 0;
    for (int k = 0; k < job->classes; k++) {
        best = scores[k * job->pixels] > scores[best * job->pixels] ? k : best;
        total += exp((double)scores[k * job->pixels]);
    }
    for (int k = 0; k < job->classes; k++) {
        double probability = exp((double)scores[k * job->pixels]) / total;
        second = k == best ? second : fmax(second, probability);
        if (job->output == SL_CLASSES_PROBABILITY)
            expected[k * job->pixels] = probability;
    }
    for (int c = 0; job->output == SL_CLASSES_COLOR && c < job->channels; c++)
        expected[c * job->pixels] = colors[best * job->channels + c];
    if (job->output == SL_CLASSES_LABELS)
        *expected = job->numbers[best];
    if (job->output == SL_CLASSES_UNCERTAINTY)
        *expected = 1 - exp((double)scores[best * job->pixels]) / total + second;
}

/* The first pixel has no data. */
static void test_choose(Trial *trial)
{
    SlChooseClasses job = {.pixels = pick_length(trial, 2000),
                           .classes = pick(trial, 1, SL_MIXTURE_MAX_CLASSES),
                           .channels = 3,
                           .output = trial->round % 4};
    const int planes[] = {1, job.classes, 1, job.channels};
    int64_t count = planes[job.output] * job.pixels, color_count = (int64_t)3 * job.classes;
    const float *scores = noise(trial, job.classes * job.pixels, -7, 0);
    const float *colors = noise(trial, color_count, 0, 1);
    float *costs = ZEROS(trial, float, job.pixels);
    costs[0] = -1;
    for (int k = 0; k < job.classes; k++)
        job.numbers[k] = 3 * k + 1;
    job.scores = UPLOAD(trial, scores, job.classes * job.pixels);
    job.costs = UPLOAD(trial, costs, job.pixels);
    job.colors = UPLOAD(trial, colors, color_count);
    job.result = OUTPUT(trial, count);
    RUN(trial, choose_classes, &job);
    double *expected = ZEROS(trial, double, count);
    for (int64_t i = 0; job.output != SL_CLASSES_LABELS && i < count; i += job.pixels)
        expected[i] = NAN;
    for (int64_t i = 1; i < job.pixels; i++)
        expect_choice(&job, scores + i, colors, expected + i);
    void *found = fetch(trial, job.result, count, sizeof(float));
    float *labels = ZEROS(trial, float, count);
    for (int64_t i = 0; job.output == SL_CLASSES_LABELS && i < count; i++)
        labels[i] = (float)((uint32_t *)found)[i];
    assert_close(trial, job.output == SL_CLASSES_LABELS ? labels : found, expected, count, 2e-6);
}

void add_classes_tests(void)
{
    add_trials("/classes/combine", 9, test_combine);
    add_trials("/classes/gather", 8, test_gather);
    add_trials("/classes/score", 12, test_score);
    add_trials("/classes/costs", 12, test_costs);
    add_trials("/classes/smooth", 8, test_smooth);
    add_trials("/classes/choose", 16, test_choose);
}
