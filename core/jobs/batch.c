#include "core/jobs/batch.h"

#include "core/data/number.h"
#include "core/jobs/batch-folder.h"

#include <math.h>

typedef struct {
    const SlBatch *batch;
    const SlBatchFolder *folder;
    SlDigest settings;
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

/* The step's name or operation, numbered from the second step that has it. */
static char *column_prefix(const SlRecipe *recipe, int index)
{
    const SlStep *step = sl_recipe_step(recipe, index);
    const char *label = step->name ? step->name : step->op->id;
    int number = 1;
    for (int i = 0; i < index; i++) {
        const SlStep *other = sl_recipe_step(recipe, i);
        number += g_str_equal(label, other->name ? other->name : other->op->id);
    }
    return number > 1 ? g_strdup_printf("%s#%d", label, number) : g_strdup(label);
}

static void add_values(SlCheckpoint *checkpoint, const SlRecipe *recipe, const GPtrArray *findings)
{
    for (guint step = 0; step < findings->len; step++) {
        const SlFindings *found = findings->pdata[step];
        g_autofree char *prefix = column_prefix(recipe, (int)step);
        for (guint i = 0; found && i < found->results.values->len; i++) {
            SlNamedValue named = g_array_index(found->results.values, SlNamedValue, i);
            if (!isfinite(named.value))
                continue;
            g_ptr_array_add(checkpoint->columns, g_strconcat(prefix, ".", named.name, NULL));
            g_ptr_array_add(checkpoint->values, g_strdup(sl_number_format(named.value).text));
        }
    }
}

static bool apply(Slot *slot, SlEngine *engine, const SlBatchInput *input, SlCheckpoint *checkpoint,
                  GError **error)
{
    const SlBatch *batch = slot->run->batch;
    const SlBatchFolder *folder = slot->run->folder;
    g_autoptr(SlSource) source = sl_source_open(input->given, &batch->open, error);
    if (!source)
        return false;
    const char *extensions[] = {"json", "csv", batch->extension, NULL};
    char *name = sl_batch_folder_claim(folder, input, checkpoint->name, extensions, error);
    if (!name)
        return false;
    g_free(checkpoint->name);
    checkpoint->name = name;

    g_autofree char *report = sl_batch_folder_file(folder, name, "json");
    g_autofree char *table = sl_batch_folder_file(folder, name, "csv");
    g_autofree char *image =
        batch->extension ? sl_batch_folder_file(folder, name, batch->extension) : NULL;
    SlExport job = batch->job;
    job.input = source;
    job.image_path = image;
    job.report_path = report;
    job.table_path = table;
    job.table_is_optional = true;
    const SlMonitor monitor = {is_cancelled, report_progress, NULL, slot};
    g_autoptr(GPtrArray) findings =
        sl_engine_export(engine, &job, &monitor, checkpoint->warnings, error);
    if (!findings)
        return false;
    g_autoptr(GPtrArray) warnings = sl_source_list_warnings(source);
    for (guint i = 0; i < warnings->len; i++)
        g_ptr_array_insert(checkpoint->warnings, (int)i, g_strdup(warnings->pdata[i]));
    add_values(checkpoint, job.recipe, findings);
    if (image)
        sl_checkpoint_add_file(checkpoint, image);
    if (sl_export_last_table(findings))
        sl_checkpoint_add_file(checkpoint, table);
    sl_checkpoint_add_file(checkpoint, report);
    return true;
}

static bool is_finished(const Run *run, const SlCheckpoint *checkpoint, SlDigest content)
{
    bool holds =
        !run->batch->is_forced && sl_checkpoint_vouches(checkpoint, run->settings, content);
    for (guint i = 0; holds && i < checkpoint->files->len; i++)
        holds = sl_checkpoint_finds_file(checkpoint, i, run->folder->path);
    return holds;
}

static void count(Slot *slot, const SlCheckpoint *checkpoint, bool was_skipped)
{
    Run *run = slot->run;
    g_mutex_lock(&run->lock);
    SlBatchCounts *counts = &run->counts;
    ++*(was_skipped ? &counts->skipped : checkpoint->error ? &counts->failed : &counts->done);
    run->fractions[slot->worker] = 0;
    if (run->batch->finished)
        run->batch->finished(run->batch->data, checkpoint, was_skipped);
    g_mutex_unlock(&run->lock);
    report_progress(slot, 0, 0);
}

static bool process(Slot *slot, SlEngine *engine, const SlBatchInput *input, GError **error)
{
    SlDigest content = sl_digest_input(input->given);
    g_autoptr(SlCheckpoint) earlier = sl_checkpoint_load(input->checkpoint_path);
    if (is_finished(slot->run, earlier, content)) {
        count(slot, earlier, true);
        return true;
    }
    g_autoptr(SlCheckpoint) checkpoint =
        sl_checkpoint_new(input->given, slot->run->settings, content);
    checkpoint->name = earlier ? g_strdup(earlier->name) : NULL;
    g_autoptr(GError) fault = NULL;
    if (!apply(slot, engine, input, checkpoint, &fault))
        checkpoint->error = g_strdup(fault->message);
    if (fault && is_cancelled(slot, 0))
        return true;
    if (!sl_checkpoint_save(checkpoint, input->checkpoint_path, error))
        return false;
    count(slot, checkpoint, false);
    return true;
}

/* Shards take the inputs in turn, since neighbours are often alike in size. */
static const SlBatchInput *take_input(Run *run)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    if (run->error || run->taken == run->total)
        return NULL;
    int64_t index = run->batch->shard.index + (int64_t)run->stride * run->taken++;
    return &g_array_index(run->folder->inputs, SlBatchInput, index);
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
    g_autoptr(SlBatchFolder) folder = sl_batch_folder_open(batch->folder, batch->inputs, error);
    if (!folder)
        return false;
    g_autofree char *settings =
        g_strconcat(sl_digest_settings(&batch->job, &batch->open).text, batch->extension, NULL);
    Run run = {
        .batch = batch,
        .folder = folder,
        .settings = sl_digest_text(settings),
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
    return sl_batch_folder_summarize(folder, run.settings, error) &&
           (counts->done + counts->skipped + counts->failed == (int)run.total ||
            sl_fail(error, SL_ERROR_CANCELLED, _("stopped; another run continues from here")));
}

char *sl_batch_counts_describe(SlBatchCounts counts)
{
    return g_strdup_printf(_("%d done, %d skipped as finished, %d failed"), counts.done,
                           counts.skipped, counts.failed);
}
