#include "kernels/point/kernels.h"
#include "kernels/render/kernels.h"
#include "tests/kernels/trial.h"

static void test_labels_to_float(Trial *trial)
{
    int count = pick_length(trial, 50000);
    uint32_t *labels = ZEROS(trial, uint32_t, count);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        labels[i] = g_rand_int(trial->random) >> (i % 32);
        expected[i] = (float)labels[i];
    }
    SlLabelsToFloat job = {UPLOAD(trial, labels, count), OUTPUT(trial, count), count};
    RUN(trial, labels_to_float, &job);
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 0);
}

static void test_float_to_labels(Trial *trial)
{
    int count = pick_length(trial, 50000), wrong = 0;
    float *values = ZEROS(trial, float, count);
    for (int i = 0; i < count; i++)
        values[i] = i % 7 == 3 ? NAN : (float)pick(trial, 0, 1 << 24);
    SlFloatToLabels job = {UPLOAD(trial, values, count), new_output(trial, count, 4), count};
    RUN(trial, float_to_labels, &job);
    const uint32_t *labels = FETCH(trial, job.result, count);
    for (int i = 0; i < count; i++)
        wrong += labels[i] != (isnan(values[i]) ? 0 : (uint32_t)values[i]);
    assert_below(trial, "wrong labels", wrong, 0.5);
}

static float *pick_from(Trial *trial, int64_t count, const float *values, int choices)
{
    float *picked = ZEROS(trial, float, count);
    for (int64_t i = 0; i < count; i++)
        picked[i] = values[pick(trial, 0, choices - 1)];
    return picked;
}

static void test_restrict_valid(Trial *trial)
{
    SlRestrictValid job = {.test = (SlValidTest)(trial->round % 4),
                           .channels = pick(trial, 1, 2),
                           .width = pick_length(trial, 300),
                           .rows = pick_length(trial, 90),
                           .first_row = pick(trial, 0, 5),
                           .slices = pick(trial, 1, 3)};
    job.height = job.first_row + job.rows + pick(trial, 0, 5);
    job.radius = pick(trial, 0, job.width / 2);
    int64_t pixels = (int64_t)job.width * job.rows, count = job.slices * pixels;
    job.before_stride = pick(trial, 0, 1) * pixels;
    job.tested_stride = job.channels * pixels;
    const float *before = pick_from(trial, count, (const float[]){0, 1, 1}, 3);
    const float *tested =
        pick_from(trial, job.channels * count, (const float[]){0, 1, 0.5F, NAN, -INFINITY}, 5);
    job.before = trial->round % 8 < 4 ? UPLOAD(trial, before, count) : NULL;
    job.tested = UPLOAD(trial, tested, job.channels * count);
    job.result = OUTPUT(trial, count);
    RUN(trial, restrict_valid, &job);
    double *expected = ZEROS(trial, double, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t slice = i / pixels, pixel = i % pixels, row = job.first_row + pixel / job.width;
        const float *value = tested + slice * job.tested_stride + pixel;
        double x = (double)(pixel % job.width) - (job.width - 1) / 2.0,
               y = (double)row - (job.height - 1) / 2.0;
        const bool passes[] = {*value != 0 && !isnan(*value), *value == 1,
                               isfinite(*value) && isfinite(value[(job.channels - 1) * pixels]),
                               job.radius == 0 || x * x + y * y <= job.radius * job.radius};
        expected[i] =
            passes[job.test] && (!job.before || before[slice * job.before_stride + pixel] != 0);
    }
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 0);
}

static void test_blank_invalid(Trial *trial)
{
    SlBlankInvalid job = {.slices = pick(trial, 1, 3),
                          .channels = pick(trial, 1, 3),
                          .pixels = pick_length(trial, 40000),
                          .filling = trial->round % 2 ? NAN : 0};
    int64_t per_slice = (int64_t)job.channels * job.pixels, count = job.slices * per_slice;
    job.valid_stride = (int64_t)pick(trial, 0, 1) * job.pixels;
    const float *source = noise(trial, count, 1, 2);
    const float *valid = pick_from(trial, job.slices * job.pixels, (const float[]){0, 1}, 2);
    job.source = UPLOAD(trial, source, count);
    job.valid = UPLOAD(trial, valid, job.slices * job.pixels);
    job.result = OUTPUT(trial, count);
    RUN(trial, blank_invalid, &job);
    double *expected = ZEROS(trial, double, count);
    for (int64_t i = 0; i < count; i++)
        expected[i] =
            valid[i / per_slice * job.valid_stride + i % job.pixels] != 0 ? source[i] : job.filling;
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 0);
}

static void test_hatching(Trial *trial)
{
    int width = pick_length(trial, 90), height = pick_length(trial, 60), wrong = 0;
    int64_t pixels = (int64_t)width * height;
    const float *valid = pick_from(trial, pixels, (const float[]){0, 1}, 2);
    SlRender job = {.source = UPLOAD(trial, valid, pixels),
                    .width = width,
                    .height = height,
                    .palette = {0xff000000U},
                    .result = ZEROS(trial, uint32_t, 4 * pixels),
                    .result_width = 2 * width,
                    .result_height = 2 * height,
                    .step = 0.5};
    job.valid = job.source;
    RUN(trial, render, &job);
    for (int y = 0; y < 2 * height; y++)
        for (int x = 0; x < 2 * width; x++)
            wrong +=
                job.result[y * 2 * width + x] !=
                (valid[y / 2 * width + x / 2] == 0 && (x + y) % 8 == 0 ? 0xff404040U : 0xff000000U);
    assert_below(trial, "wrong pixels", wrong, 0.5);
}

static void test_mix_planes(Trial *trial)
{
    SlMixPlanes job = {.pixels = pick_length(trial, 50000), .planes = trial->round % 5};
    const float *source = noise(trial, job.planes * job.pixels, -1, 1);
    float *planes = UPLOAD(trial, source, job.planes * job.pixels);
    job.source = planes;
    job.result = job.planes > 0 && trial->round % 2 ? planes : OUTPUT(trial, job.pixels);
    job.weights = noise(trial, job.planes, -1, 1);
    RUN(trial, mix_planes, &job);
    double *expected = ZEROS(trial, double, job.pixels);
    for (int64_t i = 0; i < job.planes * job.pixels; i++)
        expected[i % job.pixels] += (double)job.weights[i / job.pixels] * source[i];
    assert_close(trial, FETCH(trial, job.result, job.pixels), expected, job.pixels, 1e-6);
}

static void test_find_range(Trial *trial)
{
    bool is_wide = trial->round % 2;
    SlRange range, expected = {INFINITY, -INFINITY, 0};
    SlFindRange job = {.width = pick_length(trial, is_wide ? 300000 : 200), .range = &range};
    job.rows = pick_length(trial, is_wide ? 12 : 3000);
    job.stride = job.width + pick(trial, 0, 1);
    float *values = noise(trial, job.rows * job.stride, trial->round - 10, trial->round - 5);
    for (int64_t i = 0; i < job.rows * job.stride; i++) {
        if (i % job.stride >= job.width) {
            values[i] = 100;
        } else if (trial->round == 0 || i % 101 == 7) {
            values[i] = (const float[]){NAN, INFINITY, -INFINITY}[i % 3];
            expected.not_finite++;
        } else {
            expected.min = fminf(expected.min, values[i]);
            expected.max = fmaxf(expected.max, values[i]);
        }
    }
    job.source = UPLOAD(trial, values, job.rows * job.stride);
    RUN(trial, find_range, &job);
    g_assert_cmpfloat(range.min, ==, expected.min);
    g_assert_cmpfloat(range.max, ==, expected.max);
    g_assert_cmpint(range.not_finite, ==, expected.not_finite);
}

/* Whole values and steps that are multiples of 1 / 16 leave nothing to rounding. */
static void test_render(Trial *trial)
{
    SlRender job = {.mode = (SlRenderMode)(trial->round % 3), .low = 10, .gain = 2};
    job.width = pick_length(trial, 300);
    job.height = pick_length(trial, 300);
    job.result_width = pick_length(trial, 200);
    job.result_height = pick_length(trial, 200);
    job.step = pick(trial, 1, trial->round % 2 ? 16 : 200) / 16.0;
    job.left = pick(trial, -40, job.width) / 4.0;
    job.top = pick(trial, -40, job.height) / 4.0;
    job.stretch = trial->round % 5 == 0 ? 4 : 0;
    for (int i = 0; i < SL_PALETTE_SIZE; i++)
        job.palette[i] = g_rand_int(trial->random);
    int64_t count = (int64_t)3 * job.width * job.height;
    float *values = noise(trial, count, 0, 160);
    for (int i = 0; i < count; i++)
        values[i] = i % 53 == 1 ? NAN : floorf(values[i]);
    job.source = UPLOAD(trial, values, count);
    job.result = ZEROS(trial, uint32_t, (int64_t)job.result_width * job.result_height);
    RUN(trial, render, &job);

    job.source = values;
    for (int y = 0; y < job.result_height; y++)
        for (int x = 0; x < job.result_width; x++)
            g_assert_cmphex(job.result[y * job.result_width + x], ==,
                            sl_render_pixel(&job, job.palette, sl_render_columns(&job, x),
                                            sl_render_rows(&job, y)));
}

/* The middle of an odd number of pixels lies on the border between the image's two halves. */
static void test_render_on_a_border(Trial *trial)
{
    const float values[] = {1, 2};
    int half = pick(trial, 1, 500);
    SlRender job = {UPLOAD(trial, values, 2),
                    2,
                    1,
                    SL_RENDER_SCALAR,
                    .gain = 1,
                    .palette = {0, 1, 2},
                    .result = ZEROS(trial, uint32_t, 2L * half + 1),
                    .result_width = 2 * half + 1,
                    .result_height = 1,
                    .step = pick_real(trial, 0.1, 1)};
    job.left = 1 - (half + 0.5) * job.step;
    RUN(trial, render, &job);
    g_assert_cmphex(job.result[half - 1], ==, 1);
    g_assert_cmphex(job.result[half], ==, 2);
}

static void test_render_by_hand(Trial *trial)
{
    const float values[] = {0, 10, NAN, NAN, 900, 7, 20, 50, NAN, NAN, NAN, -4};
    uint32_t result[4];
    SlRender job = {UPLOAD(trial, values, 12),
                    6,
                    2,
                    SL_RENDER_SCALAR,
                    .gain = 1,
                    .result = result,
                    .result_width = 4,
                    .result_height = 1,
                    .step = 2};
    for (int i = 0; i < SL_PALETTE_SIZE; i++)
        job.palette[i] = 1000 + i;
    RUN(trial, render, &job);
    const uint32_t expected[] = {1000 + 80 / 4, SL_COLOR_NAN, 1000 + (255 + 7 + 0) / 3, 0};
    g_assert_cmpmem(result, sizeof result, expected, sizeof expected);
}

static void test_render_curves(Trial *trial)
{
    float values[SL_PALETTE_SIZE];
    uint32_t result[SL_PALETTE_SIZE];
    SlRender job = {.width = SL_PALETTE_SIZE,
                    .height = 1,
                    .gain = 255,
                    .result = result,
                    .result_width = SL_PALETTE_SIZE,
                    .result_height = 1,
                    .step = 1};
    job.gamma = trial->round % 3 == 1 ? 0 : (float)pick(trial, 2, 50) / 10;
    job.log_ratio = trial->round % 3 == 0 ? 0 : powf(10, (float)pick(trial, -2, 9));
    for (int i = 0; i < SL_PALETTE_SIZE; i++) {
        values[i] = powf((float)i / 255, 4);
        job.palette[i] = i;
    }
    job.source = UPLOAD(trial, values, SL_PALETTE_SIZE);
    RUN(trial, render, &job);
    for (int i = 0; i < SL_PALETTE_SIZE; i++) {
        double ratio = job.log_ratio;
        double share = ratio > 0 ? log1p(ratio * values[i]) / log1p(ratio) : values[i];
        g_assert_cmpfloat_with_epsilon(result[i], 255 * pow(share, job.gamma > 0 ? job.gamma : 1),
                                       0.501);
    }
}

static void test_pack_valid(Trial *trial)
{
    int width = pick_length(trial, 300), words = (width + 31) / 32;
    int64_t rows = pick_length(trial, 200);
    float *valid = ZEROS(trial, float, rows *width);
    uint32_t *expected = ZEROS(trial, uint32_t, rows * words);
    for (int64_t i = 0; i < rows * width; i++) {
        valid[i] = (float)pick(trial, 0, 1);
        expected[i / width * words + i % width / 32] += (uint32_t)valid[i] << i % width % 32;
    }
    SlPackValid job = {UPLOAD(trial, valid, rows * width),
                       new_output(trial, rows * words, sizeof(uint32_t)), rows, width};
    RUN(trial, pack_valid, &job);
    size_t size = (size_t)(rows * words) * sizeof(uint32_t);
    const uint32_t *packed = FETCH(trial, job.words, rows * words);
    g_assert_cmpmem(packed, size, expected, size);
}

void add_pixels_tests(void)
{
    add_trials("/pixels/pack-valid", 20, test_pack_valid);
    add_trials("/pixels/labels-to-float", 10, test_labels_to_float);
    add_trials("/pixels/mix-planes", 20, test_mix_planes);
    add_trials("/pixels/find-range", 20, test_find_range);
    add_trials("/pixels/render", 30, test_render);
    add_trials("/pixels/render-curves", 12, test_render_curves);
    add_trials("/pixels/render-by-hand", 1, test_render_by_hand);
    add_trials("/pixels/render-on-a-border", 40, test_render_on_a_border);
    add_trials("/pixels/float-to-labels", 4, test_float_to_labels);
    add_trials("/pixels/restrict-valid", 24, test_restrict_valid);
    add_trials("/pixels/blank-invalid", 8, test_blank_invalid);
    add_trials("/pixels/hatching", 8, test_hatching);
}
