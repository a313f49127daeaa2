#include "core/jobs/batch.h"

#include "core/jobs/batch-input.h"
#include "core/jobs/batch-summary.h"
#include "core/recipe/learning.h"

typedef struct {
    const SlBatch *batch;
    SlBatchContext context;
    guint stride, total; /* between this shard's inputs, and their number */

    GMutex lock; /* guards the rest */
    guint taken;
    SlBatchCounts counts;
    double fractions[SL_MAX_WORKERS]; /* of the inputs at work */
    GError *error;                    /* ends the batch */
} Run;

typedef struct {
    Run *run;
    int worker;
} Slot;

static bool is_cancelled(void *data, int step)
{
    const SlBatch *batch = ((const Slot *)data)->run->batch;
    return batch->is_cancelled && batch->is_cancelled(batch->data, step);
}

static void report_progress(void *data, G_GNUC_UNUSED int step, double fraction)
{
    const Slot *slot = data;
    Run *run = slot->run;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    run->fractions[slot->worker] = fraction;
    double worked = run->counts.done + run->counts.failed;
    for (int i = 0; i < SL_MAX_WORKERS; i++)
        worked += run->fractions[i];
    /* What is skipped takes no time, and would spoil the estimate of the time left. */
    if (run->batch->progress)
        run->batch->progress(run->batch->data, worked / MAX(run->total - run->counts.skipped, 1));
}

static void count(Slot *slot, const SlBatchInput *input, const SlCheckpoint *checkpoint,
                  bool was_skipped)
{
    Run *run = slot->run;
    g_mutex_lock(&run->lock);
    SlBatchCounts *counts = &run->counts;
    ++*(was_skipped ? &counts->skipped : checkpoint->error ? &counts->failed : &counts->done);
    run->fractions[slot->worker] = 0;
    if (run->batch->finished)
        run->batch->finished(run->batch->data, input->given, checkpoint, was_skipped);
    g_mutex_unlock(&run->lock);
    report_progress(slot, 0, 0);
}

static bool process(Slot *slot, SlEngine *engine, const SlBatchInput *input, GError **error)
{
    const SlMonitor monitor = {is_cancelled, report_progress, NULL, slot};
    bool was_skipped;
    g_autoptr(SlCheckpoint) checkpoint =
        sl_batch_input_run(&slot->run->context, input, engine, &monitor, &was_skipped, error);
    if (checkpoint)
        count(slot, input, checkpoint, was_skipped);
    return checkpoint != NULL;
}

/* Shards take the inputs in turn, since neighbours are often alike in size. */
static const SlBatchInput *take_input(Run *run)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    if (run->error || run->taken == run->total)
        return NULL;
    int64_t index = run->batch->shard.index + (int64_t)run->stride * run->taken++;
    return &g_array_index(run->context.folder->inputs, SlBatchInput, index);
}

static void work(SlEngine *engine, int worker, void *data)
{
    Run *run = data;
    Slot slot = {run, worker};
    for (const SlBatchInput *input; !is_cancelled(&slot, 0) && (input = take_input(run));) {
        g_autoptr(GError) error = NULL;
        if (process(&slot, engine, input, &error))
            continue;
        g_mutex_lock(&run->lock);
        run->error = run->error ? run->error : g_steal_pointer(&error);
        g_mutex_unlock(&run->lock);
    }
}

bool sl_batch_run(SlDevicePool *pool, const SlBatch *batch, SlBatchCounts *counts, GError **error)
{
    *counts = (SlBatchCounts){0};
    const SlStep *tied = sl_recipe_find_tied_step(batch->job.recipe);
    if (tied && batch->inputs[0] && batch->inputs[1])
        return sl_fail(error, SL_ERROR_USAGE,
                       _("%s: its examples belong to one image; run that one with --save-recipe, "
                         "and give the batch that recipe"),
                       tied->op->id);
    g_autoptr(SlBatchFolder) folder = sl_batch_folder_new(
        batch->folder, batch->inputs, batch->hides_folder, &batch->job, &batch->open);
    if (!sl_batch_summary_check(folder, error) || !sl_batch_folder_make(folder, error))
        return false;
    Run run = {
        .batch = batch,
        .context = {batch, folder, sl_digest_settings(&batch->job, &batch->open)},
        .stride = (guint)MAX(batch->shard.count, 1),
        .total = (guint)sl_shard_span(batch->shard, (SlSpan){0, folder->inputs->len}).count,
    };
    g_mutex_init(&run.lock);
    sl_device_pool_run(pool, work, &run);
    g_mutex_clear(&run.lock);
    *counts = run.counts;
    if (run.error) {
        g_propagate_error(error, run.error);
        return false;
    }
    return sl_batch_summary_write(folder, sl_batch_settings(&run.context, batch->extension),
                                  error) &&
           (counts->done + counts->skipped + counts->failed == (int)run.total ||
            sl_fail(error, SL_ERROR_CANCELLED, _("stopped; another run continues from here")));
}

char *sl_batch_counts_describe(SlBatchCounts counts)
{
    return g_strdup_printf(_("%d done, %d skipped as finished, %d failed"), counts.done,
                           counts.skipped, counts.failed);
}
