#include "core/io/common/parallel.h"

#include <stdatomic.h>

/* Each thread holds a decoded frame. */
#define MAX_THREADS 16

static atomic_int thread_limit;

/* Counted, since a helper may come to it after its caller has done all the work and left. */
typedef struct {
    SlTask task;
    const void *data;
    int64_t count;
    _Atomic int64_t next;
    atomic_bool has_failed;
    GAsyncQueue *outcomes; /* one for each index that was taken */
} Job;

typedef struct {
    int64_t index;
    bool is_done;
    GError *error;
} Outcome;

void sl_set_decoding_threads(int threads)
{
    thread_limit = threads;
}

static void clear_job(void *job)
{
    g_async_queue_unref(((Job *)job)->outcomes);
}

static void work(Job *job)
{
    for (int64_t index; !job->has_failed && (index = job->next++) < job->count;) {
        Outcome *outcome = g_new0(Outcome, 1);
        outcome->index = index;
        outcome->is_done = job->task(job->data, index, &outcome->error);
        if (!outcome->is_done)
            job->has_failed = true;
        g_async_queue_push(job->outcomes, outcome);
    }
}

static void help(void *job, G_GNUC_UNUSED void *data)
{
    work(job);
    g_atomic_rc_box_release_full(job, clear_job);
}

/* The threads stay: new ones take longer to spread over the cores than a slab takes to read. */
static void *start_helpers(G_GNUC_UNUSED void *data)
{
    int threads = thread_limit > 0 ? thread_limit : (int)g_get_num_processors();
    int count = MIN(threads, MAX_THREADS) - 1;
    g_autoptr(GError) error = NULL; /* fewer threads will do */
    return count > 0 ? g_thread_pool_new(help, NULL, count, TRUE, &error) : NULL;
}

bool sl_run_tasks(int64_t count, SlTask task, const void *data, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    GThreadPool *helpers = count > 1 ? g_once(&once, start_helpers, NULL) : NULL;
    Job *job = g_atomic_rc_box_new(Job);
    *job = (Job){.task = task, .data = data, .count = count, .outcomes = g_async_queue_new()};
    for (int i = 0; helpers && i < MIN(count - 1, g_thread_pool_get_num_threads(helpers)); i++)
        g_thread_pool_push(helpers, g_atomic_rc_box_acquire(job), NULL);
    work(job);

    int64_t taken = atomic_exchange(&job->next, count);
    Outcome first_failure = {count, true, NULL};
    for (int64_t i = 0; i < MIN(taken, count); i++) {
        g_autofree Outcome *outcome = g_async_queue_pop(job->outcomes);
        if (!outcome->is_done && outcome->index < first_failure.index) {
            g_clear_error(&first_failure.error);
            first_failure = *outcome;
        } else {
            g_clear_error(&outcome->error);
        }
    }
    g_atomic_rc_box_release_full(job, clear_job);
    if (first_failure.error)
        g_propagate_error(error, first_failure.error);
    return first_failure.is_done;
}
