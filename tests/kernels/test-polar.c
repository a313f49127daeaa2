#include "kernels/geometry/kernels.h"
#include "tests/kernels/trial.h"

static SlPolar pick_polar(Trial *trial)
{
    SlPolar job = {.is_logarithmic = trial->round % 2, .low = -0.9F, .high = 0.8F};
    job.planes = pick(trial, 1, 3);
    job.width = pick_length(trial, 200);
    job.height = pick_length(trial, 200);
    job.radii = pick_length(trial, 200);
    job.angles = pick_length(trial, 200);
    job.center_x = pick_real(trial, -0.2, 1.2) * job.width;
    job.center_y = pick_real(trial, -0.2, 1.2) * job.height;
    job.radius = pick_real(trial, 0, 1) * MAX(job.width, job.height) + 2;
    return job;
}

/* A sum of tents over the neighbours that exist. */
static double interpolate(const float *plane, int width, int height, double x, double y)
{
    double sum = 0;
    for (int row = MAX((int)floor(y), 0); row <= MIN((int)floor(y) + 1, height - 1); row++)
        for (int i = MAX((int)floor(x), 0); i <= MIN((int)floor(x) + 1, width - 1); i++)
            sum += (1 - fabs(x - i)) * (1 - fabs(y - row)) * plane[row * width + i];
    return sum;
}

static void test_warp(Trial *trial)
{
    SlPolar job = pick_polar(trial);
    int64_t area = (int64_t)job.width * job.height, count = job.planes * job.angles * job.radii;
    const float *source = noise(trial, job.planes * area, -1, 1);
    job.source = UPLOAD(trial, source, job.planes * area);
    job.result = OUTPUT(trial, count);
    RUN(trial, warp_polar, &job);

    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        int plane = i / job.radii / job.angles, row = i / job.radii % job.angles;
        double share = (double)(i % job.radii) / job.radii, angle = 2 * SL_PI * row / job.angles;
        double distance = job.is_logarithmic ? exp(share * log(job.radius)) : share * job.radius;
        double value =
            interpolate(source + plane * area, job.width, job.height,
                        job.center_x + distance * cos(angle), job.center_y + distance * sin(angle));
        expected[i] = CLAMP(value, job.low, job.high);
    }
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 5e-7);
}

static void test_unwarp(Trial *trial)
{
    SlPolar job = pick_polar(trial);
    int64_t area = (int64_t)job.radii * job.angles, count = job.planes * job.width * job.height;
    const float *source = noise(trial, job.planes * area, -1, 1);
    job.source = UPLOAD(trial, source, job.planes * area);
    job.result = OUTPUT(trial, count);
    RUN(trial, unwarp_polar, &job);

    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        int plane = i / job.width / job.height;
        double x = i % job.width - job.center_x, y = i / job.width % job.height - job.center_y;
        double distance = hypot(x, y), row = fmod(atan2(y, x) / (2 * SL_PI) + 1, 1) * job.angles;
        double share =
            job.is_logarithmic ? log(fmax(distance, 1)) / log(job.radius) : distance / job.radius;
        double column = fmin(share * job.radii, job.radii - 1);
        /* The second term is the first row again, one turn later. */
        for (int turn = 0; turn < 2 && distance <= job.radius; turn++)
            expected[i] += interpolate(source + plane * area, job.radii, job.angles, column,
                                       row - turn * job.angles);
    }
    /* Positions are float32, and neighbours differ by up to 2. */
    assert_close(trial, FETCH(trial, job.result, count), expected, count,
                 6e-7 * (job.radii + job.angles));
}

void add_polar_tests(void)
{
    add_trials("/polar/warp", 30, test_warp);
    add_trials("/polar/unwarp", 30, test_unwarp);
}
