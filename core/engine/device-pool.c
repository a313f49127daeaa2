#include "core/engine/device-pool.h"

#include "core/engine/evaluate.h"
#include "core/engine/share.h"

typedef struct {
    SlDevicePool *pool;
    SlEngineOptions options;
    SlEngine *engine;
    GError *error;
    GThreadPool *thread; /* of one thread, which a CUDA context stays with; NULL for the first */
} Worker;

struct SlDevicePool {
    Worker workers[SL_MAX_WORKERS];
    int size;
    GAsyncQueue *finished; /* Worker */
};

typedef struct {
    SlWorkerTask task;
    void *data;
} Order;

static void serve(void *data, void *owner)
{
    const Order *order = data;
    Worker *worker = owner;
    order->task(worker->engine, (int)(worker - worker->pool->workers), order->data);
    g_async_queue_push(worker->pool->finished, worker);
}

static void run_on_all(SlDevicePool *pool, Order order)
{
    for (int i = 1; i < pool->size; i++)
        g_thread_pool_push(pool->workers[i].thread, &order, NULL);
    serve(&order, &pool->workers[0]);
    for (int i = 0; i < pool->size; i++)
        g_async_queue_pop(pool->finished);
}

void sl_device_pool_run(SlDevicePool *pool, SlWorkerTask task, void *data)
{
    SlEngine *first = pool->workers[0].engine;
    first->pool = NULL;
    run_on_all(pool, (Order){task, data});
    first->pool = pool->size > 1 ? pool : NULL;
}

static void stop_engine(G_GNUC_UNUSED SlEngine *engine, int index, void *pool)
{
    g_clear_pointer(&((SlDevicePool *)pool)->workers[index].engine, sl_engine_free);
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
    size_t smallest = SIZE_MAX;
    for (int i = 0; i < pool->size; i++)
        smallest = MIN(smallest, pool->workers[i].engine->device->memory_budget);
    for (int i = 0; i < pool->size; i++)
        pool->workers[i].engine->device->memory_budget = smallest;
}

SlDevicePool *sl_device_pool_new(const SlEngineOptions *options, const int *devices, int count,
                                 GError **error)
{
    g_assert(count >= 1 && count <= SL_MAX_WORKERS);
    g_autoptr(SlDevicePool) pool = g_new0(SlDevicePool, 1);
    pool->finished = g_async_queue_new();
    for (; pool->size < count; pool->size++) {
        Worker *worker = &pool->workers[pool->size];
        *worker = (Worker){.pool = pool, .options = *options};
        worker->options.device = devices[pool->size];
        g_autoptr(GError) failure = NULL;
        if (pool->size > 0)
            worker->thread = g_thread_pool_new(serve, worker, 1, TRUE, &failure);
        if (failure) {
            if (worker->thread)
                g_thread_pool_free(worker->thread, TRUE, FALSE);
            sl_fail(error, SL_ERROR_MEMORY, _("GPU %d: %s"), worker->options.device,
                    failure->message);
            return NULL;
        }
    }
    run_on_all(pool, (Order){start_engine, pool});
    if (!check_workers(pool, error))
        return NULL;
    level_budgets(pool);
    pool->workers[0].engine->pool = count > 1 ? pool : NULL;
    return g_steal_pointer(&pool);
}

void sl_device_pool_free(SlDevicePool *pool)
{
    run_on_all(pool, (Order){stop_engine, pool});
    for (int i = 0; i < pool->size; i++) {
        if (pool->workers[i].thread)
            g_thread_pool_free(pool->workers[i].thread, FALSE, TRUE);
        g_clear_error(&pool->workers[i].error);
    }
    g_async_queue_unref(pool->finished);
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
