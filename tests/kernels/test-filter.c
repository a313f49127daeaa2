#include "kernels/filter/kernels.h"
#include "tests/kernels/trial.h"

#include <stdlib.h>

typedef enum {
    SEPARABLE,
    DENSE,
    FFT,
    COLUMNS,
} Method;

/* By folding, which shares nothing with sl_border_index(). */
static int fold(int index, int length, SlBorder border)
{
    while (index < 0 || index >= length) {
        bool is_low = index < 0;
        if (border == SL_BORDER_CONSTANT)
            return -1;
        if (border == SL_BORDER_NEAREST || length == 1)
            return is_low ? 0 : length - 1;
        if (border == SL_BORDER_WRAP)
            index += is_low ? length : -length;
        else if (border == SL_BORDER_MIRROR)
            index = is_low ? -index : 2 * (length - 1) - index;
        else
            index = is_low ? -index - 1 : 2 * length - 1 - index;
    }
    return index;
}

static int *fold_axis(Trial *trial, SlFilterAxis axis, SlBorder border)
{
    int *indices = ZEROS(trial, int, axis.result_length + axis.taps);
    for (int i = 0; i < axis.result_length + axis.taps; i++)
        indices[i] = fold(i - axis.before, axis.length, border);
    return indices;
}

/* The job's arrays are on the host, and its weights are dense. */
static double *correlate(Trial *trial, const SlFilter *job)
{
    int64_t count = job->planes * job->y.result_length * job->x.result_length;
    double *result = ZEROS(trial, double, count);
    const int *columns = fold_axis(trial, job->x, job->border);
    const int *rows = fold_axis(trial, job->y, job->border);
    for (int64_t i = 0; i < count; i++) {
        int64_t x = i % job->x.result_length, y = i / job->x.result_length % job->y.result_length;
        int64_t plane = i / job->x.result_length / job->y.result_length;
        for (int down = 0; down < job->y.taps; down++) {
            int64_t row = (plane * job->y.length + rows[y + down]) * job->x.length;
            for (int across = 0; across < job->x.taps && rows[y + down] >= 0; across++)
                if (columns[x + across] >= 0)
                    result[i] += (double)job->weights[down * job->x.taps + across] *
                                 job->source[row + columns[x + across]];
        }
    }
    return result;
}

/* The result is as long as the source, or as the full convolution, or is any part of it. */
static SlFilterAxis pick_axis(Trial *trial, int most_length, int most_taps)
{
    SlFilterAxis axis = {.length = pick_length(trial, most_length)};
    axis.taps = most_taps < 0 ? -most_taps : pick_length(trial, most_taps);
    int kind = pick(trial, 0, 2), full = axis.length + axis.taps - 1;
    axis.result_length = kind == 0 ? axis.length : (kind == 1 ? full : pick(trial, 1, full));
    axis.before =
        kind == 0 ? axis.taps / 2 : axis.taps - 1 - pick(trial, 0, full - axis.result_length);
    return axis;
}

static SlFilter pick_filter(Trial *trial, Method method)
{
    /* The greatest planes, width, height, taps along x and taps along y. Negative means exactly. */
    static const int limits[][5] = {
        {3, 200, 200, 9, 9},  {2, 150, 150, 33, 33},   {1, 60, 60, 70, 70},
        {2, 300, 8, 800, 3},  {2, 8, 300, 3, 800},     {1, 600, 500, 5, 5},
        {70000, 2, 2, 3, 3},  {1, 1, 1, 40, 40},       {1, 300000, 1, 4, 2},
        {1, 1, 300000, 2, 4}, {2, 280, 280, 40, 3},    {3, 600, 40, -3, -3},
        {1, 1200, 90, 3, 90}, {2, 400, 150, -7, -7},   {1, 400, 100, -15, -15},
        {2, 300, 80, -9, -9}, {1, 260, 260, -31, -17},
    };
    const int *most = limits[trial->round % G_N_ELEMENTS(limits)];
    SlFilter job = {.planes = most[0] > 3 ? most[0] : pick(trial, 1, most[0])};
    job.border = (SlBorder)(trial->round % 5);
    job.x = pick_axis(trial, most[1], most[3]);
    job.y = pick_axis(trial, most[2], most[4]);
    if (trial->round % 2 == 0) /* rows that can be copied in quads */
        job.x.length += 3 - (job.x.length + 3) % 4;
    if (method == FFT) /* where even one pixel takes a whole tile */
        job.planes = MIN(job.planes, 200);
    if (method == COLUMNS) {
        job.planes = 1;
        job.x = (SlFilterAxis){job.x.length, job.x.length, 1, 0};
    }
    return job;
}

static void check_filter(Trial *trial, Method method)
{
    SlFilter plain = pick_filter(trial, method), job = plain;
    int64_t pixels = job.planes * job.x.length * job.y.length;
    int64_t results = job.planes * job.x.result_length * job.y.result_length;
    int taps = job.x.taps * job.y.taps;
    float *source = noise(trial, pixels, -1, 1), *dense = noise(trial, taps, -1, 1);
    float *factors = noise(trial, job.x.taps + job.y.taps, -1, 1);
    /* A NaN must spread as far as the filter reaches, and no further. */
    if (trial->round % 3 == 0)
        source[pick(trial, 0, (int)pixels - 1)] = NAN;
    double total = 0;
    for (int i = 0; i < taps; i++) {
        if (method == SEPARABLE)
            dense[i] = factors[i % job.x.taps] * factors[job.x.taps + i / job.x.taps];
        total += fabsf(dense[i]);
    }
    plain.source = source;
    plain.weights = dense;
    job.source = UPLOAD(trial, source, pixels);
    job.result = OUTPUT(trial, results);
    job.weights = method == SEPARABLE ? factors : dense;

    SlColumnFilter columns = {job.source, job.result, job.x.length, job.y, job.border, dense};
    if (method == SEPARABLE)
        RUN(trial, filter_separable, &job);
    else if (method == DENSE)
        RUN(trial, filter_dense, &job);
    else if (method == FFT)
        RUN(trial, filter_fft, &job);
    else
        RUN(trial, filter_columns, &columns);
    assert_close(trial, FETCH(trial, job.result, results), correlate(trial, &plain), results,
                 2e-6 * total);
}

static void test_separable(Trial *trial)
{
    check_filter(trial, SEPARABLE);
}

static void test_dense(Trial *trial)
{
    check_filter(trial, DENSE);
}

static void test_fft(Trial *trial)
{
    check_filter(trial, FFT);
}

static void test_columns(Trial *trial)
{
    check_filter(trial, COLUMNS);
}

/* A box that moves through a stack with channels. */
typedef struct {
    SlFilterAxis axes[3];
    SlBorder border;
    int channels, taps;
    int64_t sources, results;
    const int *folded[3];
} Box;

/* The greatest length and taps along x, y and z. */
static Box pick_box(Trial *trial, const int limits[6], SlBorder border)
{
    Box box = {.border = border, .channels = pick(trial, 1, 2), .taps = 1};
    box.sources = box.results = box.channels;
    for (int i = 0; i < 3; i++) {
        box.axes[i] = pick_axis(trial, limits[i], limits[3 + i]);
        box.folded[i] = fold_axis(trial, box.axes[i], border);
        box.taps *= box.axes[i].taps;
        box.sources *= box.axes[i].length;
        box.results *= box.axes[i].result_length;
    }
    return box;
}

/* The source under each tap of a result, or -1 for the constant. */
static void find_sources(const Box *box, int64_t result, int64_t *sources)
{
    const SlFilterAxis *axes = box->axes;
    int64_t row = result / axes[0].result_length, plane = row / axes[1].result_length;
    const int *xs = box->folded[0] + result % axes[0].result_length;
    const int *ys = box->folded[1] + row % axes[1].result_length;
    const int *zs = box->folded[2] + plane / box->channels;
    for (int k = 0; k < axes[2].taps; k++)
        for (int j = 0; j < axes[1].taps; j++) {
            int64_t from = (int64_t)zs[k] * box->channels + plane % box->channels;
            from = (from * axes[1].length + ys[j]) * axes[0].length;
            for (int i = 0; i < axes[0].taps; i++)
                *sources++ = xs[i] < 0 || ys[j] < 0 || zs[k] < 0 ? -1 : from + xs[i];
        }
}

static bool is_less(float a, float b)
{
    return !isnan(a) && (isnan(b) || a < b);
}

static void test_median(Trial *trial)
{
    static const int limits[][6] = {
        {1100, 40, 1, -3, -3, 1},  {140, 70, 2, -5, -5, 1},    {80, 50, 1, -7, -7, 1},
        {80, 40, 4, -3, -3, -3},   {70, 70, 1, 9, 9, 1},       {40, 12, 5, 5, 5, 5},
        {12, 12, 1, 20, 20, 2},    {130, 70, 2, -9, -9, 1},    {50, 40, 1, -20, -13, 1},
        {40, 30, 4, -5, -5, -5},   {20, 20, 1, -50, -45, 1},   {80, 40, 1, -2, -2, 1},
        {80, 40, 1, -4, -4, 1},    {80, 40, 1, -6, -6, 1},     {80, 40, 1, -8, -8, 1},
        {70, 70, 1, -23, -23, 1},  {9, 9, 1, -64, -64, 1},     {40, 40, 1, 28, 28, 1},
        {20, 20, 9, 9, 9, 9},      {40, 20, 1, -500, -1, 1},   {40, 20, 1, 2, 34, 1},
        {80, 40, 1, -1, -1, 1},    {80, 40, 1, -10, -10, 1},   {80, 40, 1, -11, -11, 1},
        {80, 40, 1, -12, -12, 1},  {80, 40, 1, -13, -13, 1},   {80, 40, 1, -14, -14, 1},
        {150, 20, 1, -15, -15, 1}, {70, 36, 3, -2, -2, -2},    {70, 36, 4, -4, -4, -4},
        {1100, 30, 1, -6, -6, 1},  {6, 6, 3, -1, -1, -700},    {70, 20, 3, -6, -6, -6},
        {30, 24, 3, -7, -7, -7},   {14, 12, 2, -14, -14, -14}, {9, 9, 2, -18, -18, -18},
    };
    Box box =
        pick_box(trial, limits[trial->round % G_N_ELEMENTS(limits)], (SlBorder)(trial->round % 5));
    float *source = noise(trial, box.sources, -5, 9);
    for (int64_t i = 0; i < box.sources; i++) {
        static const float odd[] = {NAN, -NAN, NAN, INFINITY, -INFINITY, FLT_MAX, 1e-40F};
        source[i] = trial->round % 2 ? roundf(source[i]) : source[i];
        if (trial->round % 3 == 2 && pick(trial, 0, 3) > 0)
            source[i] = odd[pick(trial, 0, G_N_ELEMENTS(odd) - 1)];
    }
    SlMedian job = {UPLOAD(trial, source, box.sources),
                    OUTPUT(trial, box.results),
                    box.channels,
                    box.axes[0],
                    box.axes[1],
                    box.axes[2],
                    box.border};
    RUN(trial, median, &job);
    /* Sorted, with NaN last, the box has the result at the place taps / 2. */
    const float *medians = FETCH(trial, job.result, box.results);
    int64_t *under = ZEROS(trial, int64_t, box.taps);
    int wrong = 0;
    for (int64_t i = 0; i < box.results; i++) {
        int below = 0, up_to = 0;
        find_sources(&box, i, under);
        for (int tap = 0; tap < box.taps; tap++) {
            float value = under[tap] < 0 ? 0 : source[under[tap]];
            below += is_less(value, medians[i]);
            up_to += !is_less(medians[i], value);
        }
        wrong += below > box.taps / 2 || up_to <= box.taps / 2;
    }
    assert_below(trial, "wrong medians", wrong, 0.5);
}

/* The second call takes the response from the first. */
static void test_volume(Trial *trial)
{
    static const int limits[][6] = {{40, 30, 9, 5, 5, 5}, {4, 4, 4, 9, 9, 9}};
    Box box = pick_box(trial, limits[trial->round % 2], (SlBorder)(trial->round % 5));
    const float *weights = noise(trial, box.taps, -1.0 / box.taps, 1.0 / box.taps);
    SL_SCRATCH response = {0};
    for (int call = 0; call < 2; call++) {
        const float *source = noise(trial, box.sources, -1, 1);
        SlVolumeFilter job = {UPLOAD(trial, source, box.sources),
                              OUTPUT(trial, box.results),
                              box.channels,
                              box.axes[0],
                              box.axes[1],
                              box.axes[2],
                              box.border,
                              weights,
                              &response};
        RUN(trial, filter_volume, &job);
        double *expected = ZEROS(trial, double, box.results);
        int64_t *under = ZEROS(trial, int64_t, box.taps);
        for (int64_t i = 0; i < box.results; i++) {
            find_sources(&box, i, under);
            for (int tap = 0; tap < box.taps; tap++)
                expected[i] += under[tap] < 0 ? 0 : (double)weights[tap] * source[under[tap]];
        }
        assert_close(trial, FETCH(trial, job.result, box.results), expected, box.results, 1e-6);
    }
}

static void test_blur_update(Trial *trial)
{
    static const int limits[][6] = {
        {600, 30, 1, 9, 9, 1}, {30, 20, 9, 4, 4, 4}, {4, 4, 4, 20, 20, 20}};
    Box blur = pick_box(trial, limits[trial->round % 3], SL_BORDER_REFLECT), wide = blur;
    wide.results = wide.channels;
    for (int i = 0; i < 3; i++) {
        SlFilterAxis *axis = &blur.axes[i];
        *axis =
            (SlFilterAxis){axis->length, axis->length, axis->taps, pick(trial, 0, axis->taps - 1)};
        wide.axes[i] = (SlFilterAxis){axis->length, axis->length + axis->taps - 1, 1, axis->before};
        wide.folded[i] = fold_axis(trial, wide.axes[i], SL_BORDER_REFLECT);
        wide.results *= wide.axes[i].result_length;
    }
    const float *estimate = noise(trial, blur.sources, 0, 1),
                *coverage = noise(trial, wide.results, 1, 2);
    const float *corrections = noise(trial, wide.results, -0.9, 1);
    SlBlurUpdate job = {UPLOAD(trial, estimate, blur.sources),
                        UPLOAD(trial, corrections, wide.results),
                        UPLOAD(trial, coverage, wide.results),
                        blur.channels,
                        blur.axes[0],
                        blur.axes[1],
                        blur.axes[2]};
    RUN(trial, blur_update, &job);
    double *expected = ZEROS(trial, double, blur.sources),
           *covered = ZEROS(trial, double, blur.sources);
    int64_t *under = ZEROS(trial, int64_t, wide.taps);
    for (int64_t i = 0; i < wide.results; i++) {
        find_sources(&wide, i, under);
        expected[*under] += corrections[i];
        covered[*under] += coverage[i];
    }
    for (int64_t i = 0; i < blur.sources; i++)
        expected[i] = estimate[i] * (1 + expected[i] / covered[i]);
    assert_close(trial, FETCH(trial, job.estimate, blur.sources), expected, blur.sources, 2e-6);
}

static void test_blur_residual(Trial *trial)
{
    int count = pick_length(trial, 50000);
    float *measured = noise(trial, count, -1, 4), *blurred = noise(trial, count, -1, 4);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        measured[i] = i % 50 == 1 ? NAN : measured[i];
        expected[i] =
            i % 50 == 1 ? 0 : (fmaxf(measured[i], 0) + 0.5) / (fmaxf(blurred[i], 0) + 0.5) - 1;
    }
    SlBlurResidual job = {UPLOAD(trial, measured, count), UPLOAD(trial, blurred, count), count,
                          0.5F};
    RUN(trial, blur_residual, &job);
    assert_close(trial, FETCH(trial, job.blurred, count), expected, count, 2e-6);
}

void add_filter_tests(void)
{
    add_trials("/filter/separable", 68, test_separable);
    add_trials("/filter/dense", 68, test_dense);
    add_trials("/filter/fft", 68, test_fft);
    add_trials("/filter/columns", 68, test_columns);
    add_trials("/filter/median", 108, test_median);
    add_trials("/filter/volume", 20, test_volume);
    add_trials("/filter/blur-update", 24, test_blur_update);
    add_trials("/filter/blur-residual", 6, test_blur_residual);
}
