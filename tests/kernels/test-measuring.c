#include "kernels/detect/kernels.h"
#include "kernels/filter/kernels.h"
#include "kernels/geometry/kernels.h"
#include "kernels/measure/kernels.h"
#include "kernels/point/kernels.h"
#include "tests/kernels/volumes.h"

#define MAX_VOXELS 12000

static double label_of(const Volume *volume, int index)
{
    return index >= 0 && volume->is_inside[index] ? volume->values[index] : 0;
}

/* One of the 13 directions, as the step back. */
static Place direction(int index)
{
    return (Place){index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1};
}

static void add_voxel(const Volume *volume, const SlMeasureShapes *job, const uint32_t *before,
                      int index, SlShapeSums *shape)
{
    Place at = place_of(volume->extent, index);
    uint64_t x = at.x, y = at.y, z = at.z + job->first_slice;
    const uint64_t products[] = {x * x, y * y, z * z, x * y, x * z, y * z};
    const uint64_t bounds[] = {~(uint32_t)x, ~(uint32_t)y, x, y};
    for (int i = 0; i < SL_SUM_ENTRIES; i++)
        shape->sums[i] += products[i];
    for (int i = 0; i < SL_SHAPE_BOUNDS; i++)
        shape->bounds[i] = MAX(shape->bounds[i], bounds[i]);
    for (int i = job->is_flat ? 9 : 0; i < 13; i++) {
        Place step = direction(i);
        int aside = index_near(volume->extent, index, (Place){step.x, step.y, 0});
        double neighbor = at.z + step.z < 0 && aside >= 0
                              ? before[aside]
                              : label_of(volume, index_near(volume->extent, index, step));
        shape->sums[SL_SUM_ENTRIES + abs(step.x) + 2 * abs(step.y) + 4 * abs(step.z) - 1] +=
            neighbor != volume->values[index];
    }
}

static void test_shapes(Trial *trial)
{
    SlExtent extent = pick_extent(trial, MAX_VOXELS);
    int labels = pick(trial, 0, 2) ? pick(trial, 2, 30) : 1, pixels = sl_extent_pixels(extent);
    Volume volume = upload_volume(trial, extent, pick_classes(trial, extent, labels), true);
    uint32_t *before = ZEROS(trial, uint32_t, pixels), *last = ZEROS(trial, uint32_t, pixels);
    for (int i = 0; i < pixels; i++) {
        before[i] = (uint32_t)pick(trial, 0, labels);
        last[i] = (uint32_t)label_of(&volume, volume.count - pixels + i);
    }
    SlMeasureShapes job = {.objects = {volume.on_device, .slots = labels,
                                       .sums = new_output(trial, labels, sizeof(SlObjectSums))},
                           new_output(trial, labels, sizeof(SlShapeSums)),
                           pick(trial, 0, 5000),
                           pick(trial, 0, 3) == 0,
                           UPLOAD(trial, before, pixels),
                           new_output(trial, pixels, sizeof *last)};
    RUN(trial, measure_shapes, &job);
    SlShapeSums *expected = ZEROS(trial, SlShapeSums, labels);
    for (int i = 0; i < volume.count; i++)
        if (label_of(&volume, i) > 0)
            add_voxel(&volume, &job, before, i, &expected[(int)volume.values[i] - 1]);
    const SlShapeSums *actual = FETCH(trial, job.shapes, labels);
    g_assert_cmpmem(actual, labels * sizeof *actual, expected, labels * sizeof *actual);
    assert_same_labels(trial, FETCH(trial, job.last, pixels), last, pixels);
}

static void test_corners(Trial *trial)
{
    SlExtent extent = pick_extent(trial, MAX_VOXELS);
    Volume volume = upload_volume(trial, extent, pick_classes(trial, extent, 3), true);
    uint32_t *expected = ZEROS(trial, uint32_t, volume.count),
             *actual = ZEROS(trial, uint32_t, volume.count);
    int64_t count = 0, wanted = 0;
    for (int i = 0; i < volume.count; i++) {
        expected[i] = (uint32_t)label_of(&volume, i);
        for (int k = 0; k < 13; k++) {
            Place step = direction(k), back = {-step.x, -step.y, -step.z};
            if (label_of(&volume, index_near(extent, i, step)) == expected[i] &&
                label_of(&volume, index_near(extent, i, back)) == expected[i])
                expected[i] = 0;
        }
        wanted += expected[i] != 0;
    }
    int64_t capacity = trial->round % 3 ? wanted + 1 : wanted / 2 + 1;
    SlListCorners job = {.objects = {.voxels = volume.on_device},
                         7,
                         new_output(trial, capacity, sizeof(SlCorner)),
                         capacity,
                         &count};
    RUN(trial, list_corners, &job);
    g_assert_cmpint(count, ==, wanted);
    if (count > capacity)
        return;
    SlCorner *corners = ZEROS(trial, SlCorner, capacity); /* whose order depends on the threads */
    assert_ok(trial,
              sl_device_copy(trial->device, corners, job.corners, capacity * sizeof *corners));
    for (int64_t i = 0; i < count; i++)
        actual[((corners[i].z - 7) * extent.height + corners[i].y) * extent.width + corners[i].x] =
            corners[i].label;
    assert_same_labels(trial, actual, expected, volume.count);
}

static void test_label_map(Trial *trial)
{
    enum {
        LABELS = 50
    };
    int count = pick_length(trial, MAX_VOXELS), pair_count = 0, dense = pick(trial, 0, LABELS);
    uint32_t words[LABELS + 1] = {0};
    SlLabelPair pairs[LABELS] = {0};
    for (int label = 1; label <= LABELS; label++)
        if (label <= dense || pick(trial, 0, 1))
            pairs[pair_count++] = (SlLabelPair){label, words[label] = g_rand_int(trial->random)};
    uint32_t *labels = ZEROS(trial, uint32_t, count), *expected = ZEROS(trial, uint32_t, count);
    for (int i = 0; i < count; i++)
        expected[i] = words[labels[i] = pick(trial, 0, LABELS)];
    SlMapLabels job = {UPLOAD(trial, labels, count), new_output(trial, count, sizeof *labels),
                       count, UPLOAD(trial, pairs, LABELS), pair_count};
    RUN(trial, map_labels, &job);
    assert_same_labels(trial, FETCH(trial, job.result, count), expected, count);
}

static SlPlace place_at(SlExtent extent, int index)
{
    Place at = place_of(extent, index);
    return (SlPlace){at.x, at.y, at.z};
}

/* The search must find what a look at every ball does, whatever the distances. */
static void test_thickness(Trial *trial)
{
    SlExtent extent = {pick(trial, 1, 40), pick(trial, 1, 12), pick(trial, 1, 5)};
    int count = (int)sl_extent_voxels(extent);
    float *distances = noise(trial, count, -0.3, 1);
    for (int i = 0; i < count; i++)
        distances[i] = distances[i] > 0 ? 1 + floorf(powf(distances[i], 40) * 32) / 4 : 0;
    SlLocalThickness own = {extent,
                            distances,
                            {1, (float)pick(trial, 2, 5) / 4, (float)pick(trial, 1, 5) / 2},
                            trial->round % 3 == 0,
                            NULL};
    SlBallPyramid pyramid;
    sl_lay_out_pyramid(&own, &pyramid);
    double *expected = ZEROS(trial, double, count);
    for (int center = 0; center < count; center++) {
        SlPlace ball = place_at(extent, center);
        double diameter = sl_inscribed_diameter(&pyramid, ball);
        for (int i = 0; i < count; i++) {
            Place at = place_of(extent, i);
            double x = fmax(abs(at.x - ball.x) - 0.5, 0),
                   y = fmax(abs(at.y - ball.y) - 0.5, 0) * own.spacing[1],
                   z = fmax(abs(at.z - ball.z) - 0.5, 0) * own.spacing[2];
            if (distances[i] > 0 && 4 * (x * x + y * y + z * z) < diameter * diameter &&
                (!own.is_flat || z == 0))
                expected[i] = fmax(expected[i], diameter);
        }
    }
    own.distances = UPLOAD(trial, distances, count);
    own.result = OUTPUT(trial, count);
    RUN(trial, local_thickness, &own);
    assert_close(trial, FETCH(trial, own.result, count), expected, count, 0);
}

static void test_line_ends(Trial *trial)
{
    int width = pick_length(trial, 700), height = pick(trial, 1, 30);
    float *edges = noise(trial, (int64_t)width * height, -4, 1);
    for (int i = 0; i < width * height; i++)
        edges[i] = edges[i] > 0;
    double offset = pick_real(trial, -3, 20), slope = pick_real(trial, -0.05, 0.05);
    SlLineWalk walk = {llround(ldexp(offset, SL_WALK_BITS)), llround(ldexp(slope, SL_WALK_BITS)),
                       trial->round % 2};
    SlStretch actual, best = {0};
    RUN(trial, find_line_ends,
        (&(SlFindLineEnds){UPLOAD(trial, edges, (int64_t)width * height), width, height, &walk, 1,
                           &actual}));
    int length = walk.is_steep ? height : width, *sums = ZEROS(trial, int, length + 1);
    for (int i = 0; i < length; i++) {
        int middle = (int)floor(offset + i * slope), found = 0;
        for (int at = MAX(middle - 1, 0); at <= MIN(middle + 1, width + height - length - 1); at++)
            found |= edges[walk.is_steep ? i * width + at : at * width + i] > 0;
        sums[i + 1] = sums[i] + 2 * found - 1;
    }
    for (int start = 0; start < length; start++)
        for (int end = start; end <= length; end++)
            if (sums[end] - sums[start] > best.sum)
                best = (SlStretch){sums[end] - sums[start], start, end};
    g_assert_cmpmem(&actual, sizeof actual, &best, sizeof best);
}

/* A plane is its own background, up to the edges. */
static void test_background(Trial *trial)
{
    int columns = pick(trial, 2, 40), rows = pick(trial, 2, 20), side = pick(trial, 1, 5);
    SlExtent extent = {columns * side, rows * side, pick(trial, 1, 3)};
    int count = (int)sl_extent_voxels(extent), pixels = sl_extent_pixels(extent);
    float *ramp = ZEROS(trial, float, count);
    for (int i = 0; i < count; i++) {
        Place at = place_of(extent, i);
        ramp[i] = (float)(2 * at.x - 3 * at.y + 8 * at.z);
    }
    const float *source = UPLOAD(trial, ramp, count);
    SlBlockMeans means = {
        {extent, source, .stride = pixels}, columns, rows, OUTPUT(trial, (int64_t)columns * rows)};
    RUN(trial, block_means, &means);
    SlBlockPair *pairs = ZEROS(trial, SlBlockPair, extent.width + extent.height);
    for (int i = 0; i < extent.width + extent.height; i++)
        pairs[i] = i < extent.width ? sl_blocks_about(i, columns, extent.width)
                                    : sl_blocks_about(i - extent.width, rows, extent.height);
    pairs = UPLOAD(trial, pairs, extent.width + extent.height);
    const float *zeros = ZEROS(trial, float, (int64_t)columns *rows);
    SlSubtractBackground job = {source,       OUTPUT(trial, pixels),
                                extent.width, extent.height,
                                pairs,        pairs + extent.width,
                                means.result, UPLOAD(trial, zeros, (int64_t)columns * rows),
                                columns,      trial->round % 2 ? 0.25F : 0};
    RUN(trial, subtract_background, &job);
    const float *actual = FETCH(trial, job.result, pixels);
    for (int i = 0; i < pixels; i++)
        assert_below(trial, "the error",
                     fabs(actual[i] - (ramp[i] - (1 - job.share) *
                                                     (ramp[i] + 4.0 * (double)(extent.depth - 1)))),
                     1e-3);
}

static void test_local_contrast(Trial *trial)
{
    int count = pick_length(trial, MAX_VOXELS);
    float *values = noise(trial, count, 1, 2), *weights = noise(trial, count, 0.5, 1),
          *sums = ZEROS(trial, float, count);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        expected[i] = i % 3 - 1;
        sums[i] = (values[i] - (float)expected[i]) * weights[i];
    }
    SlLocalContrast job = {UPLOAD(trial, values, count), UPLOAD(trial, sums, count),
                           UPLOAD(trial, weights, count), OUTPUT(trial, count), count};
    RUN(trial, local_contrast, &job);
    const float *actual = FETCH(trial, job.result, count);
    assert_close(trial, actual, expected, count, 1e-5);
    g_assert_true(count < 2 || actual[1] == 0);
}

static void test_unmix(Trial *trial)
{
    int pixels = pick_length(trial, MAX_VOXELS);
    float *colors = noise(trial, 3L * pixels, -5, 255);
    colors[pick(trial, 0, 3 * pixels - 1)] = NAN;
    SlUnmix job = {UPLOAD(trial, colors, 3L * pixels), .pixels = pixels,
                   .stains = pick(trial, 2, 3), .white = 250};
    memcpy(job.matrix, noise(trial, 9, -1, 1), sizeof job.matrix);
    int count = job.stains * pixels;
    job.result = OUTPUT(trial, count);
    RUN(trial, unmix, &job);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < 3; c++)
            expected[i] -=
                job.matrix[i / pixels][c] * log(MAX(1e-6, colors[c * pixels + i % pixels] / 250.0));
        expected[i] = MAX(0, expected[i]);
    }
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 1e-5);
}

static void test_leaning_rings(Trial *trial)
{
    enum {
        RINGS = 400
    };
    int width = pick(trial, 1, 90), height = pick(trial, 1, 90);
    const float *values = noise(trial, (int64_t)width * height, 0, 1);
    SlRingTotal *actual = ZEROS(trial, SlRingTotal, RINGS);
    SlRingTotal *expected = ZEROS(trial, SlRingTotal, RINGS);
    SlRingSums job = {UPLOAD(trial, values, (int64_t)width * height),
                      NULL,
                      width,
                      height,
                      pick_real(trial, -20, 90),
                      pick_real(trial, -20, 90),
                      0,
                      RINGS,
                      actual,
                      pick_real(trial, 0.5, 2),
                      pick_real(trial, -1e-3, 1e-3),
                      pick_real(trial, -1e-3, 1e-3)};
    RUN(trial, ring_sums, &job);
    for (int i = 0, y = 0; i < width * height; y = ++i / width) {
        double u = i % width - job.center_x, v = y - job.center_y;
        long ring = lround(hypot(u, v * job.aspect) / (1 + job.lean_x * u + job.lean_y * v));
        expected[ring].sum += values[i];
        expected[ring].squares += pow(values[i], 2);
        expected[ring].count++;
    }
    for (int i = 0; i < RINGS; i++) {
        assert_below(trial, "the sum's error", fabs(actual[i].sum - expected[i].sum), 1e-9);
        assert_below(trial, "the squares' error", fabs(actual[i].squares - expected[i].squares),
                     1e-9);
        g_assert_cmpfloat(actual[i].count, ==, expected[i].count);
    }
}

void add_measuring_tests(void)
{
    add_trials("/measuring/shapes", 24, test_shapes);
    add_trials("/measuring/corners", 12, test_corners);
    add_trials("/measuring/label-map", 8, test_label_map);
    add_trials("/measuring/thickness", 18, test_thickness);
    add_trials("/measuring/line-ends", 16, test_line_ends);
    add_trials("/measuring/background", 8, test_background);
    add_trials("/measuring/local-contrast", 4, test_local_contrast);
    add_trials("/measuring/unmix", 4, test_unmix);
    add_trials("/measuring/leaning-rings", 12, test_leaning_rings);
}
