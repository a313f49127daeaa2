#include "kernels/detect/kernels.h"
#include "tests/kernels/trial.h"

static void test_votes(Trial *trial)
{
    /* The greatest width, height and number of angles. The long ones outgrow shared memory. */
    static const int limits[][3] = {
        {300, 300, 180}, {40, 40, 6000}, {150000, 3, 12}, {3, 150000, 12}, {1500, 1500, 12}};
    const int *most = limits[trial->round % G_N_ELEMENTS(limits)];
    bool is_greatest = trial->round < (int)G_N_ELEMENTS(limits);
    int64_t voters = -1, expected_voters = 0;
    SlVoteLines job = {.width = is_greatest ? most[0] : pick_length(trial, most[0])};
    job.height = is_greatest ? most[1] : pick_length(trial, most[1]);
    job.angles = is_greatest ? most[2] : pick_length(trial, most[2]);
    job.offset = (int)ceil(hypot(job.width, job.height));
    int pixels = job.width * job.height;
    int64_t cells = (2 * (int64_t)job.offset + 1) * job.angles;
    SlDirection *directions = ZEROS(trial, SlDirection, job.angles);
    for (int i = 0; i < job.angles; i++) {
        double angle = (trial->round % 2 ? 2 * SL_PI : SL_PI) * i / job.angles - SL_PI / 2;
        directions[i] = (SlDirection){cos(angle), sin(angle)};
    }

    float *edges = noise(trial, pixels, -1, 1);
    double share = trial->round == 7 ? 0 : pick_real(trial, 0.01, 0.5);
    double *expected = ZEROS(trial, double, cells);
    for (int i = 0; i < pixels; i++) {
        if (!(fabsf(edges[i]) > 1 - share)) {
            edges[i] = i % 7 == 0 ? NAN : 0;
            continue;
        }
        int x = i % job.width, y = i / job.width;
        expected_voters++;
        for (int angle = 0; angle < job.angles; angle++) {
            double distance = directions[angle].cosine * x + directions[angle].sine * y;
            /* scikit-image's rounding, which differs from round() just below a half. */
            int64_t row = job.offset + (int)(distance > 0 ? distance + 0.5 : distance - 0.5);
            expected[row * job.angles + angle]++;
        }
    }
    job.edges = UPLOAD(trial, edges, pixels);
    job.directions = directions;
    job.votes = OUTPUT(trial, cells);
    job.voters = &voters;
    RUN(trial, vote_lines, &job);
    g_assert_cmpint(voters, ==, expected_voters);
    assert_close(trial, FETCH(trial, job.votes, cells), expected, cells, 0);
}

static bool is_maximum(const SlFindMaxima *job, const float *values, int x, int y)
{
    float own = values[y * job->width + x];
    for (int row = MAX(y - job->reach_y, 0); row <= MIN(y + job->reach_y, job->height - 1); row++)
        for (int i = MAX(x - job->reach_x, 0); i <= MIN(x + job->reach_x, job->width - 1); i++)
            if (!(own > job->threshold) || values[row * job->width + i] > own)
                return false;
    return true;
}

static void test_maxima(Trial *trial)
{
    /* The greatest width, height and reaches. */
    static const int limits[][4] = {
        {200, 200, 12, 12}, {400, 40, 60, 60}, {5000, 4, 900, 2}, {900, 900, 2, 2}};
    const int *most = limits[trial->round % G_N_ELEMENTS(limits)];
    int64_t count = -1, expected = 0;
    SlFindMaxima job = {.width = pick_length(trial, most[0]), .count = &count};
    job.height = pick_length(trial, most[1]);
    job.reach_x = pick_length(trial, most[2]) - 1;
    job.reach_y = pick_length(trial, most[3]) - 1;
    int pixels = job.width * job.height, levels = trial->round / 4 % 2 ? 50 : 1000000;
    float *values = noise(trial, pixels, -levels, levels);
    for (int i = 0; i < pixels; i++)
        values[i] = i % 97 == 5 ? NAN : floorf(values[i]);
    job.source = UPLOAD(trial, values, pixels);
    job.threshold = (float)pick(trial, -levels, levels - 1);
    job.capacity = trial->round % 5 == 4 ? 3 : pixels;
    job.maxima = ZEROS(trial, SlMaximum, job.capacity + 1);
    job.maxima[job.capacity].x = -1;
    RUN(trial, find_maxima, &job);

    bool *is_unclaimed = ZEROS(trial, bool, pixels);
    for (int i = 0; i < pixels; i++) {
        is_unclaimed[i] = is_maximum(&job, values, i % job.width, i / job.width);
        expected += is_unclaimed[i];
    }
    g_assert_cmpint(count, ==, expected);
    g_assert_cmpint(job.maxima[job.capacity].x, ==, -1);
    for (int i = 0; count > job.capacity && i < job.capacity; i++)
        g_assert_true(job.maxima[i].x == 0 && job.maxima[i].y == 0 && job.maxima[i].value == 0);
    for (int i = 0, previous = 0; count <= job.capacity && i < count; i++) {
        int pixel = job.maxima[i].y * job.width + job.maxima[i].x;
        g_assert_true(is_unclaimed[pixel] && job.maxima[i].value == values[pixel]);
        is_unclaimed[pixel] = false;
        g_assert_true(i == 0 || values[pixel] < values[previous] ||
                      (values[pixel] == values[previous] && pixel < previous));
        previous = pixel;
    }
}

static void test_raised_points(Trial *trial)
{
    SlRaisePoints job = {.width = pick_length(trial, 120), .count = pick_length(trial, 40)};
    job.height = pick_length(trial, 120);
    job.reach_x = pick_length(trial, 40) - 1;
    job.reach_y = pick_length(trial, 40) - 1;
    int pixels = job.width * job.height;
    float *values = noise(trial, pixels, -100, 100);
    for (int i = 3; i < pixels; i += 17)
        values[i] = i % 2 ? NAN : INFINITY;
    job.source = UPLOAD(trial, values, pixels);
    job.points = ZEROS(trial, SlMaximum, job.count);
    for (int i = 0; i < job.count; i++) {
        job.points[i].x = pick(trial, 0, job.width - 1);
        job.points[i].y = pick(trial, 0, job.height - 1);
    }
    RUN(trial, raise_points, &job);
    for (const SlMaximum *point = job.points; point < job.points + job.count; point++) {
        float expected = -INFINITY;
        for (int i = 0; i < pixels; i++)
            if (abs(i % job.width - point->x) <= job.reach_x &&
                abs(i / job.width - point->y) <= job.reach_y && isfinite(values[i]))
                expected = fmaxf(expected, values[i]);
        g_assert_cmpfloat(point->value, ==, expected);
    }
}

void add_hough_tests(void)
{
    add_trials("/hough/votes", 25, test_votes);
    add_trials("/hough/maxima", 60, test_maxima);
    add_trials("/hough/raised-points", 30, test_raised_points);
}
