/* Deals the slabs of an export among the workers, and hands their slices on in order. */
#include "core/engine/device-pool.h"
#include "core/export/export-run.h"

#include <stdatomic.h>

typedef struct Deal Deal;

typedef struct {
    Deal *deal;
    double fraction; /* of its own slabs */
} Seat;

struct Deal {
    SlExportRun *run;
    int step, workers;
    SlSpan slices;
    int64_t turn; /* slices */
    SlSliceSink sink;
    Seat seats[SL_CREW_MAX_WORKERS];
    atomic_bool has_failed;

    GMutex lock; /* guards the rest, the seats, and the tally and costs of the run */
    GCond changed;
    int64_t written; /* slices, through the time points */
    SlStatus status; /* of the first failure */
    GError *error;
};

static bool is_cancelled(void *data, int step)
{
    Deal *deal = ((const Seat *)data)->deal;
    const SlMonitor *monitor = deal->run->monitor;
    return deal->has_failed ||
           (monitor && monitor->is_cancelled && monitor->is_cancelled(monitor->data, step));
}

/* The monitor hears only from the first worker, which is on the engine's thread. */
static void report_progress(void *data, int step, double fraction)
{
    Seat *seat = data;
    Deal *deal = seat->deal;
    double sum = 0;
    g_mutex_lock(&deal->lock);
    seat->fraction = fraction;
    for (int i = 0; i < deal->workers; i++)
        sum += deal->seats[i].fraction;
    g_mutex_unlock(&deal->lock);
    const SlMonitor *monitor = deal->run->monitor;
    if (seat == deal->seats && monitor && monitor->progress)
        monitor->progress(monitor->data, step, sum / deal->workers);
}

/* Takes the error. The first failure counts, since the others follow from it. */
static void fail(Deal *deal, SlStatus status, GError **error)
{
    g_mutex_lock(&deal->lock);
    if (!deal->has_failed) {
        deal->status = status;
        deal->error = g_steal_pointer(error);
    }
    g_clear_error(error);
    deal->has_failed = true;
    g_cond_broadcast(&deal->changed);
    g_mutex_unlock(&deal->lock);
}

/* A worker that fails first waits for its last slab to be written. That cannot hang: the slabs
 * before it are other workers', which either write them or fail with nothing left to wait for. */
static bool take_in_order(void *data, SlBox box, const void *samples, GError **error)
{
    Deal *deal = data;
    int64_t position = box.t * deal->slices.count + box.z.start - deal->slices.start;
    g_mutex_lock(&deal->lock);
    while (deal->written != position && !deal->has_failed)
        g_cond_wait(&deal->changed, &deal->lock);
    g_mutex_unlock(&deal->lock);
    g_autoptr(GError) fault = NULL;
    if (!deal->has_failed && !deal->sink.take(deal->sink.data, box, samples, &fault))
        fail(deal, SL_FAILED, &fault);
    if (deal->has_failed)
        return sl_fail(error, SL_ERROR_CANCELLED, _("stopped"));
    g_mutex_lock(&deal->lock);
    deal->written += box.z.count;
    g_cond_broadcast(&deal->changed);
    g_mutex_unlock(&deal->lock);
    return true;
}

static void walk_share(SlEngine *engine, int worker, void *data)
{
    Deal *deal = data;
    const SlMonitor monitor = {is_cancelled, report_progress, NULL, &deal->seats[worker]};
    g_auto(SlExportRun) own = {.job = deal->run->job, .monitor = &monitor};
    g_autoptr(GError) error = NULL;
    if (!sl_export_run_begin(&own, engine, &error)) {
        fail(deal, SL_FAILED, &error);
        return;
    }
    SlStatus status =
        sl_walk_turns(&own.evaluation, sl_plan_node(own.evaluation.plan, deal->step), deal->slices,
                      (SlTurns){deal->turn, worker, deal->workers}, own.tally,
                      (SlSliceSink){deal->sink.take ? take_in_order : NULL, deal}, &monitor);
    if (status != SL_OK)
        fail(deal, status, &own.evaluation.error);
    g_mutex_lock(&deal->lock);
    sl_tally_absorb(deal->run->tally, own.tally);
    for (int step = 0; step <= deal->step; step++) {
        SlStepCost *sum = &deal->run->evaluation.costs[step], cost = own.evaluation.costs[step];
        *sum = (SlStepCost){sum->ms + cost.ms, sum->ran_on_cpu || cost.ran_on_cpu,
                            sum->ran_on_cuda || cost.ran_on_cuda};
    }
    g_mutex_unlock(&deal->lock);
}

SlStatus sl_export_walk(SlExportRun *run, int step, SlSpan slices, SlSliceSink sink)
{
    SlEngine *engine = run->evaluation.engine;
    const SlNode *node = sl_plan_node(run->evaluation.plan, step);
    if (!engine->crew || node->info.shape.t * slices.count == 1 ||
        sl_export_estimate(run).whole_step)
        return sl_walk_slabs_into(&run->evaluation, node, slices, run->tally, sink, run->monitor);

    int workers = sl_crew_size(engine->crew);
    int64_t turn = MIN(sl_slab_size(node, slices, engine->device).slices,
                       sl_divide_up(slices.count, node->info.shape.t < workers ? workers : 1));
    Deal deal = {
        .run = run, .step = step, .workers = workers, .slices = slices, .turn = turn, .sink = sink};
    for (int i = 0; i < workers; i++)
        deal.seats[i].deal = &deal;
    g_mutex_init(&deal.lock);
    g_cond_init(&deal.changed);
    sl_crew_run(engine->crew, walk_share, &deal);
    g_mutex_clear(&deal.lock);
    g_cond_clear(&deal.changed);
    run->evaluation.error = deal.error;
    return deal.status;
}
