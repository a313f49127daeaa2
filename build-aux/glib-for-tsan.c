/* GLib's locks and counts are built on futexes and atomics inside the library, where the thread
 * sanitizer cannot see them. The linker puts these in their place, to tell it of the order. */
#include <glib.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(void, g_mutex_lock, (GMutex * mutex))
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, (GMutex * mutex))
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, (GCond * condition, GMutex *mutex))
{
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_async_queue_push, (GAsyncQueue * queue, void *item))
{
    __tsan_release(queue);
    __real_g_async_queue_push(queue, item);
}

WRAP(void *, g_async_queue_pop, (GAsyncQueue * queue))
{
    void *item = __real_g_async_queue_pop(queue);
    __tsan_acquire(queue);
    return item;
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(void *box)
{
    __tsan_acquire(box);
    clear_box(box);
}

WRAP(void, g_atomic_rc_box_release_full, (void *box, GDestroyNotify clear))
{
    __tsan_release(box);
    clear_box = clear;
    __real_g_atomic_rc_box_release_full(box, acquire_and_clear);
}

typedef struct {
    GFunc work;
    void *owner;
} Pool;

static void work_in_order(void *data, void *pool)
{
    __tsan_acquire(data);
    ((Pool *)pool)->work(data, ((Pool *)pool)->owner);
    __tsan_release(pool);
}

WRAP(GThreadPool *, g_thread_pool_new,
     (GFunc work, void *owner, int threads, gboolean exclusive, GError **error))
{
    Pool *pool = g_memdup2(&(Pool){work, owner}, sizeof *pool);
    return __real_g_thread_pool_new(work_in_order, pool, threads, exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, (GThreadPool * threads, void *data, GError **error))
{
    __tsan_release(data);
    return __real_g_thread_pool_push(threads, data, error);
}

WRAP(void, g_thread_pool_free, (GThreadPool * threads, gboolean drops, gboolean waits))
{
    void *pool = threads->user_data;
    __real_g_thread_pool_free(threads, drops, waits);
    __tsan_acquire(pool);
}
