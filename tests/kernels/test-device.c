#include "kernels/filter/kernels.h"
#include "kernels/runtime/plan-cache.h"
#include "tests/kernels/trial.h"

/* To the device, within it and back, each time with other strides. The first rounds are larger than
 * all the staging memory, in long rows and in short ones. */
static void test_copy(Trial *trial)
{
    static const int large[][2] = {{5000000, 1}, {700001, 7}, {1001, 5003}};
    bool is_large = trial->round < (int)G_N_ELEMENTS(large);
    int64_t width = is_large ? large[trial->round][0] : pick_length(trial, 3000);
    int64_t rows = is_large ? large[trial->round][1] : pick_length(trial, 300), strides[4];
    for (int i = 0; i < 4; i++)
        strides[i] = width + pick(trial, 0, 2);
    float *arrays[] = {noise(trial, rows * strides[0], 1, 2), OUTPUT(trial, rows * strides[1]),
                       OUTPUT(trial, rows * strides[2]), ZEROS(trial, float, rows *strides[3])};
    for (int i = 0; i < 3; i++) {
        SlCopy copy = {arrays[i + 1],
                       arrays[i],
                       width * sizeof(float),
                       rows,
                       strides[i + 1] * sizeof(float),
                       strides[i] * sizeof(float)};
        assert_ok(trial, trial->device->methods->copy(trial->device, &copy));
    }
    for (int64_t row = 0; row < rows; row++)
        for (int64_t x = 0; x < strides[3]; x++)
            g_assert_true(arrays[3][row * strides[3] + x] ==
                          (x < width ? arrays[0][row * strides[0] + x] : 0));
}

static void test_uploads_free_the_host_array(Trial *trial)
{
    enum {
        UPLOADS = 400,
        EACH = 15000
    };
    float *data = OUTPUT(trial, (int64_t)UPLOADS * EACH), *reused = ZEROS(trial, float, EACH);
    for (int64_t upload = 0; upload < UPLOADS; upload++) {
        for (int i = 0; i < EACH; i++)
            reused[i] = (float)upload;
        assert_ok(trial, sl_device_copy(trial->device, data + upload * EACH, reused,
                                        EACH * sizeof(float)));
    }
    const float *values = FETCH(trial, data, (int64_t)UPLOADS * EACH);
    for (int i = 0; i < UPLOADS * EACH; i++)
        g_assert_cmpint((int)values[i], ==, i / EACH);
}

static void test_survives_running_out_of_memory(Trial *trial)
{
    enum {
        SIDE = 512
    };
    SlDevice *device = trial->device;
    SlFilterAxis axis = {SIDE, SIDE, 1, 0};
    const float *source = noise(trial, (int64_t)SIDE * SIDE, 0, 1), weight = 1;
    SlFilter job = {UPLOAD(trial, source, (int64_t)SIDE * SIDE),
                    OUTPUT(trial, (int64_t)SIDE * SIDE),
                    1,
                    axis,
                    axis,
                    SL_BORDER_WRAP,
                    &weight};
    size_t budget = device->memory_budget, used = device->memory_used;
    device->memory_budget = used + 1000;
    g_assert_cmpint(sl_kernel_filter_fft(device, &job), ==, SL_OUT_OF_MEMORY);
    g_assert_cmpuint(device->memory_used, ==, used);
    g_assert_false(device->was_refused);
    device->memory_budget = budget;
    if (device->is_cuda) {
        /* Within the budget, but more than the driver has. */
        SlBuffer buffer = {0};
        device->memory_budget = SIZE_MAX;
        g_assert_cmpint(sl_buffer_allocate(&buffer, device, 4, device->memory_total), ==,
                        SL_OUT_OF_MEMORY);
        g_assert_true(device->was_refused);
        device->memory_budget = budget;
    }
    RUN(trial, filter_fft, &job);
    g_assert_cmpfloat_with_epsilon(*(float *)FETCH(trial, job.result, 1), source[0], 1e-6);
}

static bool always(void *owner)
{
    (void)owner;
    return true;
}

static void test_cancels_long_work(Trial *trial)
{
    SlFilterAxis axis = {100, 100, 99, 49};
    const float *values = noise(trial, 10000, 0, 1);
    SlFilter job = {
        UPLOAD(trial, values, 10000), OUTPUT(trial, 10000), 1, axis, axis, SL_BORDER_WRAP, values};
    trial->device->is_cancelled = always;
    g_assert_cmpint(sl_kernel_filter_dense(trial->device, &job), ==, SL_CANCELLED);
    trial->device->is_cancelled = NULL;
}

#define TABLE_BYTES 1000
static int plans_built;

static SlStatus build_plan(SlDevice *device, SlDevicePlan *plan)
{
    plans_built++;
    return sl_buffer_allocate(&plan->tables[0], device, TABLE_BYTES, 1);
}

static void hold_plan(Trial *trial, SlDevicePlan **plan, int size, double sine)
{
    static const SlPlanType type = {0, build_plan, NULL};
    SlPlanKey key = {{size}, &(SlDirection){0, sine}, 1};
    assert_ok(trial, sl_plan_acquire(plan, trial->device, &type, &key));
}

static bool is_cached(Trial *trial, int size, double sine)
{
    SL_HELD_PLAN plan = NULL;
    int before = plans_built;
    hold_plan(trial, &plan, size, sine);
    return plans_built == before;
}

static void test_plans(Trial *trial)
{
    SlDevice *device = trial->device;
    SL_HELD_PLAN held = NULL;
    hold_plan(trial, &held, 1, 1);
    g_assert_false(is_cached(trial, 1, -1));
    g_assert_false(is_cached(trial, 2, 1));
    g_assert_true(is_cached(trial, 1, -1));

    /* Making room takes the least recently used plan that is not held. */
    size_t budget = device->memory_budget;
    SlBuffer buffer = {0};
    device->memory_budget = device->memory_used;
    assert_ok(trial, sl_buffer_allocate(&buffer, device, TABLE_BYTES, 1));
    sl_buffer_release(&buffer);
    device->memory_budget = budget;
    g_assert_true(is_cached(trial, 1, 1));
    g_assert_true(is_cached(trial, 1, -1));
    g_assert_false(is_cached(trial, 2, 1));

    for (int size = 3; size < 1000; size++)
        is_cached(trial, size, 1);
    g_assert_cmpuint(device->memory_used, <, (size_t)100 * TABLE_BYTES);
    sl_plan_release(&held);
    while (sl_plan_drop_oldest(device))
        continue;
}

void add_device_tests(void)
{
    add_trials("/device/copy", 20, test_copy);
    add_trials("/device/uploads", 1, test_uploads_free_the_host_array);
    add_trials("/device/out-of-memory", 1, test_survives_running_out_of_memory);
    add_trials("/device/cancel", 1, test_cancels_long_work);
    add_trials("/device/plans", 1, test_plans);
}
