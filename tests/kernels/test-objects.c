#include "kernels/measure/kernels.h"
#include "kernels/segment/kernels.h"
#include "tests/kernels/volumes.h"

#define MAX_VOXELS 60000
/* Neighbouring labels from here on are equal as floats. */
#define HUGE_LABEL 4e9

static void assert_near(const Trial *trial, const char *what, double actual, double expected,
                        double tolerance)
{
    assert_below(trial, what, actual == expected ? 0 : fabs(actual - expected), tolerance);
}

static void check_summary(Trial *trial, const Volume *volume, int z, int64_t counted_class,
                          const SlSummary *actual)
{
    int pixels = sl_extent_pixels(volume->extent);
    const double *values = volume->values + (int64_t)z * pixels;
    const bool *is_inside = volume->is_inside + (int64_t)z * pixels;
    SlSummary expected = sl_summary_empty();
    for (int i = 0; i < pixels; i++) {
        expected.not_finite += is_inside[i] && !isfinite(values[i]);
        if (!is_inside[i] || !isfinite(values[i]))
            continue;
        expected.count++;
        expected.of_class +=
            counted_class < 0 ? values[i] != 0 : values[i] == (double)counted_class;
        expected.fractional += values[i] != round(values[i]);
        expected.sum += values[i];
        expected.min = fmin(expected.min, values[i]);
        expected.max = fmax(expected.max, values[i]);
    }
    for (int i = 0; i < pixels; i++)
        if (is_inside[i] && isfinite(values[i]))
            expected.squares += pow(values[i] - expected.sum / (double)expected.count, 2);
    g_assert_cmpint(actual->count, ==, expected.count);
    g_assert_cmpint(actual->of_class, ==, expected.of_class);
    g_assert_cmpint(actual->fractional, ==, expected.fractional);
    g_assert_cmpint(actual->not_finite, ==, expected.not_finite);
    assert_near(trial, "the error of min", actual->min, expected.min, 0);
    assert_near(trial, "the error of max", actual->max, expected.max, 0);
    assert_near(trial, "the error of the sum", actual->sum, expected.sum, 1e-12 * expected.sum);
    assert_near(trial, "the error of the squares", actual->squares, expected.squares,
                1e-9 * expected.squares);
}

static void test_summary(Trial *trial)
{
    SlExtent extent = pick_extent(trial, MAX_VOXELS);
    bool holds_labels = trial->round % 3 == 0;
    double *values =
        holds_labels ? pick_classes(trial, extent, 3) : pick_values(trial, extent, 1e5, 1e5 + 4);
    if (!holds_labels)
        values[pick(trial, 0, (int)sl_extent_voxels(extent) - 1)] =
            trial->round % 2 ? NAN : INFINITY;
    Volume volume = upload_volume(trial, extent, values, holds_labels);
    SlSummarize job = {volume.on_device, pick(trial, -1, 2), ZEROS(trial, SlSummary, extent.depth)};
    RUN(trial, summarize_slices, &job);
    record(trial, job.summaries, extent.depth * sizeof(SlSummary));
    for (int z = 0; z < extent.depth; z++)
        check_summary(trial, &volume, z, job.counted_class, &job.summaries[z]);
}

static void test_histogram(Trial *trial)
{
    SlExtent extent = pick_extent(trial, MAX_VOXELS);
    double low = trial->round % 3 ? -5 : 1e6; /* there, several edges are equal */
    double *values = pick_values(trial, extent, low - 1, low + 9);
    float edges[SL_HISTOGRAM_BINS + 1];
    for (int i = 0; i <= SL_HISTOGRAM_BINS; i++) {
        edges[i] = (float)(low + 7.3 * i / SL_HISTOGRAM_BINS);
        values[pick(trial, 0, (int)sl_extent_voxels(extent) - 1)] = i == 9 ? NAN : edges[i];
    }
    Volume volume = upload_volume(trial, extent, values, false);
    int64_t actual[SL_HISTOGRAM_BINS], expected[SL_HISTOGRAM_BINS];
    for (int bin = 0; bin < SL_HISTOGRAM_BINS; bin++) {
        actual[bin] = expected[bin] = UINT32_MAX;
        for (int i = 0; i < volume.count; i++)
            expected[bin] += volume.is_inside[i] && values[i] >= edges[bin] &&
                             (values[i] < edges[bin + 1] ||
                              (bin == SL_HISTOGRAM_BINS - 1 && values[i] == edges[bin + 1]));
    }
    RUN(trial, count_bins, (&(SlCountBins){volume.on_device, edges, actual}));
    g_assert_cmpmem(actual, sizeof actual, expected, sizeof expected);
}

static void test_threshold(Trial *trial)
{
    SlExtent extent = pick_extent(trial, MAX_VOXELS);
    double *values = pick_classes(trial, extent, 3);
    values[0] = NAN;
    Volume volume = upload_volume(trial, extent, values, false);
    SlApplyThreshold job = {volume.on_device, 2, pick(trial, 0, 1), OUTPUT(trial, volume.count)};
    double *expected = ZEROS(trial, double, volume.count);
    for (int i = 1; i < volume.count; i++)
        expected[i] = volume.is_inside[i] && (values[i] > 2) != job.is_inverted;
    RUN(trial, apply_threshold, &job);
    assert_close(trial, FETCH(trial, job.result, volume.count), expected, volume.count, 0);
}

/* Equal for the voxels that may join, and 0 for the background. */
static double kind_at(const SlLabelObjects *job, const Volume *volume, int i)
{
    if (!volume->is_inside[i])
        return 0;
    if (job->object_class >= 0)
        return volume->values[i] == (double)job->object_class;
    return job->voxels.holds_labels ? volume->values[i] : volume->values[i] != 0;
}

/* Lists the object of voxel members[0]. Returns its size, negated if it lies on the border. */
static int flood_object(const SlLabelObjects *job, const Volume *volume, int *members,
                        bool *is_seen)
{
    int size = 1;
    bool is_on_border = false;
    is_seen[members[0]] = true;
    for (int next = 0; next < size; next++) {
        for (int k = 0; k < 27; k++) {
            Place step = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
            int axes = abs(step.x) + abs(step.y) + abs(step.z);
            if (axes > job->connectivity || (job->is_flat && step.z != 0))
                continue;
            int other = index_near(volume->extent, members[next], step);
            is_on_border |= axes == 1 && (other < 0 || !volume->is_inside[other]);
            if (other < 0 || is_seen[other] ||
                kind_at(job, volume, other) != kind_at(job, volume, members[0]))
                continue;
            is_seen[other] = true;
            members[size++] = other;
        }
    }
    return is_on_border ? -size : size;
}

static void test_label(Trial *trial)
{
    SlExtent extent = pick_extent(trial, MAX_VOXELS);
    bool holds_labels = trial->round % 3 == 0;
    double *values = pick_classes(trial, extent, 2);
    int64_t object_class = pick(trial, 0, 3) == 0 ? pick(trial, 0, 1) : SL_ANY_CLASS;
    for (int i = 0; holds_labels && object_class < 0 && i < sl_extent_voxels(extent); i++)
        values[i] += values[i] > 0 ? HUGE_LABEL : 0;
    Volume volume = upload_volume(trial, extent, values, holds_labels);
    int64_t count = -1;
    SlLabelObjects job = {volume.on_device, object_class, pick(trial, 1, 3), .count = &count};
    job.is_flat = extent.depth == 1 || pick(trial, 0, 3) == 0;
    job.min_size = pick(trial, 0, 1) ? 0 : pick(trial, 2, 40);
    job.drops_border = pick(trial, 0, 2) == 0;
    job.result = new_output(trial, volume.count, sizeof(uint32_t));
    RUN(trial, label_objects, &job);

    uint32_t *expected = ZEROS(trial, uint32_t, volume.count), objects = 0;
    int *members = ZEROS(trial, int, volume.count);
    bool *is_seen = ZEROS(trial, bool, volume.count);
    for (int i = 0; i < volume.count; i++) {
        if (is_seen[i] || kind_at(&job, &volume, i) == 0)
            continue;
        members[0] = i;
        int size = flood_object(&job, &volume, members, is_seen);
        if (abs(size) < job.min_size || (size < 0 && job.drops_border))
            continue;
        objects++;
        for (int k = 0; k < abs(size); k++)
            expected[members[k]] = objects;
    }
    assert_same_labels(trial, FETCH(trial, job.result, volume.count), expected, volume.count);
    g_assert_cmpint(count, ==, objects);
}

static void test_fill_holes(Trial *trial)
{
    SlExtent extent = pick_extent(trial, MAX_VOXELS);
    Volume volume = upload_volume(trial, extent, pick_classes(trial, extent, 2), pick(trial, 0, 1));
    uint32_t *holes = ZEROS(trial, uint32_t, volume.count);
    double *expected = ZEROS(trial, double, volume.count);
    for (int i = 0; i < volume.count; i++) {
        holes[i] = (uint32_t)pick(trial, 0, 2);
        expected[i] = volume.values[i] != 0 || (holes[i] != 0 && volume.is_inside[i]);
    }
    SlFillHoles job = {volume.on_device, UPLOAD(trial, holes, volume.count),
                       OUTPUT(trial, volume.count)};
    RUN(trial, fill_holes, &job);
    assert_close(trial, FETCH(trial, job.result, volume.count), expected, volume.count, 0);
}

static void check_object(Trial *trial, const Volume *volume, const float *intensity, int label,
                         const SlObjectSums *sums)
{
    uint64_t count = 0, x = 0, y = 0, z = 0, not_finite = 0, first_z = UINT64_MAX, last_z = 0;
    double total = 0, squares = 0, low = INFINITY, high = -INFINITY;
    for (int i = 0; i < volume->count; i++) {
        if (volume->values[i] != label || !volume->is_inside[i])
            continue;
        Place at = place_of(volume->extent, i);
        count++;
        x += at.x;
        y += at.y;
        z += last_z = at.z;
        first_z = MIN(first_z, last_z);
        not_finite += isnan(intensity[i]) != 0;
        total += isnan(intensity[i]) ? 0 : intensity[i];
        squares += isnan(intensity[i]) ? 0 : pow(intensity[i] - sl_object_middle(sums), 2);
        low = fmin(low, intensity[i]);
        high = fmax(high, intensity[i]);
    }
    const uint64_t expected[] = {count, x, y, z, not_finite, first_z, last_z};
    const uint64_t actual[] = {sums->count, sums->x,          sums->y,
                               sums->z,     sums->not_finite, ~sums->first_z_complement,
                               sums->last_z};
    g_assert_cmpmem(actual, sizeof actual, expected, sizeof expected);
    if (count == not_finite)
        return;
    assert_near(trial, "the error of min", sl_object_min(sums), low, 0);
    assert_near(trial, "the error of max", sl_object_max(sums), high, 0);
    assert_near(trial, "the error of the squares", (double)sums->squares / sl_squares_scale(sums),
                squares, 1e-11 * squares);
    assert_near(trial, "the error of the total",
                (double)(int64_t)sums->total / sl_total_scale(sums), total,
                1e-12 * (double)count * fmax(-low, high));
}

/* Each object has a brightness of its own, so a scale for all would lose the faint ones. */
static void test_measure(Trial *trial)
{
    SlExtent extent = pick_extent(trial, MAX_VOXELS);
    int labels = pick(trial, 1, 30);
    Volume volume =
        upload_volume(trial, extent, pick_classes(trial, extent, labels), pick(trial, 0, 1));
    float *intensity = noise(trial, volume.count, -1, trial->round % 3 ? 2 : -0.5);
    for (int i = 0; i < volume.count; i++)
        intensity[i] *= (float)pow(100, volume.values[i] - 15);
    intensity[pick(trial, 0, volume.count - 1)] = NAN;
    bool is_hashed = trial->round % 2;
    int slots = is_hashed ? (1 << pick(trial, 3, 5)) + 1 : labels;
    SlMeasureObjects job = {volume.on_device,
                            UPLOAD(trial, intensity, volume.count),
                            sl_extent_pixels(extent),
                            slots,
                            is_hashed,
                            new_output(trial, slots, sizeof(SlObjectSums)),
                            0};
    RUN(trial, measure_objects, &job);
    /* Which slot a label takes depends on the threads, so only its sums must repeat. */
    SlObjectSums *sums = host_array(trial, slots, sizeof *sums);
    assert_ok(trial, sl_device_copy(trial->device, sums, job.sums, slots * sizeof *sums));
    if (is_hashed && sums[slots - 1].count > 0) { /* it overflows only when it is full */
        for (int slot = 0; slot < slots - 1; slot++)
            g_assert_cmpuint(sums[slot].label, >, 0);
        return;
    }
    for (int label = 1; label <= labels; label++) {
        SlObjectSums own = is_hashed ? (SlObjectSums){0} : sums[label - 1];
        for (int slot = 0; is_hashed && slot < slots; slot++)
            own = sums[slot].label == (uint32_t)label ? sums[slot] : own;
        check_object(trial, &volume, intensity, label, &own);
        record(trial, &own, offsetof(SlObjectSums, label));
    }
}

void add_objects_tests(void)
{
    add_trials("/objects/summary", 18, test_summary);
    add_trials("/objects/histogram", 12, test_histogram);
    add_trials("/objects/threshold", 12, test_threshold);
    add_trials("/objects/label", 120, test_label);
    add_trials("/objects/fill-holes", 8, test_fill_holes);
    add_trials("/objects/measure", 36, test_measure);
}
