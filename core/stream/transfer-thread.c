#include "core/stream/transfer-thread.h"

struct SlErrand {
    GThreadPool *thread;
    SlDevice *lane;
    SlBuffer memory;
    SlErrandFunc work;

    GMutex lock;
    GCond done;
    bool is_busy;
};

static void run_work(void *data, void *owner)
{
    SlErrand *errand = owner;
    errand->work(errand->lane, data);
    g_mutex_lock(&errand->lock);
    errand->is_busy = false;
    g_cond_signal(&errand->done);
    g_mutex_unlock(&errand->lock);
}

SlErrand *sl_errand_new(SlDevice *device)
{
    SlErrand *errand = g_new0(SlErrand, 1);
    g_mutex_init(&errand->lock);
    g_cond_init(&errand->done);
    g_autoptr(GError) error = NULL;
    errand->thread = g_thread_pool_new(run_work, errand, 1, TRUE, &error);
    if (device->methods->open_lane)
        errand->lane = device->methods->open_lane(device);
    if (error || (device->is_cuda && !errand->lane))
        g_clear_pointer(&errand, sl_errand_free);
    return errand;
}

void sl_errand_free(SlErrand *errand)
{
    if (errand->thread)
        g_thread_pool_free(errand->thread, FALSE, TRUE);
    sl_buffer_release(&errand->memory);
    g_clear_pointer(&errand->lane, sl_device_close);
    g_cond_clear(&errand->done);
    g_mutex_clear(&errand->lock);
    g_free(errand);
}

void sl_errand_start(SlErrand *errand, SlErrandFunc work, void *data)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&errand->lock);
    errand->work = work;
    errand->is_busy = true;
    g_thread_pool_push(errand->thread, data, NULL);
}

void sl_errand_wait(SlErrand *errand)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&errand->lock);
    while (errand->is_busy)
        g_cond_wait(&errand->done, &errand->lock);
}

void *sl_errand_memory(SlErrand *errand, size_t bytes)
{
    if (errand->memory.data && errand->memory.bytes >= bytes)
        return errand->memory.data;
    sl_buffer_release(&errand->memory);
    return sl_buffer_allocate(&errand->memory, errand->lane, 1, bytes) == SL_OK
               ? errand->memory.data
               : NULL;
}
