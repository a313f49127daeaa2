/* The thread that owns the engine, and with it the CUDA context. The latest request wins. */
#pragma once

#include "core/export/export.h"
#include "core/view/renderer.h"

#include <gio/gio.h>

/* All run in the main context that was the thread's default when the worker was made. Any may be
 * NULL. Frames, progress and probes are dropped when a newer one is ready first. */
typedef struct {
    /* Once, after the back end is probed. With an error, the worker answers nothing. */
    void (*ready)(const SlDeviceStatus *device, const GError *error, void *data);
    SlFrameFunc frame;
    void (*progress)(int step, double fraction, bool is_export, void *data);
    void (*probe)(const SlProbe *probe, void *data);
    /* Once for each export, in order. `notes` holds lines for the user. */
    void (*exported)(const char *path, const GPtrArray *notes, const GError *error, void *data);
} SlWorkerCallbacks;

typedef struct SlWorker SlWorker;

SlWorker *sl_worker_new(const SlEngineOptions *options, const SlWorkerCallbacks *callbacks,
                        void *data);

/* Cancels all work and joins the thread. None of its own callbacks runs afterwards. */
void sl_worker_free(SlWorker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlWorker, sl_worker_free)

/* Replaces any waiting request, and returns the generation that its frames will carry. */
uint64_t sl_worker_request(SlWorker *worker, const SlRequest *request);

/* Asks for the values of a pixel of the image last shown. */
void sl_worker_probe(SlWorker *worker, int64_t x, int64_t y);

/* Queues a copy of the job. Requests never supersede it. */
void sl_worker_export(SlWorker *worker, const SlExport *job);

/* Must give the task its result. The monitor also heeds the task's cancellable. */
typedef void (*SlWorkFunc)(SlEngine *engine, const SlMonitor *monitor, GTask *task);

/* Queues other work for the engine among the exports. Frames are made in between. If it is dropped
 * before its turn, the task returns SL_ERROR_CANCELLED. */
void sl_worker_run(SlWorker *worker, GTask *task, SlWorkFunc work);

/* Stops the work in hand and drops what waits. Exports end with SL_ERROR_CANCELLED; a cancelled
 * request gets no further frame. */
void sl_worker_cancel(SlWorker *worker);
