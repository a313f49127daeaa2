/* A thread that does one piece of work at a time for the engine's, beside the kernels. */
#pragma once

#include "core/data/base.h"
#include "kernels/runtime/device.h"

typedef struct SlTransferThread SlTransferThread;

/* `stream` copies to and from the GPU on that thread; it is NULL when `device` is the CPU. */
typedef void (*SlTransferFunc)(SlDevice *stream, void *data);

/* NULL if there is no room for a thread or a copy stream. */
SlTransferThread *sl_transfer_thread_new(SlDevice *device);
void sl_transfer_thread_free(SlTransferThread *transfer);

/* Between a wait and the next start, the caller may use `data`. */
void sl_transfer_thread_start(SlTransferThread *transfer, SlTransferFunc work, void *data);
void sl_transfer_thread_wait(SlTransferThread *transfer);

/* At least `bytes` of pinned host memory, which last until the next call. For the work itself. */
void *sl_transfer_thread_memory(SlTransferThread *transfer, size_t bytes);

/* Waking a thread takes longer than the CPU needs for a tiny frame of a long series. */
static inline bool sl_transfer_needs_thread(const SlDevice *device, int64_t samples)
{
    return device->is_cuda || samples > 1024;
}
