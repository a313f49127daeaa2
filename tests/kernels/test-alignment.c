/* What register needs beyond the FFT. */
#include "kernels/filter/kernels.h"
#include "kernels/geometry/kernels.h"
#include "tests/kernels/trial.h"

static double ramp(double x, double y, double z)
{
    return 5 + 0.5 * x - 0.25 * y + 2 * z;
}

/* On a ramp, interpolation and differences are exact. */
static void test_sums(Trial *trial)
{
    SlAlignmentSums job = {.extent = {pick(trial, 8, 90), .depth = 1 + trial->round % 4}};
    job.extent.height = pick(trial, 8, 70);
    job.margin = pick(trial, 0, 2);
    job.map = (SlAffine){0.9, 0.2, pick_real(trial, -5, 5), -0.2, 0.9, pick_real(trial, 0, 9)};
    job.dz = job.extent.depth > 1 ? pick_real(trial, -1, 1) : 0;
    job.points = sl_extent_voxels(job.extent);
    int width = job.extent.width, height = job.extent.height, count = (int)job.points;
    float *reference = ZEROS(trial, float, count), *moved = noise(trial, count, -9, 9);
    moved[pick(trial, 0, count - 1)] = NAN;
    double expected[SL_ALIGNMENT_SUMS] = {0}, sizes[SL_ALIGNMENT_SUMS] = {0};
    for (int i = 0; i < count; i++) {
        int column = i % width, row = i / width % height, slice = i / width / height;
        reference[i] = (float)ramp(column, row, slice);
        double x = 0.9 * column + 0.2 * row + job.map.x0, y = 0.9 * row - 0.2 * column + job.map.y0;
        double z = slice - job.dz, inside = CLAMP(z, 0, (double)job.extent.depth - 1);
        if (fmin(fmin(x, y), MIN(column, row)) < job.margin + 1 ||
            fmax(x, column) >= width - job.margin - 2 || fmax(y, row) >= height - job.margin - 2 ||
            fabs(z - inside) >= 0.25)
            continue;
        double across = (moved[i + 1] - moved[i - 1]) / 2.0;
        double down = (moved[i + width] - moved[i - width]) / 2.0;
        if (isnan(across + down + moved[i]))
            continue;
        double u = x - (width - 1) / 2.0, v = y - (height - 1) / 2.0;
        const double features[] = {1,
                                   ramp(x, y, inside),
                                   0.5,
                                   -0.25,
                                   job.extent.depth > 1 ? 2 : 0,
                                   0.5 * v + 0.25 * u,
                                   0.5 * u - 0.25 * v,
                                   moved[i]};
        for (int a = 0, sum = 0; a < SL_FEATURE_COUNT; a++) {
            for (int b = 0; b <= a; b++, sum++) {
                expected[sum] += features[a] * features[b];
                sizes[sum] += (10 + fabs(features[a])) * (10 + fabs(features[b]));
            }
        }
        expected[SL_SUM_MOVED_SLOPES] += across * across + down * down;
        expected[SL_SUM_SHARED_SLOPES] += 0.5 * across - 0.125 * down;
        sizes[SL_SUM_MOVED_SLOPES] = sizes[SL_SUM_SHARED_SLOPES] += 100;
    }
    job.reference = UPLOAD(trial, reference, count);
    job.moved = UPLOAD(trial, moved, count);
    job.sums = ZEROS(trial, double, SL_ALIGNMENT_SUMS);
    RUN(trial, alignment_sums, &job);
    record(trial, job.sums, sizeof expected);
    for (int i = 0; i < SL_ALIGNMENT_SUMS; i++)
        assert_below(trial, "a sum's error", fabs(job.sums[i] - expected[i]), 1e-5 * sizes[i]);
}

static void test_gaps(Trial *trial)
{
    int64_t count = pick_length(trial, 70000);
    float *source = noise(trial, count, -5, 5);
    const float *weights = noise(trial, count, 0, 1);
    bool fills_gaps = trial->round % 2;
    double *values = ZEROS(trial, double, count), *ones = ZEROS(trial, double, count);
    double *means = ZEROS(trial, double, count);
    for (int64_t i = 0; i < count; i++) {
        bool is_gap = i % 7 == 3;
        source[i] = !is_gap ? source[i] : i % 2 ? NAN : INFINITY;
        values[i] = is_gap ? 0 : (source[i] - 1.5) / 4;
        ones[i] = !is_gap;
        double mean = weights[i] / fmax(ones[i], 0.25);
        means[i] = fills_gaps == is_gap ? mean : fills_gaps ? source[i] : NAN;
    }
    SlSplitFinite split = {UPLOAD(trial, source, count),
                           OUTPUT(trial, count),
                           OUTPUT(trial, count),
                           count,
                           1.5F,
                           0.25F};
    RUN(trial, split_finite, &split);
    assert_close(trial, FETCH(trial, split.values, count), values, count, 1e-6);
    assert_close(trial, FETCH(trial, split.weights, count), ones, count, 0);
    SlDivideByWeights divide = {UPLOAD(trial, weights, count),
                                split.weights,
                                split.source,
                                split.weights,
                                count,
                                0.25F,
                                fills_gaps};
    RUN(trial, divide_by_weights, &divide);
    assert_close(trial, FETCH(trial, divide.result, count), means, count, 1e-6);
}

void add_alignment_tests(void)
{
    add_trials("/alignment/sums", 16, test_sums);
    add_trials("/alignment/gaps", 10, test_gaps);
}
