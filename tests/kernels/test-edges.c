#include "kernels/detect/kernels.h"
#include "tests/kernels/trial.h"

/* Waves under noise give long chains as well as short ones. */
static SlSmoothed pick_plane(Trial *trial)
{
    SlSmoothed plane = {.width = pick_length(trial, 400)};
    plane.height = pick_length(trial, 300);
    int pixels = plane.width * plane.height;
    float *values = noise(trial, pixels, 0, trial->round % 2 ? 0.3 : 0.01);
    for (int y = 0; y < plane.height; y++)
        for (int x = 0; x < plane.width; x++)
            values[y * plane.width + x] +=
                (float)(sin(0.3 * y + 3 * sin(0.05 * x)) * (0.2 + 0.1 * sin(0.013 * x + 0.02 * y)));
    if (trial->round % 3 == 0)
        values[pick(trial, 0, pixels - 1)] = NAN;
    plane.blurred = values;
    plane.gain_x = noise(trial, plane.width, 1, 1.02);
    plane.gain_y = noise(trial, plane.height, 1, 1.02);
    return plane;
}

static SlSmoothed upload_plane(Trial *trial, SlSmoothed plane)
{
    plane.blurred = UPLOAD(trial, plane.blurred, (int64_t)plane.width * plane.height);
    plane.gain_x = UPLOAD(trial, plane.gain_x, plane.width);
    plane.gain_y = UPLOAD(trial, plane.gain_y, plane.height);
    return plane;
}

static SlGradient gradient_at(const SlSmoothed *plane, int x, int y)
{
    float patch[3][3];
    for (int i = 0; i < 9; i++)
        patch[i / 3][i % 3] = sl_smoothed_at(plane, x + i % 3 - 1, y + i / 3 - 1);
    return sl_sobel(&patch[0][1], &patch[1][1], &patch[2][1]);
}

static void test_energy(Trial *trial)
{
    SlSmoothed plane = pick_plane(trial);
    double expected = 0, lost = 0, actual[2] = {NAN, NAN};
    for (int i = 0; i < plane.width * plane.height; i++) {
        SlGradient gradient = gradient_at(&plane, i % plane.width, i / plane.width);
        double square = (double)gradient.x * gradient.x + (double)gradient.y * gradient.y;
        expected += isfinite(square) ? square : 0;
        lost += !isfinite(square);
    }
    RUN(trial, gradient_energy, (&(SlGradientEnergy){upload_plane(trial, plane), actual}));
    record(trial, actual, sizeof actual);
    assert_below(trial, "the error", fabs(actual[0] - expected), 1e-6 * expected);
    g_assert_cmpfloat(actual[1], ==, lost);
}

/* Floods outwards from the strong pixels. */
static void follow_chains(Trial *trial, double *edges, int width, int pixels)
{
    int *stack = ZEROS(trial, int, pixels), depth = 0;
    for (int i = 0; i < pixels; i++)
        if (edges[i] > 0)
            stack[depth++] = i;
    while (depth > 0) {
        int pixel = stack[--depth];
        for (int i = 0; i < 9; i++) {
            int other = pixel + (i / 3 - 1) * width + i % 3 - 1;
            if (edges[other] < 0) {
                edges[other] = 1;
                stack[depth++] = other;
            }
        }
    }
    for (int i = 0; i < pixels; i++)
        edges[i] = fmax(edges[i], 0);
}

static void test_trace(Trial *trial)
{
    SlSmoothed plane = pick_plane(trial);
    int width = plane.width, pixels = width * plane.height;
    SlTraceEdges job = {upload_plane(trial, plane), .low = (float)pick_real(trial, 0, 0.4)};
    job.high = (float)pick_real(trial, 0.5, 1.2);
    job.result = OUTPUT(trial, pixels);
    RUN(trial, trace_edges, &job);

    float *magnitudes = ZEROS(trial, float, pixels);
    double *expected = ZEROS(trial, double, pixels);
    for (int i = 0; i < pixels; i++)
        magnitudes[i] = sqrtf(sl_gradient_square(gradient_at(&plane, i % width, i / width)));
    for (int y = 1; y < plane.height - 1; y++)
        for (int x = 1; x < width - 1; x++)
            expected[y * width + x] = sl_classify_edge(
                &magnitudes[y * width + x], width, gradient_at(&plane, x, y), job.low, job.high);
    follow_chains(trial, expected, width, pixels);
    assert_close(trial, FETCH(trial, job.result, pixels), expected, pixels, 0);
}

/* Two long ridges of gradient 4 x 0.1. The second grows to 4 x 0.3 at its far end, which must keep
 * all of it; the first must go. */
static void test_long_chain(Trial *trial)
{
    enum {
        WIDTH = 20000,
        HEIGHT = 12
    };
    static const float profile[HEIGHT] = {0, 0, 0, 0.5F, 1, 1, 1, 1, 1.5F, 2, 2, 2};
    float *values = ZEROS(trial, float, (int64_t)WIDTH *HEIGHT);
    double *expected = ZEROS(trial, double, (int64_t)WIDTH *HEIGHT);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            float growth = 0.002F * (float)MAX(x - (WIDTH - 100), 0);
            values[y * WIDTH + x] = 0.1F * profile[y] + growth * MAX(profile[y] - 1, 0);
            expected[y * WIDTH + x] = y == 8 && x > 0 && x < WIDTH - 1;
        }
    }
    SlSmoothed plane = {values, noise(trial, WIDTH, 1, 1), noise(trial, HEIGHT, 1, 1), WIDTH,
                        HEIGHT};
    SlTraceEdges job = {upload_plane(trial, plane), 0.3F, 1.1F,
                        OUTPUT(trial, (int64_t)WIDTH * HEIGHT)};
    RUN(trial, trace_edges, &job);
    assert_close(trial, FETCH(trial, job.result, (int64_t)WIDTH * HEIGHT), expected,
                 (int64_t)WIDTH * HEIGHT, 0);
}

void add_edges_tests(void)
{
    add_trials("/edges/energy", 20, test_energy);
    add_trials("/edges/trace", 40, test_trace);
    add_trials("/edges/long-chain", 1, test_long_chain);
}
