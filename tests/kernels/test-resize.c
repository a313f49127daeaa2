#include "kernels/geometry/kernels.h"
#include "tests/kernels/trial.h"

#include <string.h>

typedef enum {
    SHRINKING,
    ENLARGING,
    PICKING
} Purpose;

static SlResizeTap *pick_taps(Trial *trial, int count, int length, Purpose purpose)
{
    SlResizeTap *taps = ZEROS(trial, SlResizeTap, count);
    for (int i = 0; i < count; i++) {
        int first = pick(trial, 0, length - 1);
        taps[i] = (SlResizeTap){first, 1, 0};
        if (purpose == SHRINKING)
            taps[i].count = pick(trial, 1, MIN(length - first, 6));
        else if (purpose == ENLARGING && first + 1 < length && pick(trial, 0, 3) > 0)
            taps[i] = (SlResizeTap){first, 2, (float)pick_real(trial, 0.01, 0.99)};
    }
    return taps;
}

/* All of it is on the host. */
static SlResize pick_job(Trial *trial, Purpose purpose, int64_t *samples)
{
    int slices = pick(trial, 1, 3);
    SlResize job = {.width = pick_length(trial, 150),
                    .height = pick_length(trial, 90),
                    .channels = pick(trial, 1, 3),
                    .result_width = pick_length(trial, 150),
                    .result_height = pick_length(trial, 150),
                    .result_slices = pick(trial, 1, 3),
                    .takes_greatest = trial->round % 2};
    *samples = (int64_t)slices * job.channels * job.height * job.width;
    job.source = noise(trial, *samples, -5, 9);
    job.columns = pick_taps(trial, job.result_width, job.width, purpose);
    job.rows = pick_taps(trial, job.result_height, job.height, purpose);
    job.slices = pick_taps(trial, job.result_slices, slices, PICKING);
    return job;
}

static int64_t result_count(const SlResize *job)
{
    return (int64_t)job->result_slices * job->channels * job->result_height * job->result_width;
}

static const float *run(Trial *trial, SlResize job, int64_t samples, bool shrinks)
{
    job.source = UPLOAD(trial, job.source, samples);
    job.result = OUTPUT(trial, result_count(&job));
    job.columns = UPLOAD(trial, job.columns, job.result_width);
    job.rows = UPLOAD(trial, job.rows, job.result_height);
    job.slices = UPLOAD(trial, job.slices, job.result_slices);
    if (shrinks)
        RUN(trial, shrink, &job);
    else
        RUN(trial, enlarge, &job);
    return FETCH(trial, job.result, result_count(&job));
}

typedef struct {
    const float *corner;
    SlResizeTap across, down;
} Block;

static Block block_of(const SlResize *job, int64_t index)
{
    int64_t row = index / job->result_width, plane = row / job->result_height;
    Block block = {NULL, job->columns[index % job->result_width],
                   job->rows[row % job->result_height]};
    plane =
        (int64_t)job->slices[plane / job->channels].first * job->channels + plane % job->channels;
    block.corner =
        job->source + (plane * job->height + block.down.first) * job->width + block.across.first;
    return block;
}

static double weight(SlResizeTap tap, int place, Purpose purpose)
{
    if (purpose == SHRINKING)
        return 1.0 / tap.count;
    return place == 0 ? 1 - tap.share : tap.share;
}

static void test_values(Trial *trial, Purpose purpose)
{
    int64_t samples;
    SlResize job = pick_job(trial, purpose, &samples);
    double *expected = ZEROS(trial, double, result_count(&job));
    for (int64_t i = 0; i < result_count(&job); i++) {
        Block block = block_of(&job, i);
        double sum = 0, greatest = -INFINITY;
        for (int y = 0; y < block.down.count; y++) {
            for (int x = 0; x < block.across.count; x++) {
                double value = block.corner[y * job.width + x];
                sum += weight(block.down, y, purpose) * weight(block.across, x, purpose) * value;
                greatest = fmax(greatest, value);
            }
        }
        expected[i] = purpose == SHRINKING && job.takes_greatest ? greatest : sum;
    }
    assert_close(trial, run(trial, job, samples, purpose == SHRINKING), expected,
                 result_count(&job), 5e-6);
}

static void test_shrink(Trial *trial)
{
    test_values(trial, SHRINKING);
}

static void test_enlarge(Trial *trial)
{
    test_values(trial, ENLARGING);
}

/* As floats, labels are subnormal numbers or any kind of NaN. */
static void test_labels(Trial *trial)
{
    int64_t samples;
    SlResize job = pick_job(trial, PICKING, &samples);
    uint32_t *labels = ZEROS(trial, uint32_t, samples);
    for (int64_t i = 0; i < samples; i++)
        labels[i] = (uint32_t)pick(trial, 0, 999) + (pick(trial, 0, 1) ? 0x7f800000U : 0);
    job.source = (const float *)labels;
    const float *result = run(trial, job, samples, trial->round % 4 < 2);
    for (int64_t i = 0; i < result_count(&job); i++)
        g_assert_cmpmem(result + i, sizeof(float), block_of(&job, i).corner, sizeof(float));
}

void add_resize_tests(void)
{
    add_trials("/resize/shrink", 20, test_shrink);
    add_trials("/resize/enlarge", 20, test_enlarge);
    add_trials("/resize/labels", 8, test_labels);
}
