#include "core/stream/transfer-thread.h"

struct SlTransferThread {
    GThreadPool *thread;
    SlDevice *stream;
    SlBuffer memory;
    SlTransferFunc work;
    GAsyncQueue *finished;
    bool is_busy; /* known to the owner alone */
};

static void run_work(void *data, void *owner)
{
    SlTransferThread *transfer = owner;
    transfer->work(transfer->stream, data);
    g_async_queue_push(transfer->finished, transfer);
}

SlTransferThread *sl_transfer_thread_new(SlDevice *device)
{
    SlTransferThread *transfer = g_new0(SlTransferThread, 1);
    transfer->finished = g_async_queue_new();
    g_autoptr(GError) error = NULL;
    transfer->thread = g_thread_pool_new(run_work, transfer, 1, TRUE, &error);
    if (device->methods->open_copy_stream)
        transfer->stream = device->methods->open_copy_stream(device);
    if (error || (device->is_cuda && !transfer->stream))
        g_clear_pointer(&transfer, sl_transfer_thread_free);
    return transfer;
}

void sl_transfer_thread_free(SlTransferThread *transfer)
{
    if (transfer->thread)
        g_thread_pool_free(transfer->thread, FALSE, TRUE);
    sl_buffer_release(&transfer->memory);
    g_clear_pointer(&transfer->stream, sl_device_close);
    g_async_queue_unref(transfer->finished);
    g_free(transfer);
}

void sl_transfer_thread_start(SlTransferThread *transfer, SlTransferFunc work, void *data)
{
    transfer->work = work;
    transfer->is_busy = true;
    g_thread_pool_push(transfer->thread, data, NULL);
}

void sl_transfer_thread_wait(SlTransferThread *transfer)
{
    if (transfer->is_busy)
        g_async_queue_pop(transfer->finished);
    transfer->is_busy = false;
}

void *sl_transfer_thread_memory(SlTransferThread *transfer, size_t bytes)
{
    if (transfer->memory.data && transfer->memory.bytes >= bytes)
        return transfer->memory.data;
    sl_buffer_release(&transfer->memory);
    return sl_buffer_allocate(&transfer->memory, transfer->stream, 1, bytes) == SL_OK
               ? transfer->memory.data
               : NULL;
}
