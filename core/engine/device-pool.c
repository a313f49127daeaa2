#include "core/engine/device-pool.h"

#include "core/engine/evaluate.h"
#include "core/engine/share.h"

typedef struct {
    SlCrew *crew;
    SlEngineOptions options;
    SlEngine *engine;
    GError *error;
    GThread *thread; /* NULL for the first */
} Worker;

struct SlCrew {
    Worker workers[SL_CREW_MAX_WORKERS];
    int size;
    GMutex lock;
    GCond changed;
    SlCrewTask task; /* NULL ends the threads */
    void *data;
    uint64_t round; /* counts the tasks */
    int busy;       /* threads that have not finished this round */
};

static void *serve(void *data)
{
    Worker *worker = data;
    SlCrew *crew = worker->crew;
    for (uint64_t round = 0;; round++) {
        g_mutex_lock(&crew->lock);
        while (crew->round == round)
            g_cond_wait(&crew->changed, &crew->lock);
        g_mutex_unlock(&crew->lock);
        if (!crew->task)
            break;
        crew->task(worker->engine, (int)(worker - crew->workers), crew->data);
        g_mutex_lock(&crew->lock);
        crew->busy--;
        g_cond_broadcast(&crew->changed);
        g_mutex_unlock(&crew->lock);
    }
    g_clear_pointer(&worker->engine, sl_engine_free);
    return NULL;
}

static void start_round(SlCrew *crew, SlCrewTask task, void *data)
{
    g_mutex_lock(&crew->lock);
    crew->task = task;
    crew->data = data;
    crew->busy = crew->size - 1;
    crew->round++;
    g_cond_broadcast(&crew->changed);
    g_mutex_unlock(&crew->lock);
}

void sl_crew_run(SlCrew *crew, SlCrewTask task, void *data)
{
    Worker *first = &crew->workers[0];
    if (first->engine)
        first->engine->crew = NULL;
    start_round(crew, task, data);
    task(first->engine, 0, data);
    g_mutex_lock(&crew->lock);
    while (crew->busy > 0)
        g_cond_wait(&crew->changed, &crew->lock);
    g_mutex_unlock(&crew->lock);
    if (first->engine && crew->size > 1)
        first->engine->crew = crew;
}

static void start_engine(G_GNUC_UNUSED SlEngine *none, int index, void *data)
{
    SlCrew *crew = data;
    Worker *worker = &crew->workers[index];
    SlEngine *engine = worker->engine = sl_engine_new(&worker->options, &worker->error);
    if (!engine)
        return;
    engine->cpu->threads = MAX(engine->cpu->threads / crew->size, 1);
    engine->cpu->memory_budget /= (size_t)crew->size;
    size_t sharers = 1;
    for (int i = 0; i < crew->size; i++)
        sharers += i != index && crew->workers[i].options.device == worker->options.device;
    if (engine->cuda)
        engine->cuda->memory_budget /= sharers;
}

/* With two back ends, a result would depend on which worker took it. */
static bool check_workers(SlCrew *crew, GError **error)
{
    const Worker *without_gpu = NULL;
    bool has_gpu = false;
    for (Worker *worker = crew->workers; worker < crew->workers + crew->size; worker++) {
        if (worker->error) {
            if (crew->size > 1)
                g_prefix_error(&worker->error, _("GPU %d: "), worker->options.device);
            g_propagate_error(error, g_steal_pointer(&worker->error));
            return false;
        }
        has_gpu |= worker->engine->cuda != NULL;
        without_gpu = worker->engine->cuda ? without_gpu : worker;
    }
    return !has_gpu || !without_gpu ||
           sl_fail(error, SL_ERROR_DEVICE, _("GPU %d: %s"), without_gpu->options.device,
                   without_gpu->engine->reason);
}

/* So that all workers make the same plan. */
static void level_budgets(SlCrew *crew)
{
    size_t least = SIZE_MAX;
    for (int i = 0; i < crew->size; i++)
        least = MIN(least, crew->workers[i].engine->device->memory_budget);
    for (int i = 0; i < crew->size; i++)
        crew->workers[i].engine->device->memory_budget = least;
}

SlCrew *sl_crew_new(const SlEngineOptions *options, const int *devices, int count, GError **error)
{
    g_assert(count >= 1 && count <= SL_CREW_MAX_WORKERS);
    g_autoptr(SlCrew) crew = g_new0(SlCrew, 1);
    g_mutex_init(&crew->lock);
    g_cond_init(&crew->changed);
    crew->size = count;
    for (int i = 0; i < count; i++) {
        Worker *worker = &crew->workers[i];
        *worker = (Worker){.crew = crew, .options = *options};
        worker->options.device = devices[i];
        if (i > 0)
            worker->thread = g_thread_new("slicelens-crew", serve, worker);
    }
    sl_crew_run(crew, start_engine, crew);
    if (!check_workers(crew, error))
        return NULL;
    level_budgets(crew);
    return g_steal_pointer(&crew);
}

void sl_crew_free(SlCrew *crew)
{
    start_round(crew, NULL, NULL);
    g_clear_pointer(&crew->workers[0].engine, sl_engine_free);
    for (int i = 0; i < crew->size; i++) {
        g_clear_pointer(&crew->workers[i].thread, g_thread_join);
        g_clear_error(&crew->workers[i].error);
    }
    g_mutex_clear(&crew->lock);
    g_cond_clear(&crew->changed);
    g_free(crew);
}

SlEngine *sl_crew_engine(const SlCrew *crew)
{
    return crew->workers[0].engine;
}

int sl_crew_size(const SlCrew *crew)
{
    return crew->size;
}

int sl_run_count_workers(const SlRun *run)
{
    const SlEngine *engine = run->evaluation->engine;
    return engine->crew && run->device == (engine->cuda ? engine->cuda : engine->cpu)
               ? engine->crew->size
               : 1;
}

typedef struct {
    const SlRun *run;
    SlShareTask task;
    void *data;
    SlStatus statuses[SL_CREW_MAX_WORKERS];
} Share;

static void do_share(SlEngine *engine, int worker, void *data)
{
    Share *share = data;
    SlEvaluation *own = engine->evaluation, *first = share->run->evaluation;
    /* Through it the device learns of cancelling. */
    SlEvaluation borrowed = {.engine = engine, .monitor = first->monitor, .step = first->step};
    engine->evaluation = own ? own : &borrowed;
    share->statuses[worker] =
        share->task(share->run->device->is_cuda ? engine->cuda : engine->cpu, worker, share->data);
    engine->evaluation = own;
}

SlStatus sl_run_share(SlRun *run, SlShareTask task, void *data)
{
    SlCrew *crew = run->evaluation->engine->crew;
    Share share = {run, task, data, {SL_OK}};
    sl_crew_run(crew, do_share, &share);
    for (int i = 0; i < crew->size; i++) {
        const Worker *worker = &crew->workers[i];
        if (i > 0 && share.statuses[i] == SL_DEVICE_LOST)
            return sl_run_fail(run, _("GPU %d: %s"), worker->options.device,
                               worker->engine->cuda->failure);
        SL_TRY(share.statuses[i]);
    }
    return SL_OK;
}
