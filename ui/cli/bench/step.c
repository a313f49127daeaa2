/* The last step of a case, as the evaluator runs it. */
#include "core/engine/block.h"
#include "ui/cli/bench/check.h"

typedef bool (*ResultFunc)(SlBenchTrial *trial, const SlNode *node, const SlBlock *result,
                           GError **error);

static bool evaluate(SlBenchTrial *trial, int step, ResultFunc use, GError **error)
{
    g_auto(SlEvaluation) evaluation;
    sl_engine_want_columns(trial->setup->engine, trial->bench.columns);
    sl_evaluation_begin(&evaluation, trial->setup->engine, trial->input, trial->recipe, NULL);
    evaluation.keeps_to_device = true;
    const SlNode *node = sl_trial_node(&evaluation, step, error);
    SL_BLOCK result = {0};
    if (!node)
        return false;
    if (sl_evaluate(&evaluation, node, sl_box_whole(node->info.shape, 0), &result) != SL_OK)
        return sl_fail(error, SL_ERROR_DATA, "%s", evaluation.error->message);
    if (use)
        return use(trial, node, &result, error);
    if (step == SL_STEP_INPUT)
        return true;

    if (evaluation.costs[step].ms == 0)
        return sl_fail(error, SL_ERROR_DATA, _("the last step did not run"));
    trial->result_samples = sl_box_samples(result.entry->box, node->info.shape);
    if (!trial->bench.moving) {
        sl_cache_drop(&trial->setup->engine->cache, node->key);
        if (trial->bench.box_count == 0) /* there the fit only reads the file */
            sl_cache_drop(&trial->setup->engine->cache, node->fit_key);
    }
    return true;
}

static bool load_input(SlBenchTrial *trial, GError **error)
{
    return evaluate(trial, SL_STEP_INPUT, NULL, error);
}

static bool run_step(SlBenchTrial *trial, GError **error)
{
    return evaluate(trial, sl_recipe_length(trial->recipe) - 1, NULL, error);
}

static bool check_and_save(SlBenchTrial *trial, const SlNode *node, const SlBlock *result,
                           GError **error)
{
    const SlBench *setup = trial->setup;
    SlBox box = sl_box_whole(node->info.shape, 0);
    SL_BLOCK on_host = {0};
    if (sl_block_cut(&on_host, result->entry, node->info.shape, box, setup->engine->cpu) != SL_OK)
        return sl_fail(error, SL_ERROR_MEMORY, _("not enough memory to check the result"));
    if (setup->folder) {
        g_autofree char *path = g_strdup_printf("%s/%s-%s.npy", setup->folder, trial->bench.name,
                                                node->op ? "result" : "input");
        if (!sl_bench_save(path, &node->info, on_host.data, error))
            return false;
    }
    if (node->op && setup->reference && trial->bench.input == SL_BENCH_CONE)
        return sl_trial_check_some_slices(trial, node->info.shape, on_host.data, error);
    return !node->op || !setup->reference ||
           sl_trial_check_samples(trial, box, on_host.data, sl_entry_findings(result->entry),
                                  error);
}

/* A moving parameter goes back to the case's own value, which is the one that peers are given. */
static bool check_step(SlBenchTrial *trial, GError **error)
{
    return sl_trial_make_recipe(trial, error) &&
           (!trial->setup->folder || evaluate(trial, SL_STEP_INPUT, check_and_save, error)) &&
           evaluate(trial, sl_recipe_length(trial->recipe) - 1, check_and_save, error);
}

/* The cache keeps a few results of a step, and takes new memory for each of them at first. */
const SlTrialClass sl_step_trial = {3, 31, 5, 0.5, load_input, run_step, check_step, NULL};
