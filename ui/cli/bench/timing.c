#include "kernels/point/kernels.h"
#include "ui/cli/bench/trial.h"

/* Of warming up and of timing; they cut the runs short on a slow machine. */
#define WARM_UP_MS 500
#define PATIENCE_MS 1500
#define LONG_PATIENCE_MS 10000
/* More than any cache holds, and enough to outweigh a launch. */
#define COPY_BYTES ((size_t)256 << 20)
#define COPIES 6

static double now_ms(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Appends from `min_runs` to `max_runs` times, and stops between them once `patience` ms have
 * passed. */
static bool run_repeatedly(SlBenchTrial *trial, const SlTrialClass *class, int min_runs,
                           int max_runs, double patience, GArray *times, GError **error)
{
    if (trial->setup->most_runs > 0) {
        max_runs = (int)MIN(max_runs, trial->setup->most_runs);
        min_runs = MIN(min_runs, max_runs);
    }
    for (int runs = 0; runs < min_runs || (runs < max_runs && patience > 0); runs++) {
        if (!sl_trial_move_parameter(trial, error))
            return false;
        double start = now_ms();
        if (!class->run(trial, error))
            return false;
        double ms = now_ms() - start;
        if (times)
            g_array_append_val(times, ms);
        patience -= ms;
    }
    return true;
}

static int compare_times(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double percentile(const GArray *sorted, double share)
{
    return g_array_index(sorted, double, (guint)ceil(share * sorted->len) - 1);
}

/* The best of a few copies, by a kernel and by the device itself. NaN if there is no room. */
static double measure_bandwidth(SlDevice *device)
{
    size_t bytes = MIN(COPY_BYTES * (device->is_cuda ? 8 : 1), device->memory_budget / 4);
    int64_t count = (int64_t)(bytes / sizeof(float));
    SL_SCRATCH memory = {0};
    if (sl_buffer_allocate(&memory, device, 2, bytes) != SL_OK)
        return NAN;
    float *from = memory.data, *to = from + count;
    SlStatus status = sl_kernel_mix_planes(device, &(SlMixPlanes){from, from, 2 * count, 0, NULL});
    SlMixPlanes copy = {from, to, count, 1, (const float[]){1}};
    double best = INFINITY;
    for (int i = 0; i < COPIES && status == SL_OK; i++) {
        double start = now_ms();
        status =
            i % 2 ? sl_device_copy(device, to, from, bytes) : sl_kernel_mix_planes(device, &copy);
        status = status == SL_OK ? device->methods->finish(device) : status;
        best = fmin(best, now_ms() - start);
    }
    return status == SL_OK ? 1e3 * (double)memory.bytes / best : NAN;
}

static double floor_ms(const SlBenchTrial *trial)
{
    SlBench *setup = trial->setup;
    SlDevice *device = setup->engine->device;
    if (setup->bytes_per_second == 0)
        setup->bytes_per_second = measure_bandwidth(device);
    SlShape shape = trial->input->info.shape;
    double samples = (double)sl_box_samples(sl_box_whole(shape, 0), shape);
    double bytes =
        MAX(trial->bench.passes, 1) * (samples + (double)trial->result_samples) * sizeof(float);
    double arithmetic =
        device->peak_flops > 0 ? samples * trial->bench.operations / device->peak_flops : 0;
    return 1e3 * fmax(bytes / setup->bytes_per_second, arithmetic);
}

/* For a preview something must change: the last step's first slider that has a value. */
static bool choose_slider(SlBenchTrial *trial, GError **error)
{
    SlBenchCase *bench = &trial->bench;
    bench->moving_step = sl_recipe_length(trial->recipe) - 1;
    const SlStep *step = sl_recipe_step(trial->recipe, bench->moving_step);
    for (int i = 0; i < step->op->param_count; i++) {
        const SlParam *param = &step->op->params[i];
        bool slides = param->type == SL_PARAM_REAL ||
                      (param->type == SL_PARAM_INTEGER && param->max - param->min > 2);
        if (!slides || param->is_resumed || !sl_param_applies(param, step->params) ||
            isnan(sl_param_number(param, step->params)))
            continue;
        bench->moving = param->key;
        bench->increment = param->type == SL_PARAM_INTEGER
                               ? 1
                               : 1e-4 * fmax(sl_param_number(param, step->params), 1e-3);
        return true;
    }
    return sl_fail(error, SL_ERROR_USAGE, _("%s has no slider with a value to move"), step->op->id);
}

static bool run_trial(SlBenchTrial *trial, const SlTrialClass *class, GArray *times, GError **error)
{
    const SlBench *setup = trial->setup;
    SlBenchMode mode = trial->bench.mode;
    bool is_cuda = setup->engine->device->is_cuda;
    bool moves = trial->bench.moving || trial->bench.view != SL_MODE_SLICE; /* or the camera */
    if (!sl_trial_make_recipe(trial, error) ||
        (mode == SL_BENCH_PREVIEW && !moves && !choose_slider(trial, error)) ||
        !class->begin(trial, error) ||
        !run_repeatedly(trial, class, 1, class->max_warm_up_runs, WARM_UP_MS, NULL, error) ||
        !run_repeatedly(trial, class, class->min_runs, class->max_runs,
                        mode == SL_BENCH_STEP ? PATIENCE_MS : LONG_PATIENCE_MS, times, error))
        return false;
    if (setup->engine->device->is_cuda != is_cuda)
        return sl_fail(error, SL_ERROR_DEVICE, "%s", setup->engine->reason);
    return !class->check || (!setup->reference && !setup->folder) || class->check(trial, error);
}

static bool time_case(SlBench *setup, const SlBenchCase *bench, SlSource *input,
                      SlBenchTimes *times, GError **error)
{
    static const SlTrialClass *const classes[] = {
        [SL_BENCH_STEP] = &sl_step_trial,       [SL_BENCH_LIVE] = &sl_live_trial,
        [SL_BENCH_PREVIEW] = &sl_preview_trial, [SL_BENCH_STREAM] = &sl_stream_trial,
        [SL_BENCH_GROWTH] = &sl_growth_trial,   [SL_BENCH_PAIR] = &sl_pair_trial};
    const SlTrialClass *class = classes[bench->mode];
    g_auto(SlBenchTrial) trial = {.setup = setup, .bench = *bench, .input = input};
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(double));
    bool is_done = run_trial(&trial, class, runs, error);
    if (class->end)
        class->end(&trial);
    if (!is_done)
        return false;
    g_array_sort(runs, compare_times);
    bool is_step = bench->mode == SL_BENCH_STEP;
    int divisor = is_step ? MAX(bench->divisor, 1) : 1;
    *times = (SlBenchTimes){percentile(runs, class->percentile) / divisor,
                            (percentile(runs, 0.75) - percentile(runs, 0.25)) / divisor,
                            is_step ? floor_ms(&trial) / divisor : NAN};
    return true;
}

bool sl_bench_time(SlBench *setup, const SlBenchCase *bench, SlSource *input, SlBenchTimes *times,
                   GError **error)
{
    if (bench->mode != SL_BENCH_GROWTH)
        return time_case(setup, bench, input, times, error);
    g_autoptr(SlSource) tenth = sl_bench_tenth_of(input);
    SlBenchTimes of_tenth;
    if (!time_case(setup, bench, tenth, &of_tenth, error) ||
        !time_case(setup, bench, input, times, error))
        return false;
    times->floor = 10 * of_tenth.ms;
    return true;
}
