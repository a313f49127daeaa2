#include "ui/gtk/dialogs/batch-job.h"

#include "core/recipe/learning.h"
#include "core/session/workspace.h"

#include <stdatomic.h>

struct SlBatchJob {
    SlBatch batch;
    SlEngineOptions options;
    SlLocation *folder; /* owns the texts of batch.folder and batch.open */
    SlSource *painted;  /* the window's input, or NULL */
    GThread *thread;
    GAsyncQueue *outcomes;
    atomic_bool is_stopped;
    _Atomic double fraction;
    char *_Atomic verdict;
};

static bool is_cancelled(void *data, G_GNUC_UNUSED int step)
{
    return ((SlBatchJob *)data)->is_stopped;
}

static void note_progress(void *data, double fraction)
{
    ((SlBatchJob *)data)->fraction = fraction;
}

static char *describe(const SlCheckpoint *checkpoint, bool was_skipped)
{
    if (checkpoint->error)
        return g_strdup(sl_checkpoint_cause(checkpoint, checkpoint->error));
    if (was_skipped)
        return g_strdup(_("Finished earlier"));
    return checkpoint->warnings->len > 0 ? g_strdup_printf(_("Done, with a warning: %s"),
                                                           (char *)checkpoint->warnings->pdata[0])
                                         : g_strdup(_("Done"));
}

static void note_outcome(void *data, const char *input, const SlCheckpoint *checkpoint,
                         bool was_skipped)
{
    SlBatchOutcome outcome = {g_strdup(input), describe(checkpoint, was_skipped),
                              checkpoint->error != NULL};
    g_async_queue_push(((SlBatchJob *)data)->outcomes, g_memdup2(&outcome, sizeof outcome));
}

static void *work(void *data)
{
    SlBatchJob *job = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(SlDevicePool) pool =
        sl_device_pool_new(&job->options, &job->options.device, 1, &error);
    SlExport *each = &job->batch.job;
    if (pool && job->painted) {
        g_autoptr(SlRecipe) steps = each->recipe;
        g_autoptr(SlRecipe) learned =
            sl_recipe_learn(sl_device_pool_engine(pool), job->painted, steps,
                            &(SlMonitor){.is_cancelled = is_cancelled, .data = job});
        each->recipe = sl_recipe_for_other_image(learned);
    }
    SlBatchCounts counts;
    job->verdict = pool && sl_batch_run(pool, &job->batch, &counts, &error)
                       ? sl_batch_counts_describe(counts)
                       : g_strdup(error->message);
    return NULL;
}

SlBatchJob *sl_batch_job_start(const SlBatch *batch, SlSource *painted,
                               const SlEngineOptions *options)
{
    SlBatchJob *job = g_new0(SlBatchJob, 1);
    job->options = *options;
    job->painted = painted ? sl_source_ref(painted) : NULL;
    job->outcomes = g_async_queue_new_full((GDestroyNotify)sl_batch_outcome_free);
    job->batch = *batch;
    job->batch.inputs = (const char *const *)g_strdupv((char **)batch->inputs);
    job->folder = sl_location_new(batch->folder, &batch->open);
    job->batch.folder = job->folder->name;
    job->batch.open = job->folder->options;
    job->batch.job.recipe = sl_recipe_ref(batch->job.recipe);
    job->batch.hides_folder = true;
    job->batch.is_cancelled = is_cancelled;
    job->batch.progress = note_progress;
    job->batch.finished = note_outcome;
    job->batch.data = job;
    job->thread = g_thread_new("slicelens-batch", work, job);
    return job;
}

void sl_batch_job_stop(SlBatchJob *job)
{
    job->is_stopped = true;
}

void sl_batch_job_free(SlBatchJob *job)
{
    sl_batch_job_stop(job);
    g_thread_join(job->thread);
    g_async_queue_unref(job->outcomes);
    g_strfreev((char **)job->batch.inputs);
    sl_location_unref(job->folder);
    sl_recipe_unref(job->batch.job.recipe);
    g_clear_pointer(&job->painted, sl_source_unref);
    g_free(job->verdict);
    g_free(job);
}

double sl_batch_job_fraction(SlBatchJob *job)
{
    return job->fraction;
}

SlBatchOutcome *sl_batch_job_take_outcome(SlBatchJob *job)
{
    return g_async_queue_try_pop(job->outcomes);
}

void sl_batch_outcome_free(SlBatchOutcome *outcome)
{
    g_free(outcome->input);
    g_free(outcome->text);
    g_free(outcome);
}

const char *sl_batch_job_verdict(SlBatchJob *job)
{
    return job->verdict;
}
