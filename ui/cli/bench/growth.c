/* All of a long series through the slabs of an export, with each step's findings gathered. */
#include "core/stream/slabs.h"
#include "ui/cli/bench/check.h"

typedef struct {
    SlShape shape;
    float *samples; /* of the last slice that was computed */
} Last;

static bool read_part(SlSource *source, SlBox box, float *samples, GError **error)
{
    return sl_source_read(source->state, box, samples, error);
}

SlSource *sl_bench_tenth_of(SlSource *input)
{
    static const SlSourceClass class = {
        .format = "memory", .read = read_part, .free_state = (GDestroyNotify)sl_source_unref, NULL};
    SlSource *tenth = sl_source_new(&class, input->name, sl_source_ref(input));
    SlShape *shape = &tenth->info.shape;
    *shape = input->info.shape;
    *(shape->t > 1 ? &shape->t : shape->z > 1 ? &shape->z : &shape->y) /= 10;
    return tenth;
}

static int64_t slice_samples(SlShape shape)
{
    return shape.c * shape.y * shape.x;
}

static bool keep_last_slice(void *data, SlBox box, const void *samples,
                            G_GNUC_UNUSED GError **error)
{
    const Last *last = data;
    int64_t count = slice_samples(last->shape);
    memcpy(last->samples, (const float *)samples + (box.z.count - 1) * count,
           count * sizeof(float));
    return true;
}

static bool begin(SlBenchTrial *trial, GError **error)
{
    Last *last = trial->state = g_new0(Last, 1);
    last->shape = trial->input->info.shape; /* which the steps of these cases keep */
    return SL_ALLOCATE(last->samples, slice_samples(last->shape)) == SL_OK ||
           sl_fail_for_memory(error);
}

static void end(SlBenchTrial *trial)
{
    if (trial->state)
        g_free(((Last *)trial->state)->samples);
    g_free(trial->state);
}

static bool walk(SlBenchTrial *trial, GError **error)
{
    Last *last = trial->state;
    int steps = sl_recipe_length(trial->recipe);
    sl_cache_clear(&trial->setup->engine->cache);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, trial->setup->engine, trial->input, trial->recipe, NULL);
    const SlNode *node = sl_trial_node(&evaluation, steps - 1, error);
    if (!node)
        return false;
    g_assert(sl_shape_equal(node->info.shape, last->shape));
    g_autoptr(SlAccumulator) accumulator = sl_accumulator_new(evaluation.plan, steps);
    if (sl_walk_slabs_into(&evaluation, node, (SlSpan){0, last->shape.z}, accumulator,
                           (SlSliceSink){keep_last_slice, last}, NULL) != SL_OK)
        return sl_fail(error, SL_ERROR_DATA, "%s", evaluation.error->message);
    for (int step = 0; step < steps; step++) {
        SlSpan slices;
        sl_accumulator_overlaps(accumulator, step, &slices);
        sl_findings_unref(sl_accumulator_sum(accumulator, step, evaluation.costs[step]));
    }
    return true;
}

static bool check(SlBenchTrial *trial, GError **error)
{
    const Last *last = trial->state;
    SlBox box = sl_box_slice(last->shape, last->shape.t - 1, last->shape.z - 1);
    return !trial->setup->reference ||
           sl_trial_check_samples(trial, box, last->samples, NULL, error);
}

const SlTrialClass sl_growth_trial = {3, 3, 1, 0.5, begin, walk, check, end};
