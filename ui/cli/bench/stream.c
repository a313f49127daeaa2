/* A whole volume through the slabs of an export, with host memory in place of the files. */
#include "core/io/common/file.h"
#include "core/io/common/parallel.h"
#include "core/stream/slabs.h"
#include "ui/cli/bench/check.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* One core copies more slowly than the bus. */
#define COPIERS 32

typedef struct {
    SlShape shape;
    int64_t slice_samples;
    float *samples;
} Volume;

typedef struct {
    float *to;
    const float *from;
    int64_t count;
} Copy;

/* The memory's bandwidth is the limit, and memcpy() would read the target before writing it. */
static void copy_past_cache(float *to, const float *from, int64_t count)
{
    int64_t done = 0;
#ifdef __SSE2__
    for (; done < count && (uintptr_t)(to + done) % sizeof(__m128) != 0; done++)
        to[done] = from[done];
    for (; done + 4 <= count; done += 4)
        _mm_stream_ps(to + done, _mm_loadu_ps(from + done));
    _mm_sfence();
#endif
    memcpy(to + done, from + done, (count - done) * sizeof(float));
}

static bool copy_part(const void *data, int64_t index, G_GNUC_UNUSED GError **error)
{
    const Copy *copy = data;
    int64_t start = index * copy->count / COPIERS, end = (index + 1) * copy->count / COPIERS;
    copy_past_cache(copy->to + start, copy->from + start, end - start);
    return true;
}

static bool keep_slices(void *data, SlBox box, const void *samples, GError **error)
{
    const Volume *volume = data;
    Copy copy = {volume->samples + box.z.start * volume->slice_samples, samples,
                 box.z.count * volume->slice_samples};
    return sl_run_tasks(COPIERS, copy_part, &copy, error);
}

/* The counts, for three quarters as many angles as bins, and the slices. */
bool sl_bench_fits(const SlBench *setup, const SlBenchCase *bench)
{
    if (bench->input == SL_BENCH_ROCK) /* the cube, and the checking engine's copy */
        return pow(setup->side / 4.0, 3) * 7 * sizeof(float) <
               (double)setup->engine->cpu->memory_budget;
    if (bench->input == SL_BENCH_CONE) /* the views, and the slices twice */
        return pow(sl_bench_cone_side(setup->side), 3) * 3.5 * sizeof(float) <
               (double)setup->engine->cpu->memory_budget;
    double per_voxel = (bench->input == SL_BENCH_COUNTS ? 0.75 * sizeof(uint16_t) : 0) +
                       (bench->mode == SL_BENCH_STREAM ? sizeof(float) : 0);
    return pow(setup->side / 2.0, 3) * per_voxel < (double)setup->engine->cpu->memory_budget;
}

static bool allocate_volume(SlBenchTrial *trial, GError **error)
{
    Volume *volume = trial->state = g_new0(Volume, 1);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, trial->setup->engine, trial->input, trial->recipe, NULL);
    const SlNode *node = sl_trial_node(&evaluation, sl_recipe_length(trial->recipe) - 1, error);
    if (!node)
        return false;
    volume->shape = node->info.shape;
    volume->slice_samples = sl_box_samples(sl_box_slice(volume->shape, 0, 0), volume->shape);
    volume->samples = sl_try_allocate(volume->shape.z * volume->slice_samples, sizeof(float),
                                      trial->bench.name, error);
    return volume->samples != NULL;
}

static void free_volume(SlBenchTrial *trial)
{
    if (trial->state)
        g_free(((Volume *)trial->state)->samples);
    g_free(trial->state);
}

static bool stream(SlBenchTrial *trial, GError **error)
{
    Volume *volume = trial->state;
    int steps = sl_recipe_length(trial->recipe);
    sl_cache_clear(&trial->setup->engine->cache);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, trial->setup->engine, trial->input, trial->recipe, NULL);
    g_autoptr(SlAccumulator) accumulator = sl_accumulator_new(evaluation.plan, steps);
    return sl_walk_slabs_into(&evaluation, sl_plan_node(evaluation.plan, steps - 1),
                              (SlSpan){0, volume->shape.z}, accumulator,
                              (SlSliceSink){keep_slices, volume}, NULL) == SL_OK ||
           sl_fail(error, SL_ERROR_DATA, "%s", evaluation.error->message);
}

static bool check_some_slices(SlBenchTrial *trial, GError **error)
{
    const Volume *volume = trial->state;
    return !trial->setup->reference ||
           sl_trial_check_some_slices(trial, volume->shape, volume->samples, error);
}

const SlTrialClass sl_stream_trial = {
    1, 3, 1, 0.5, allocate_volume, stream, check_some_slices, free_volume};
