/* One worker per GPU, each with an engine on a thread of its own. */
#pragma once

#include "core/engine/engine.h"

#define SL_MAX_WORKERS 64

typedef struct SlDevicePool SlDevicePool;

/* A worker for each of the GPU numbers; the calling thread is the first. Workers on one device, as
 * all are on the CPU, share its memory. Fails unless all get the same back end. */
SlDevicePool *sl_device_pool_new(const SlEngineOptions *options, const int *devices, int count,
                                 GError **error);
void sl_device_pool_free(SlDevicePool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlDevicePool, sl_device_pool_free)

/* The calling thread's. */
SlEngine *sl_device_pool_engine(const SlDevicePool *pool);
int sl_device_pool_size(const SlDevicePool *pool);

typedef void (*SlWorkerTask)(SlEngine *engine, int worker, void *data);

/* Runs the task on every worker, and waits for all. */
void sl_device_pool_run(SlDevicePool *pool, SlWorkerTask task, void *data);
