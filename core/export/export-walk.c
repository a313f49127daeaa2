#include "core/export/export-walk.h"

#include "core/engine/device-pool.h"
#include "core/export/estimate.h"

#include <stdatomic.h>

typedef struct Scheduler Scheduler;

typedef struct {
    Scheduler *scheduler;
    double fraction;      /* of its own slabs */
    GAsyncQueue *permits; /* one lets it write its next slab; one passes among all workers */
} Slot;

struct Scheduler {
    SlExportRun *run;
    int step, workers;
    SlSpan slices;
    int64_t turn; /* slices */
    SlSliceSink sink;
    const SlSideOutput *sides;
    Slot slots[SL_MAX_WORKERS];
    atomic_bool has_failed;

    GMutex lock;     /* guards the rest, the slots, and the accumulator and costs of the run */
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
    g_mutex_unlock(&scheduler->lock);
    for (int i = 0; i < scheduler->workers; i++)
        g_async_queue_push(scheduler->slots[i].permits, scheduler);
}

/* A worker that fails first waits for its last slab to be written. That cannot hang: the slabs
 * before it are other workers', which either write them or fail with nothing left to wait for. */
static bool take_in_order(void *data, SlBox box, const void *samples, GError **error)
{
    Slot *slot = data;
    Scheduler *scheduler = slot->scheduler;
    g_async_queue_pop(slot->permits);
    g_autoptr(GError) fault = NULL;
    if (!scheduler->has_failed && !scheduler->sink.take(scheduler->sink.data, box, samples, &fault))
        fail(scheduler, SL_FAILED, &fault);
    if (scheduler->has_failed)
        return sl_fail(error, SL_ERROR_CANCELLED, _("stopped"));
    int64_t end = sl_span_end(box.z) - scheduler->slices.start;
    bool ends_turn = end % scheduler->turn == 0 || end == scheduler->slices.count;
    int64_t next = (slot - scheduler->slots + ends_turn) % scheduler->workers;
    g_async_queue_push(scheduler->slots[next].permits, scheduler);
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
        (SlSliceSink){scheduler->sink.take ? take_in_order : NULL, &scheduler->slots[worker]},
        scheduler->sides, &monitor);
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

SlStatus sl_export_walk(SlExportRun *run, int step, SlSpan slices, SlSliceSink sink,
                        const SlSideOutput *sides)
{
    SlEngine *engine = run->evaluation.engine;
    const SlNode *node = sl_plan_node(run->evaluation.plan, step);
    if (!engine->pool || node->info.shape.t * slices.count == 1 ||
        sl_export_estimate(run).whole_step)
        return sl_walk_turns(&run->evaluation, node, slices, (SlTurns){slices.count, 0, 1},
                             run->accumulator, sink, sides, run->monitor);

    int workers = sl_device_pool_size(engine->pool);
    int64_t turn = MIN(sl_slab_size(node, slices, engine->device).slices,
                       sl_divide_up(slices.count, node->info.shape.t < workers ? workers : 1));
    Scheduler scheduler = {.run = run,
                           .step = step,
                           .workers = workers,
                           .slices = slices,
                           .turn = turn,
                           .sink = sink,
                           .sides = sides};
    for (int i = 0; i < workers; i++)
        scheduler.slots[i] = (Slot){&scheduler, 0, g_async_queue_new()};
    g_async_queue_push(scheduler.slots[0].permits, &scheduler);
    g_mutex_init(&scheduler.lock);
    sl_device_pool_run(engine->pool, walk_share, &scheduler);
    g_mutex_clear(&scheduler.lock);
    for (int i = 0; i < workers; i++)
        g_async_queue_unref(scheduler.slots[i].permits);
    run->evaluation.error = scheduler.error;
    return scheduler.status;
}
