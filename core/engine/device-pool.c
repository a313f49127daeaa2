#include "core/engine/device-pool.h"

#include "core/engine/evaluate.h"
#include "core/engine/share.h"

typedef struct {
    SlDevicePool *pool;
    SlEngineOptions options;
    SlEngine *engine;
    GError *error;
    GThread *thread; /* NULL for the first */
} Worker;

struct SlDevicePool {
    Worker workers[SL_MAX_WORKERS];
    int size;
    GMutex lock;
    GCond changed;
    SlWorkerTask task; /* NULL ends the threads */
    void *data;
    uint64_t round; /* counts the tasks */
    int busy;       /* threads that have not finished this round */
};

static void *serve(void *data)
{
    Worker *worker = data;
    SlDevicePool *pool = worker->pool;
    for (uint64_t round = 0;; round++) {
        g_mutex_lock(&pool->lock);
        while (pool->round == round)
            g_cond_wait(&pool->changed, &pool->lock);
        g_mutex_unlock(&pool->lock);
        if (!pool->task)
            break;
        pool->task(worker->engine, (int)(worker - pool->workers), pool->data);
        g_mutex_lock(&pool->lock);
        pool->busy--;
        g_cond_broadcast(&pool->changed);
        g_mutex_unlock(&pool->lock);
    }
    g_clear_pointer(&worker->engine, sl_engine_free);
    return NULL;
}

static void start_round(SlDevicePool *pool, SlWorkerTask task, void *data)
{
    g_mutex_lock(&pool->lock);
    pool->task = task;
    pool->data = data;
    pool->busy = pool->size - 1;
    pool->round++;
    g_cond_broadcast(&pool->changed);
    g_mutex_unlock(&pool->lock);
}

void sl_device_pool_run(SlDevicePool *pool, SlWorkerTask task, void *data)
{
    Worker *first = &pool->workers[0];
    if (first->engine)
        first->engine->pool = NULL;
    start_round(pool, task, data);
    task(first->engine, 0, data);
    g_mutex_lock(&pool->lock);
    while (pool->busy > 0)
        g_cond_wait(&pool->changed, &pool->lock);
    g_mutex_unlock(&pool->lock);
    if (first->engine && pool->size > 1)
        first->engine->pool = pool;
}

static void start_engine(G_GNUC_UNUSED SlEngine *none, int index, void *data)
{
    SlDevicePool *pool = data;
    Worker *worker = &pool->workers[index];
    SlEngine *engine = worker->engine = sl_engine_new(&worker->options, &worker->error);
    if (!engine)
        return;
    engine->cpu->threads = MAX(engine->cpu->threads / pool->size, 1);
    engine->cpu->memory_budget /= (size_t)pool->size;
    size_t sharers = 1;
    for (int i = 0; i < pool->size; i++)
        sharers += i != index && pool->workers[i].options.device == worker->options.device;
    if (engine->cuda)
        engine->cuda->memory_budget /= sharers;
}

/* With two back ends, a result would depend on which worker took it. */
static bool check_workers(SlDevicePool *pool, GError **error)
{
    const Worker *without_gpu = NULL;
    bool has_gpu = false;
    for (Worker *worker = pool->workers; worker < pool->workers + pool->size; worker++) {
        if (worker->error) {
            if (pool->size > 1)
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
static void level_budgets(SlDevicePool *pool)
{
    size_t least = SIZE_MAX;
    for (int i = 0; i < pool->size; i++)
        least = MIN(least, pool->workers[i].engine->device->memory_budget);
    for (int i = 0; i < pool->size; i++)
        pool->workers[i].engine->device->memory_budget = least;
}

SlDevicePool *sl_device_pool_new(const SlEngineOptions *options, const int *devices, int count,
                                 GError **error)
{
    g_assert(count >= 1 && count <= SL_MAX_WORKERS);
    g_autoptr(SlDevicePool) pool = g_new0(SlDevicePool, 1);
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->changed);
    pool->size = count;
    for (int i = 0; i < count; i++) {
        Worker *worker = &pool->workers[i];
        *worker = (Worker){.pool = pool, .options = *options};
        worker->options.device = devices[i];
        if (i > 0)
            worker->thread = g_thread_new("slicelens-device", serve, worker);
    }
    sl_device_pool_run(pool, start_engine, pool);
    if (!check_workers(pool, error))
        return NULL;
    level_budgets(pool);
    return g_steal_pointer(&pool);
}

void sl_device_pool_free(SlDevicePool *pool)
{
    start_round(pool, NULL, NULL);
    g_clear_pointer(&pool->workers[0].engine, sl_engine_free);
    for (int i = 0; i < pool->size; i++) {
        g_clear_pointer(&pool->workers[i].thread, g_thread_join);
        g_clear_error(&pool->workers[i].error);
    }
    g_mutex_clear(&pool->lock);
    g_cond_clear(&pool->changed);
    g_free(pool);
}

SlEngine *sl_device_pool_engine(const SlDevicePool *pool)
{
    return pool->workers[0].engine;
}

int sl_device_pool_size(const SlDevicePool *pool)
{
    return pool->size;
}

int sl_run_count_workers(const SlRun *run)
{
    const SlEngine *engine = run->evaluation->engine;
    return engine->pool && run->device == (engine->cuda ? engine->cuda : engine->cpu)
               ? engine->pool->size
               : 1;
}

typedef struct {
    const SlRun *run;
    SlShareTask task;
    void *data;
    SlStatus statuses[SL_MAX_WORKERS];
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
    SlDevicePool *pool = run->evaluation->engine->pool;
    Share share = {run, task, data, {SL_OK}};
    sl_device_pool_run(pool, do_share, &share);
    for (int i = 0; i < pool->size; i++) {
        const Worker *worker = &pool->workers[i];
        if (i > 0 && share.statuses[i] == SL_DEVICE_LOST)
            return sl_run_fail(run, _("GPU %d: %s"), worker->options.device,
                               worker->engine->cuda->failure);
        SL_TRY(share.statuses[i]);
    }
    return SL_OK;
}
