/* Outliers, the parts of stripe removal and Paganin's filter, against plain sorts and sums. */
#include "kernels/tomography/kernels.h"
#include "tests/kernels/trial.h"

#include <stdlib.h>

static int reflect(int index, int length)
{
    while (index < 0 || index >= length)
        index = index < 0 ? -1 - index : 2 * length - 1 - index;
    return index;
}

static int compare_values(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_values);
    return values[count / 2];
}

/* Every other round has many ties, and two in three have values that are not finite. */
static float *rough_noise(Trial *trial, int64_t count)
{
    float *values = noise(trial, count, -10, 10);
    const float *chances = noise(trial, count, 0, 1);
    float share = (const float[]){0, 0.02F, 0.7F}[trial->round % 3];
    for (int64_t i = 0; i < count; i++) {
        values[i] = trial->round % 2 ? roundf(values[i]) : values[i];
        if (chances[i] < share)
            values[i] = (const float[]){NAN, INFINITY, -INFINITY}[i % 3];
    }
    return values;
}

static double median_of_square(const SlRemoveOutliers *job, const float *plane, int x, int y)
{
    double square[SL_OUTLIERS_MAX_SIZE * SL_OUTLIERS_MAX_SIZE];
    int count = 0;
    for (int i = 0; i < job->size * job->size; i++) {
        int row = reflect(y + i / job->size - job->size / 2, job->height);
        float value =
            plane[row * job->width + reflect(x + i % job->size - job->size / 2, job->width)];
        if (isfinite(value))
            square[count++] = value;
    }
    return count > 0 ? median(square, count) : NAN;
}

static void test_outliers(Trial *trial)
{
    int64_t replaced, expected_replaced = 0;
    SlRemoveOutliers job = {.planes = pick(trial, 1, 3), .replaced = &replaced};
    job.size = trial->round < 18 ? 3 : 2 * pick(trial, 1, SL_OUTLIERS_MAX_SIZE / 2) + 1;
    job.width = pick_length(trial, 150);
    job.height = pick_length(trial, job.size > 5 ? 40 : 150);
    job.first_row = pick(trial, 0, 1) * pick(trial, 0, job.height - 1);
    job.rows = pick(trial, (job.height - job.first_row + 1) / 2, job.height - job.first_row);
    job.above = pick(trial, 0, 3) ? (float)pick(trial, 0, 8) : INFINITY;
    job.below = pick(trial, 0, 3) ? (float)pick(trial, 0, 8) : INFINITY;
    int64_t area = (int64_t)job.width * job.height, count = job.planes * job.rows * job.width;
    const float *source = rough_noise(trial, job.planes * area);
    job.source = UPLOAD(trial, source, job.planes * area);
    job.result = OUTPUT(trial, count);
    RUN(trial, remove_outliers, &job);

    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        int x = i % job.width, y = job.first_row + i / job.width % job.rows;
        const float *plane = source + i / job.width / job.rows * area;
        float own = plane[y * job.width + x], middle = (float)median_of_square(&job, plane, x, y);
        bool is_outlier = !isnan(middle) &&
                          (!isfinite(own) || own - middle > job.above || middle - own > job.below);
        expected[i] = is_outlier ? middle : own;
        expected_replaced += is_outlier;
    }
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 0);
    g_assert_cmpint(replaced, ==, expected_replaced);
}

static SlSinogramShape pick_shape(Trial *trial, int most_angles, int most_bins)
{
    SlSinogramShape shape = {.sinograms = pick(trial, 1, 3)};
    shape.angles = pick_length(trial, most_angles);
    shape.bins = pick_length(trial, most_bins);
    shape.stride = sl_column_count(shape) + pick(trial, 0, 2);
    return shape;
}

static int64_t stored_count(SlSinogramShape shape)
{
    return shape.angles * shape.stride;
}

static int64_t sorted_count(SlSinogramShape shape)
{
    return (int64_t)shape.angles * sl_column_count(shape);
}

static void test_fill_gaps(Trial *trial)
{
    SlSinogramShape shape = pick_shape(trial, 30, trial->round % 4 ? 700 : 4);
    int64_t count = stored_count(shape);
    int columns = sl_column_count(shape);
    const float *source = rough_noise(trial, count);
    uint8_t *is_dead = ZEROS(trial, uint8_t, columns);
    for (int i = 0; trial->round % 2 && i < columns; i++)
        is_dead[i] = pick(trial, 0, 4) == 0;
    SlGapCounts counts, expected_counts = {0, 0};
    SlFillGaps job = {shape, UPLOAD(trial, source, count), OUTPUT(trial, count),
                      trial->round % 2 ? UPLOAD(trial, is_dead, columns) : NULL, &counts};
    RUN(trial, fill_gaps, &job);

    double *expected = ZEROS(trial, double, count);
    for (int64_t i = 0; i < count; i++) {
        int column = (int)(i % shape.stride), bin = column % shape.bins, left = 0, right = 0;
        expected[i] = NAN;
        if (column >= columns)
            continue;
        while (left <= bin && (is_dead[column - left] || !isfinite(source[i - left])))
            left++;
        while (bin + right < shape.bins &&
               (is_dead[column + right] || !isfinite(source[i + right])))
            right++;
        bool has_left = left <= bin, has_right = bin + right < shape.bins;
        if (has_left && has_right && left > 0)
            expected[i] = source[i - left] +
                          (double)left / (left + right) * (source[i + right] - source[i - left]);
        else if (has_left || has_right)
            expected[i] = source[has_left ? i - left : i + right];
        expected_counts.filled += left > 0 && (has_left || has_right);
        expected_counts.empty_rows += bin == 0 && !has_left && !has_right;
    }
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 2e-6);
    g_assert_cmpint(counts.filled, ==, expected_counts.filled);
    g_assert_cmpint(counts.empty_rows, ==, expected_counts.empty_rows);
}

static void test_roughness(Trial *trial)
{
    SlSinogramShape shape = pick_shape(trial, 300, 200);
    const float *source = rough_noise(trial, stored_count(shape));
    double *sums = ZEROS(trial, double, sl_column_count(shape));
    SlColumnRoughness job = {shape, UPLOAD(trial, source, stored_count(shape)), sums};
    RUN(trial, column_roughness, &job);
    record(trial, sums, sl_column_count(shape) * sizeof *sums);
    for (int column = 0; column < sl_column_count(shape); column++) {
        double sum = 0;
        for (int angle = 0; angle < shape.angles; angle++) {
            double excess = source[angle * shape.stride + column];
            for (int other = angle - 5; other < angle + 5; other++)
                excess -= source[reflect(other, shape.angles) * shape.stride + column] / 10.0;
            sum += isfinite(excess) ? fabs(excess) : 0;
        }
        assert_below(trial, "the error", fabs(sums[column] - sum), 3e-6 * shape.angles);
    }
}

/* Rising pairs of a value and its angle are each there once, so they are the stable order. */
static void test_sort(Trial *trial)
{
    SlSinogramShape shape =
        trial->round % 5 ? pick_shape(trial, 2500, 40) : pick_shape(trial, 20000, 3);
    int64_t stored = stored_count(shape), count = sorted_count(shape);
    const float *source = rough_noise(trial, stored);
    SlSortColumns job = {shape, UPLOAD(trial, source, stored), OUTPUT(trial, count),
                         new_output(trial, count, sizeof(int32_t))};
    RUN(trial, sort_columns, &job);
    const float *sorted = FETCH(trial, job.sorted, count);
    const int32_t *origins = FETCH(trial, job.origins, count);
    for (int64_t i = 0; i < count; i++) {
        g_assert_true(origins[i] >= 0 && origins[i] < shape.angles);
        float value = source[origins[i] * shape.stride + i / shape.angles];
        g_assert_cmpfloat(sorted[i], ==, isfinite(value) ? value : INFINITY);
        g_assert_true(i % shape.angles == 0 || sorted[i] > sorted[i - 1] ||
                      (sorted[i] == sorted[i - 1] && origins[i] > origins[i - 1]));
    }

    SlUnsortColumns back = {shape, job.sorted, job.origins, OUTPUT(trial, stored)};
    RUN(trial, unsort_columns, &back);
    double *expected = ZEROS(trial, double, stored);
    for (int64_t i = 0; i < stored; i++)
        expected[i] =
            i % shape.stride < sl_column_count(shape) && isfinite(source[i]) ? source[i] : NAN;
    assert_close(trial, FETCH(trial, back.result, stored), expected, stored, 0);
}

static float *ranked_noise(Trial *trial, int64_t count)
{
    float *values = rough_noise(trial, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = isfinite(values[i]) ? values[i] : INFINITY;
    return values;
}

static void test_medians(Trial *trial)
{
    int window = trial->round < 2 ? SL_STRIPES_MAX_WINDOW : pick_length(trial, 70);
    SlSinogramShape shape = pick_shape(trial, trial->round < 2 ? 3 : 50, 150);
    int64_t count = sorted_count(shape);
    const float *sorted = ranked_noise(trial, count);
    SlMedianOfColumns job = {shape, window, UPLOAD(trial, sorted, count), OUTPUT(trial, count)};
    RUN(trial, median_of_columns, &job);
    double *expected = ZEROS(trial, double, count), *values = ZEROS(trial, double, window);
    for (int i = 0; i < count; i++) {
        int bin = i / shape.angles % shape.bins;
        for (int k = 0; k < window; k++)
            values[k] =
                sorted[i + (reflect(bin + k - window / 2, shape.bins) - bin) * shape.angles];
        expected[i] = median(values, window);
    }
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 0);
}

static void test_levels(Trial *trial)
{
    SlSinogramShape shape = pick_shape(trial, 700, 30);
    int64_t count = sorted_count(shape);
    int columns = sl_column_count(shape), trimmed = pick(trial, 0, shape.angles / 2);
    const float *sorted = ranked_noise(trial, count), *substitutes = noise(trial, count, 0, 1);
    float *gains = noise(trial, columns, 0.5, 2);
    for (int i = 1; i < columns; i += 3)
        gains[i] = 0;
    SlLevelColumns job = {shape, UPLOAD(trial, sorted, count), UPLOAD(trial, substitutes, count),
                          UPLOAD(trial, gains, columns)};
    double *sums = ZEROS(trial, double, columns), *expected = ZEROS(trial, double, count);
    RUN(trial, trimmed_sums, (&(SlTrimmedSums){shape, trimmed, job.sorted, sums}));
    record(trial, sums, columns * sizeof *sums);
    RUN(trial, level_columns, &job);
    for (int i = 0; i < count; i++) {
        int column = i / shape.angles, rank = i % shape.angles;
        expected[i] = column % 3 == 1 ? substitutes[i] : gains[column] * sorted[i];
        if (rank >= trimmed && rank < shape.angles - trimmed && isfinite(sorted[i]))
            sums[column] -= sorted[i];
    }
    assert_close(trial, FETCH(trial, job.sorted, count), expected, count, 0);
    for (int i = 0; i < columns; i++)
        assert_below(trial, "the sum's error", fabs(sums[i]), 1e-10);
}

static const float *run_paganin(Trial *trial, SlPaganin job, const float *source)
{
    int64_t count = job.planes * job.rows * job.width;
    job.source = UPLOAD(trial, source, job.planes * job.height * job.width);
    job.result = OUTPUT(trial, count);
    job.least_reach = SL_PAGANIN_RIPPLE;
    RUN(trial, paganin, &job);
    return FETCH(trial, job.result, count);
}

/* The filter inverts 1 - length^2 times the Laplacian, which is known for a Gaussian. */
static void test_paganin_inverts(Trial *trial)
{
    const double sigma = 3;
    SlPaganin job = {.planes = trial->round == 1 ? 70 : pick(trial, 1, 3)};
    job.width = pick(trial, 50, 120);
    job.rows = job.height = pick(trial, 50, 120);
    job.length_x = pick_real(trial, 0, 6);
    job.length_y = trial->round % 2 ? job.length_x : pick_real(trial, 0, 6);
    int64_t count = job.planes * job.width * job.height;
    float *source = ZEROS(trial, float, count);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        int row = i / job.width % job.height, plane = i / job.width / job.height;
        double x = (i % job.width - 22 - plane % 7) / sigma, y = (job.height - 23.5 - row) / sigma;
        double dip = 0.5 * exp(-(x * x + y * y) / 2);
        expected[i] = 1 - dip;
        source[i] = (float)(1 - dip * (1 - pow(job.length_x / sigma, 2) * (x * x - 1) -
                                       pow(job.length_y / sigma, 2) * (y * y - 1)));
    }
    assert_close(trial, run_paganin(trial, job, source), expected, count, 1e-5);
}

/* On noise, a few rows from just the rows within reach equal those rows of the whole. Repeating
 * the top row beforehand changes nothing either. */
static void test_paganin_rows(Trial *trial)
{
    SlPaganin whole = {.planes = trial->round % 2 ? 1 : 17, .length_x = pick_real(trial, 0, 4)};
    whole.length_y = pick_real(trial, 0, 9);
    whole.width = pick_length(trial, 100);
    whole.rows = whole.height = whole.planes > 1 ? pick(trial, 17, 200) : pick_length(trial, 300);
    int reach = sl_paganin_reach(whole.length_y, SL_PAGANIN_RIPPLE);
    int first = pick(trial, 0, whole.height - 1), width = whole.width;
    SlPaganin part = whole;
    part.first_row = reach;
    part.rows = pick_length(trial, sl_min(whole.height - first, whole.planes > 1 ? 16 : 300));
    part.height = reach + sl_min(part.rows + reach, whole.height - first);
    const float *source = noise(trial, whole.planes * whole.height * width, 0, 1);
    float *near = ZEROS(trial, float, part.planes *part.height *width);
    for (int64_t row = 0; row < part.planes * part.height; row++) {
        int y = sl_max(first - reach + (int)(row % part.height), 0);
        memcpy(near + row * width, source + (row / part.height * whole.height + y) * width,
               width * sizeof *near);
    }

    const float *all = run_paganin(trial, whole, source);
    int64_t area = (int64_t)part.rows * width;
    double *expected = ZEROS(trial, double, part.planes *area);
    for (int64_t i = 0; i < part.planes * area; i++)
        expected[i] = all[(i / area * whole.height + first) * width + i % area];
    assert_close(trial, run_paganin(trial, part, near), expected, part.planes * area, 2e-6);
}

void add_cleaning_tests(void)
{
    add_trials("/cleaning/outliers", 42, test_outliers);
    add_trials("/cleaning/fill-gaps", 24, test_fill_gaps);
    add_trials("/cleaning/roughness", 18, test_roughness);
    add_trials("/cleaning/sort", 42, test_sort);
    add_trials("/cleaning/medians", 36, test_medians);
    add_trials("/cleaning/levels", 12, test_levels);
    add_trials("/cleaning/paganin-inverts", 10, test_paganin_inverts);
    add_trials("/cleaning/paganin-rows", 24, test_paganin_rows);
}
