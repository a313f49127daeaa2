/* The vector kernels of iterative reconstruction. */
#include "kernels/tomography/kernels.h"
#include "tests/kernels/trial.h"

static void test_em_residual(Trial *trial)
{
    int bins = pick_length(trial, 700), rows = pick_length(trial, 30);
    int64_t count = (int64_t)rows * bins;
    float *measured = noise(trial, 2 * count, -1, 5), *estimate = noise(trial, count, -1, 5);
    measured[pick(trial, 0, bins - 1)] = NAN;
    SlEmResidual job = {{UPLOAD(trial, measured, 2 * count), bins, rows, (int64_t)2 * bins},
                        {UPLOAD(trial, estimate, count), bins, rows, bins},
                        0.5F,
                        new_output(trial, rows, sizeof(double)),
                        trial->round % 2 ? -0.25F : 0};
    RUN(trial, em_residual, &job);

    const double *likelihoods = FETCH(trial, job.likelihoods, rows);
    double *expected = ZEROS(trial, double, count);
    for (int row = 0; row < rows; row++) {
        double likelihood = 0;
        for (int i = row * bins; i < (row + 1) * bins; i++) {
            double counts = fmax(measured[i + row * bins], (double)job.lowest) + 0.5;
            double mean = fmax(estimate[i], (double)job.lowest) + 0.5;
            if (isnan(measured[i + row * bins]))
                continue;
            expected[i] = counts / mean - 1;
            likelihood += counts * log(mean) - mean;
        }
        assert_below(trial, "the likelihood's error", fabs(likelihoods[row] - likelihood),
                     1e-6 * bins);
    }
    assert_close(trial, FETCH(trial, job.estimate.data, count), expected, count,
                 trial->round % 2 ? 4e-6 : 2e-6);
}

static void test_em_update(Trial *trial)
{
    int count = pick_length(trial, 50000);
    const float *image = noise(trial, count, -0.2, 1), *correction = noise(trial, count, -2, 1);
    const float *gains = noise(trial, count, 0.5, 1);
    SlEmUpdate job = {UPLOAD(trial, image, count), UPLOAD(trial, correction, count), count,
                      trial->round % 2 ? UPLOAD(trial, gains, count) : NULL};
    RUN(trial, em_update, &job);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++)
        expected[i] =
            fmax(image[i], 0) * fmax(1 + (job.gains ? gains[i] : 1.0) * correction[i], 0.01);
    assert_close(trial, FETCH(trial, job.image, count), expected, count, job.gains ? 3e-7 : 2e-7);
}

static double *widen(Trial *trial, const float *values, int64_t count)
{
    double *wide = ZEROS(trial, double, count);
    for (int64_t i = 0; i < count; i++)
        wide[i] = values[i];
    return wide;
}

static void test_extrapolate(Trial *trial)
{
    int count = pick_length(trial, 50000);
    const float *image = noise(trial, count, 0, 1), *previous = noise(trial, count, 0, 2);
    SlExtrapolate job = {
        UPLOAD(trial, image, count), UPLOAD(trial, previous, count), count, 0.75F, -0.25F, 0.5F};
    RUN(trial, extrapolate, &job);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++)
        expected[i] = fmax(1.75 * image[i] - 0.75 * previous[i], (image[i] - 0.25) / 2);
    assert_close(trial, FETCH(trial, job.image, count), expected, count, 5e-7);
    assert_close(trial, FETCH(trial, job.previous, count), widen(trial, image, count), count, 0);
}

static void test_misfit_and_its_sum(Trial *trial)
{
    int bins = pick_length(trial, 700), rows = pick_length(trial, 30);
    int64_t count = (int64_t)rows * bins;
    float *measured = noise(trial, 2 * count, -1, 1);
    const float *estimate = noise(trial, count, -1, 1), *multipliers = noise(trial, count, -1, 1);
    measured[pick(trial, 0, bins - 1)] = NAN;
    float *sums = UPLOAD(trial, multipliers, count);
    SlMisfit job = {{UPLOAD(trial, measured, 2 * count), bins, rows, (int64_t)2 * bins},
                    {UPLOAD(trial, estimate, count), bins, rows, bins},
                    trial->round % 2 ? sums : NULL,
                    new_output(trial, rows, sizeof(double))};
    RUN(trial, misfit, &job);
    SlAddMeasured addition = {job.measured, UPLOAD(trial, estimate, count), sums};
    RUN(trial, add_measured, &addition);

    const double *squares = FETCH(trial, job.squares, rows);
    double *expected = ZEROS(trial, double, count), *added = widen(trial, multipliers, count);
    for (int row = 0; row < rows; row++) {
        double square = 0;
        for (int i = row * bins; i < (row + 1) * bins; i++) {
            double misfit = (double)estimate[i] - measured[i + row * bins];
            if (isnan(misfit))
                continue;
            expected[i] = misfit - (job.multipliers ? multipliers[i] : 0);
            added[i] += estimate[i];
            square += misfit * misfit;
        }
        assert_below(trial, "the square's error", fabs(squares[row] - square), 1e-6 * bins);
    }
    assert_close(trial, FETCH(trial, job.estimate.data, count), expected, count, 5e-7);
    assert_close(trial, FETCH(trial, sums, count), added, count, 5e-7);
}

static void test_map_disc(Trial *trial)
{
    int size = pick_length(trial, 150), margin = pick(trial, 0, 3), wide = size + 2 * margin;
    int64_t count = (int64_t)size * size;
    const float *source = noise(trial, (int64_t)wide * wide, 0, 2);
    const float *addend = noise(trial, count, 0, 1);
    float *mask = noise(trial, count, -1, 1);
    for (int64_t i = 0; i < count; i += 3)
        mask[i] = i % 2 ? 0 : NAN;
    SlMapDisc job = {trial->round % 4 ? UPLOAD(trial, source, (int64_t)wide * wide) : NULL,
                     wide,
                     OUTPUT(trial, count),
                     size,
                     pick(trial, 1, size),
                     0.5F,
                     0.5F,
                     1.5F,
                     trial->round % 3 == 0,
                     trial->round % 2 ? UPLOAD(trial, addend, count) : NULL,
                     trial->round % 5 < 2 ? UPLOAD(trial, mask, count) : NULL};
    RUN(trial, map_disc, &job);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        int x = i % size, y = i / size;
        double value = 0.5 * (job.source ? source[(y + margin) * wide + x + margin] : 1);
        value = CLAMP(value + (job.addend ? addend[i] : 0), 0.5, 1.5);
        if (hypot(x - (size - 1) / 2.0, y - (size - 1) / 2.0) <= job.radius &&
            !(job.mask && i % 3 == 0))
            expected[i] = job.inverts ? 1 / value : value;
    }
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 5e-7);
}

/* The whole image at once, in double. Lengths are negative outside. */
static void step_plainly(const SlTvStep *job, const double *targets, const double *lengths,
                         double *dual_x, double *dual_y, double *primal)
{
    int size = job->size, count = size * size;
    for (int step = 0; step <= SL_TV_STEPS; step++) {
        for (int i = 0; i < count; i++) {
            double divergence = dual_x[i] - (i % size > 0 ? dual_x[i - 1] : 0) + dual_y[i] -
                                (i >= size ? dual_y[i - size] : 0);
            double value = CLAMP(targets[i] + lengths[i] * divergence, job->low, job->high);
            primal[i] = lengths[i] < 0 ? 0 : value;
        }
        for (int i = 0; step < SL_TV_STEPS && i < count; i++) {
            double right = i % size + 1 < size ? lengths[i + 1] : -1;
            double below = i + size < count ? lengths[i + size] : -1;
            double rate = 0.4 / (lengths[i] + fmax(right, below));
            dual_x[i] += lengths[i] >= 0 && right >= 0 ? rate * (primal[i + 1] - primal[i]) : 0;
            dual_y[i] += lengths[i] >= 0 && below >= 0 ? rate * (primal[i + size] - primal[i]) : 0;
            double length = fmax(hypot(dual_x[i], dual_y[i]), 1);
            dual_x[i] /= length;
            dual_y[i] /= length;
        }
    }
}

static void test_tv_step(Trial *trial)
{
    int size = trial->round == 0 ? 157 : pick_length(trial, 130);
    int64_t count = (int64_t)size * size;
    const float *image = noise(trial, count, 0, 1), *ascent = noise(trial, count, -0.2, 0.2);
    const float *dual = noise(trial, 2 * count, -0.7, 0.7);
    float *gains = noise(trial, count, 0.5, 1);
    for (int64_t i = 0; i < count / 20; i++)
        gains[pick(trial, 0, (int)count - 1)] = 0;
    SlTvStep job = {size,
                    UPLOAD(trial, image, count),
                    UPLOAD(trial, ascent, count),
                    UPLOAD(trial, gains, count),
                    trial->round % 2,
                    0.5F,
                    0.25F,
                    0.2F,
                    trial->round % 3 ? 0.7F : INFINITY,
                    UPLOAD(trial, dual, 2 * count),
                    OUTPUT(trial, 2 * count),
                    OUTPUT(trial, count),
                    1};
    RUN(trial, tv_step, &job);

    double *targets = ZEROS(trial, double, count), *lengths = ZEROS(trial, double, count);
    double *expected = ZEROS(trial, double, count), *duals = widen(trial, dual, 2 * count);
    for (int64_t i = 0; i < count; i++) {
        double length = gains[i] * (job.is_multiplicative ? image[i] + 0.5 : 1);
        targets[i] = image[i] + length * ascent[i];
        lengths[i] = gains[i] > 0 ? 0.25 * length : -1;
    }
    step_plainly(&job, targets, lengths, duals, duals + count, expected);
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 3e-6);
    assert_close(trial, FETCH(trial, job.next_dual, 2 * count), duals, 2 * count, 1e-5);
}

/* Across a straight edge, the minimum moves each side by weight / its width. */
static void test_tv_steps_converge(Trial *trial)
{
    enum {
        SIZE = 8,
        COUNT = SIZE * SIZE
    };
    float image[COUNT], gains[COUNT], zeros[2 * COUNT] = {0};
    double expected[COUNT];
    for (int i = 0; i < COUNT; i++) {
        bool is_high = (trial->round ? i / SIZE : i % SIZE) < 3;
        image[i] = is_high ? 1 : 0;
        gains[i] = 1;
        expected[i] = is_high ? 1 - 0.6 / 3 : 0.6 / (SIZE - 3);
    }
    float *duals[] = {UPLOAD(trial, zeros, 2L * COUNT), OUTPUT(trial, 2L * COUNT)};
    SlTvStep job = {SIZE,
                    UPLOAD(trial, image, COUNT),
                    UPLOAD(trial, zeros, COUNT),
                    UPLOAD(trial, gains, COUNT),
                    .weight = 0.6F,
                    .low = -INFINITY,
                    .high = INFINITY,
                    .result = OUTPUT(trial, COUNT)};
    for (int round = 0; round < 60; round++) {
        job.dual = duals[round % 2];
        job.next_dual = duals[1 - round % 2];
        RUN(trial, tv_step, &job);
    }
    assert_close(trial, FETCH(trial, job.result, COUNT), expected, COUNT, 1e-5);
}

void add_solver_tests(void)
{
    add_trials("/solver/em-residual", 20, test_em_residual);
    add_trials("/solver/em-update", 10, test_em_update);
    add_trials("/solver/extrapolate", 6, test_extrapolate);
    add_trials("/solver/misfit", 10, test_misfit_and_its_sum);
    add_trials("/solver/map-disc", 20, test_map_disc);
    add_trials("/solver/tv-step", 20, test_tv_step);
    add_trials("/solver/tv-steps-converge", 2, test_tv_steps_converge);
}
