#include "core/io/common/parallel.h"

/* Each thread holds a decoded frame. */
#define MAX_THREADS 16

/* Counted, since a helper may come to it after its caller has done all the work and left. */
typedef struct {
    SlTask task;
    const void *data;
    GMutex lock;
    GCond idle;
    int64_t next, running;
    int64_t end; /* the count, or the lowest index that failed */
    GError *error;
} Queue;

static void clear_queue(void *data)
{
    Queue *queue = data;
    g_mutex_clear(&queue->lock);
    g_cond_clear(&queue->idle);
}

static void work(Queue *queue)
{
    g_mutex_lock(&queue->lock);
    while (queue->next < queue->end) {
        int64_t index = queue->next++;
        queue->running++;
        g_mutex_unlock(&queue->lock);
        g_autoptr(GError) error = NULL;
        bool done = queue->task(queue->data, index, &error);
        g_mutex_lock(&queue->lock);
        if (!done && index < queue->end) {
            queue->end = index;
            g_clear_error(&queue->error);
            queue->error = g_steal_pointer(&error);
        }
        if (--queue->running == 0)
            g_cond_signal(&queue->idle);
    }
    g_mutex_unlock(&queue->lock);
}

static void help(void *queue, G_GNUC_UNUSED void *data)
{
    work(queue);
    g_atomic_rc_box_release_full(queue, clear_queue);
}

/* The threads stay: new ones take longer to spread over the cores than a slab takes to read. */
static void *start_helpers(G_GNUC_UNUSED void *data)
{
    int count = MIN((int)g_get_num_processors(), MAX_THREADS) - 1;
    g_autoptr(GError) error = NULL; /* fewer threads will do */
    return count > 0 ? g_thread_pool_new(help, NULL, count, TRUE, &error) : NULL;
}

bool sl_run_tasks(int64_t count, SlTask task, const void *data, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    GThreadPool *helpers = count > 1 ? g_once(&once, start_helpers, NULL) : NULL;
    Queue *queue = g_atomic_rc_box_new(Queue);
    *queue = (Queue){.task = task, .data = data, .end = count};
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->idle);
    for (int i = 0; helpers && i < MIN(count - 1, g_thread_pool_get_num_threads(helpers)); i++)
        g_thread_pool_push(helpers, g_atomic_rc_box_acquire(queue), NULL);
    work(queue);

    g_mutex_lock(&queue->lock);
    while (queue->running > 0)
        g_cond_wait(&queue->idle, &queue->lock);
    g_mutex_unlock(&queue->lock);
    bool done = queue->end == count;
    if (queue->error)
        g_propagate_error(error, queue->error);
    g_atomic_rc_box_release_full(queue, clear_queue);
    return done;
}
