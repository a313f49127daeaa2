#include "core/export/export-walk.h"

#include "core/engine/device-pool.h"
#include "core/export/estimate.h"

#include <stdatomic.h>

typedef struct Scheduler Scheduler;

typedef struct {
    Scheduler *scheduler;
    double fraction; /* of its own slabs */
} Slot;

struct Scheduler {
    SlExportRun *run;
    int step, workers;
    SlSpan slices;
    int64_t turn; /* slices */
    SlSliceSink sink;
    Slot slots[SL_MAX_WORKERS];
    atomic_bool has_failed;

    GMutex lock; /* guards the rest, the slots, and the accumulator and costs of the run */
    GCond changed;
    int64_t written; /* slices, through the time points */
    SlStatus status; /* of the first failure */
    GError *error;
};

static bool is_cancelled(void *data, int step)
{
    Scheduler *scheduler = ((const Slot *)data)->scheduler;
    const SlMonitor *monitor = scheduler->run->monitor;
    return scheduler->has_failed ||
           (monitor && monitor->is_cancelled && monitor->is_cancelled(monitor->data, step));
}

/* The monitor hears only from the first worker, which is on the engine's thread. */
static void report_progress(void *data, int step, double fraction)
{
    Slot *slot = data;
    Scheduler *scheduler = slot->scheduler;
    double sum = 0;
    g_mutex_lock(&scheduler->lock);
    slot->fraction = fraction;
    for (int i = 0; i < scheduler->workers; i++)
        sum += scheduler->slots[i].fraction;
    g_mutex_unlock(&scheduler->lock);
    const SlMonitor *monitor = scheduler->run->monitor;
    if (slot == scheduler->slots && monitor && monitor->progress)
        monitor->progress(monitor->data, step, sum / scheduler->workers);
}

/* Takes the error. The first failure counts, since the others follow from it. */
static void fail(Scheduler *scheduler, SlStatus status, GError **error)
{
    g_mutex_lock(&scheduler->lock);
    if (!scheduler->has_failed) {
        scheduler->status = status;
        scheduler->error = g_steal_pointer(error);
    }
    g_clear_error(error);
    scheduler->has_failed = true;
    g_cond_broadcast(&scheduler->changed);
    g_mutex_unlock(&scheduler->lock);
}

/* A worker that fails first waits for its last slab to be written. That cannot hang: the slabs
 * before it are other workers', which either write them or fail with nothing left to wait for. */
static bool take_in_order(void *data, SlBox box, const void *samples, GError **error)
{
    Scheduler *scheduler = data;
    int64_t position = box.t * scheduler->slices.count + box.z.start - scheduler->slices.start;
    g_mutex_lock(&scheduler->lock);
    while (scheduler->written != position && !scheduler->has_failed)
        g_cond_wait(&scheduler->changed, &scheduler->lock);
    g_mutex_unlock(&scheduler->lock);
    g_autoptr(GError) fault = NULL;
    if (!scheduler->has_failed && !scheduler->sink.take(scheduler->sink.data, box, samples, &fault))
        fail(scheduler, SL_FAILED, &fault);
    if (scheduler->has_failed)
        return sl_fail(error, SL_ERROR_CANCELLED, _("stopped"));
    g_mutex_lock(&scheduler->lock);
    scheduler->written += box.z.count;
    g_cond_broadcast(&scheduler->changed);
    g_mutex_unlock(&scheduler->lock);
    return true;
}

static void walk_share(SlEngine *engine, int worker, void *data)
{
    Scheduler *scheduler = data;
    const SlMonitor monitor = {is_cancelled, report_progress, NULL, &scheduler->slots[worker]};
    g_auto(SlExportRun) own = {.job = scheduler->run->job, .monitor = &monitor};
    g_autoptr(GError) error = NULL;
    if (!sl_export_run_begin(&own, engine, &error)) {
        fail(scheduler, SL_FAILED, &error);
        return;
    }
    SlStatus status = sl_walk_turns(
        &own.evaluation, sl_plan_node(own.evaluation.plan, scheduler->step), scheduler->slices,
        (SlTurns){scheduler->turn, worker, scheduler->workers}, own.accumulator,
        (SlSliceSink){scheduler->sink.take ? take_in_order : NULL, scheduler}, &monitor);
    g_mutex_lock(&scheduler->lock);
    if (status == SL_OK)
        status = sl_accumulator_absorb(scheduler->run->accumulator, own.accumulator);
    for (int step = 0; step <= scheduler->step; step++) {
        SlStepCost *sum = &scheduler->run->evaluation.costs[step],
                   cost = own.evaluation.costs[step];
        *sum = (SlStepCost){sum->ms + cost.ms, sum->ran_on_cpu || cost.ran_on_cpu,
                            sum->ran_on_cuda || cost.ran_on_cuda};
    }
    g_mutex_unlock(&scheduler->lock);
    if (status != SL_OK)
        fail(scheduler, status, &own.evaluation.error);
}

SlStatus sl_export_walk(SlExportRun *run, int step, SlSpan slices, SlSliceSink sink)
{
    SlEngine *engine = run->evaluation.engine;
    const SlNode *node = sl_plan_node(run->evaluation.plan, step);
    if (!engine->pool || node->info.shape.t * slices.count == 1 ||
        sl_export_estimate(run).whole_step)
        return sl_walk_slabs_into(&run->evaluation, node, slices, run->accumulator, sink,
                                  run->monitor);

    int workers = sl_device_pool_size(engine->pool);
    int64_t turn = MIN(sl_slab_size(node, slices, engine->device).slices,
                       sl_divide_up(slices.count, node->info.shape.t < workers ? workers : 1));
    Scheduler scheduler = {
        .run = run, .step = step, .workers = workers, .slices = slices, .turn = turn, .sink = sink};
    for (int i = 0; i < workers; i++)
        scheduler.slots[i].scheduler = &scheduler;
    g_mutex_init(&scheduler.lock);
    g_cond_init(&scheduler.changed);
    sl_device_pool_run(engine->pool, walk_share, &scheduler);
    g_mutex_clear(&scheduler.lock);
    g_cond_clear(&scheduler.changed);
    run->evaluation.error = scheduler.error;
    return scheduler.status;
}
