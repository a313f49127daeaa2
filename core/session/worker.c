#include "core/session/worker.h"

#include "core/session/outbox.h"
#include "core/view/preview.h"

#include <math.h>
#include <stdatomic.h>

/* Outdated work may run this long. Cancelling at once would show nothing while a slider moves. */
#define PATIENCE_US 250000
/* A chain that finished within this is let finish, at a few frames a second. */
#define LONGEST_PATIENCE_US 800000
#define PROGRESS_EVERY_US 50000
#define NONE_OUTDATED (SL_STEP_DRAWING + 1)

typedef struct {
    SlRequest request; /* `input` is NULL when there is none */
    uint64_t generation;
} Slot;

/* An export, or else a task. */
typedef struct {
    SlExport *export;
    GTask *task;
    SlWorkFunc work;
} Job;

struct SlWorker {
    SlEngineOptions options;
    SlOutbox *outbox;
    GThread *thread;

    GMutex lock; /* for the group below */
    GCond wake;
    Slot waiting, running; /* only the worker's thread writes `running` */
    GQueue jobs;
    uint64_t generation;
    bool has_probe, is_quitting;
    int64_t probe_x, probe_y;

    /* Polled by the kernels' threads. */
    atomic_bool frame_is_stopped, export_is_stopped;
    atomic_int first_outdated_step; /* the waiting request does not need this one, or any later */
    _Atomic int64_t deadline_us;    /* of outdated work */

    /* The worker thread's own. */
    SlEngine *engine;
    SlRenderer renderer;
    SlPreviews previews;
    int64_t patience_us, progress_at;
    uint64_t input_serial; /* of the input whose results the engine keeps */
    bool is_exporting;
    GCancellable *cancellable; /* of the task at work, or NULL */
};

static void free_export(SlExport *job)
{
    sl_source_unref(job->input);
    sl_recipe_unref(job->recipe);
    g_free((char *)job->image_path);
    g_free((char *)job->table_path);
    g_free((char *)job->report_path);
    g_free((char *)job->recipe_path);
    g_free(job);
}

static void post_exported(SlWorker *worker, SlExport *job, GPtrArray *notes, GError *error)
{
    const char *path = job->image_path    ? job->image_path
                       : job->table_path  ? job->table_path
                       : job->report_path ? job->report_path
                                          : job->recipe_path;
    sl_outbox_post_exported(worker->outbox, g_strdup(path), notes, error);
    free_export(job);
}

static void drop_job(SlWorker *worker, Job *job)
{
    GError *error = g_error_new(SL_ERROR, SL_ERROR_CANCELLED, _("stopped; nothing was written"));
    if (job->export)
        post_exported(worker, job->export, g_ptr_array_new(), error);
    else
        g_task_return_error(job->task, error);
    g_clear_object(&job->task);
    g_free(job);
}

static int first_outdated_step(const SlRequest *running, const SlRequest *next)
{
    if (running->input != next->input || running->view.content.t != next->view.content.t ||
        running->view.content.z != next->view.content.z ||
        running->view.content.depth != next->view.content.depth ||
        running->view.content.show != next->view.content.show ||
        running->view.content.plane != next->view.content.plane ||
        (running->view.volume.mode == SL_MODE_SLICE) != (next->view.volume.mode == SL_MODE_SLICE))
        return SL_STEP_INPUT;
    return MIN(sl_recipe_common_steps(running->recipe, next->recipe), next->view.content.step + 1);
}

static bool frame_is_cancelled(void *data, int step)
{
    SlWorker *worker = data;
    return worker->frame_is_stopped ||
           (step >= worker->first_outdated_step && g_get_monotonic_time() > worker->deadline_us);
}

static bool export_is_cancelled(void *data, G_GNUC_UNUSED int step)
{
    SlWorker *worker = data;
    return worker->export_is_stopped || g_cancellable_is_cancelled(worker->cancellable);
}

static void post_progress(SlWorker *worker, int step, double fraction, bool is_export)
{
    if (g_get_monotonic_time() - worker->progress_at < PROGRESS_EVERY_US)
        return;
    worker->progress_at = g_get_monotonic_time();
    sl_outbox_post_progress(worker->outbox, step, fraction, is_export);
}

/* A request that only looks at the same result differently takes over the work in hand, so that
 * the picture can be panned and zoomed while it sharpens. */
static void on_frame_progress(void *data, int step, double fraction)
{
    SlWorker *worker = data;
    g_mutex_lock(&worker->lock);
    SlRequest *running = &worker->running.request;
    const SlRequest *next = &worker->waiting.request;
    if (next->input && !worker->frame_is_stopped && next->input == running->input &&
        next->recipe == running->recipe && next->view.content.step == running->view.content.step &&
        next->view.content.channel == running->view.content.channel &&
        next->view.content.overlays == running->view.content.overlays &&
        next->view.content.is_composite == running->view.content.is_composite &&
        next->view.content.compare == running->view.content.compare &&
        next->view.content.reference == running->view.content.reference &&
        worker->first_outdated_step > running->view.content.step) {
        running->viewport = next->viewport;
        running->view = next->view;
        running->wants_reference = next->wants_reference;
        worker->running.generation = worker->waiting.generation;
        worker->first_outdated_step = NONE_OUTDATED;
        sl_request_unref(&worker->waiting.request);
    }
    g_mutex_unlock(&worker->lock);
    post_progress(worker, step, fraction, false);
}

static void on_export_progress(void *data, int step, double fraction)
{
    post_progress(data, step, fraction, true);
}

/* A step without previews shows its unfinished states instead. Those lack a picture at the side. */
static bool serves_as_preview(const SlFrame *frame)
{
    int step = frame->view.content.step;
    const SlFindings *findings =
        frame->is_partial && step >= 0 ? frame->steps[step].findings : NULL;
    return findings && isnan(findings->diagnostics.ms) &&
           !(frame->view.panes.explains &&
             sl_recipe_step(frame->recipe, step)->op->hooks.counterpart) &&
           sl_recipe_step(frame->recipe, step)->op->preview == SL_PREVIEW_NONE;
}

static void post_frame(SlFrame *frame, void *data)
{
    SlWorker *worker = data;
    g_mutex_lock(&worker->lock);
    frame->generation = worker->running.generation;
    /* The request has had an answer, so the next need not wait. */
    if (frame->downsampling > 1 || frame->coarseness > 1 || serves_as_preview(frame))
        worker->deadline_us = 0;
    if (worker->frame_is_stopped)
        sl_frame_free(frame);
    else
        sl_outbox_post_frame(worker->outbox, frame);
    g_mutex_unlock(&worker->lock);
}

static void serve_request(SlWorker *worker)
{
    int64_t start = g_get_monotonic_time();
    g_mutex_lock(&worker->lock);
    worker->running = worker->waiting;
    worker->waiting = (Slot){0};
    worker->frame_is_stopped = worker->is_quitting;
    worker->first_outdated_step = NONE_OUTDATED;
    worker->deadline_us = start + worker->patience_us;
    g_mutex_unlock(&worker->lock);
    if (!worker->running.request.input)
        return;

    if (worker->input_serial != worker->running.request.input->serial && !worker->is_exporting) {
        worker->input_serial = worker->running.request.input->serial;
        sl_renderer_clear(&worker->renderer);
        sl_engine_forget(worker->engine);
        worker->previews = (SlPreviews){0};
    }
    worker->progress_at = start;
    const SlMonitor monitor = {frame_is_cancelled, on_frame_progress, NULL, worker};
    SlFrame *frame = sl_renderer_render_with_preview(
        &worker->renderer, &worker->previews, &worker->running.request, &monitor, post_frame);
    if (frame && worker->running.request.wants_panel_data) {
        frame->panel_data = sl_renderer_gather_panel_data(
            &worker->renderer, &worker->running.request, frame,
            &(SlMonitor){.is_cancelled = frame_is_cancelled, .data = worker});
        if (!frame->panel_data)
            g_clear_pointer(&frame, sl_frame_free);
    }
    int64_t patience = (g_get_monotonic_time() - start) * 3 / 2;
    if (frame) {
        worker->patience_us =
            patience > LONGEST_PATIENCE_US ? PATIENCE_US : MAX(patience, PATIENCE_US);
        post_frame(frame, worker);
    }
    g_mutex_lock(&worker->lock);
    sl_request_unref(&worker->running.request);
    g_mutex_unlock(&worker->lock);
}

static void serve_probe(SlWorker *worker)
{
    g_mutex_lock(&worker->lock);
    bool has_probe = worker->has_probe;
    int64_t x = worker->probe_x, y = worker->probe_y;
    worker->has_probe = false;
    g_mutex_unlock(&worker->lock);
    if (has_probe)
        sl_outbox_post_probe(worker->outbox, sl_renderer_probe(&worker->renderer, x, y));
}

static void serve_window(void *data)
{
    serve_request(data);
    serve_probe(data);
}

static void serve_export(SlWorker *worker, SlExport *job)
{
    const SlMonitor monitor = {export_is_cancelled, on_export_progress, serve_window, worker};
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    GError *error = NULL;
    worker->is_exporting = true;
    GPtrArray *findings = sl_engine_export(worker->engine, job, &monitor, notes, &error);
    worker->is_exporting = false;
    g_clear_pointer(&findings, g_ptr_array_unref);
    post_exported(worker, job, notes, error);
}

static void serve_task(SlWorker *worker, GTask *task, SlWorkFunc work)
{
    worker->cancellable = g_task_get_cancellable(task);
    if (!g_task_return_error_if_cancelled(task))
        work(worker->engine, &(SlMonitor){.is_cancelled = export_is_cancelled, .data = worker},
             task);
    worker->cancellable = NULL;
    g_object_unref(task);
}

static void serve_job(SlWorker *worker)
{
    g_mutex_lock(&worker->lock);
    g_autofree Job *job = g_queue_pop_head(&worker->jobs);
    worker->export_is_stopped = worker->is_quitting;
    g_mutex_unlock(&worker->lock);
    if (job && job->export)
        serve_export(worker, job->export);
    else if (job)
        serve_task(worker, job->task, job->work);
}

static bool wait_for_work(SlWorker *worker)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    while (!worker->is_quitting && !worker->waiting.request.input && !worker->has_probe &&
           g_queue_is_empty(&worker->jobs))
        g_cond_wait(&worker->wake, &worker->lock);
    return !worker->is_quitting;
}

static void *serve(void *data)
{
    SlWorker *worker = data;
    GError *error = NULL;
    worker->engine = sl_engine_new(&worker->options, &error);
    worker->renderer.engine = worker->engine;
    sl_outbox_post_ready(worker->outbox,
                         worker->engine ? sl_engine_status(worker->engine) : (SlDeviceStatus){0},
                         error);
    while (worker->engine && wait_for_work(worker)) {
        serve_window(worker);
        serve_job(worker);
    }
    sl_renderer_clear(&worker->renderer);
    g_clear_pointer(&worker->engine, sl_engine_free);
    return NULL;
}

SlWorker *sl_worker_new(const SlEngineOptions *options, const SlWorkerCallbacks *callbacks,
                        void *data)
{
    SlWorker *worker = g_new0(SlWorker, 1);
    worker->options = *options;
    worker->outbox = sl_outbox_new(callbacks, data);
    worker->patience_us = PATIENCE_US;
    g_mutex_init(&worker->lock);
    g_cond_init(&worker->wake);
    worker->thread = g_thread_new("slicelens-work", serve, worker);
    return worker;
}

void sl_worker_free(SlWorker *worker)
{
    g_mutex_lock(&worker->lock);
    worker->is_quitting = true;
    worker->frame_is_stopped = true;
    worker->export_is_stopped = true;
    g_cond_signal(&worker->wake);
    g_mutex_unlock(&worker->lock);
    g_thread_join(worker->thread);

    sl_request_unref(&worker->waiting.request);
    for (Job *job; (job = g_queue_pop_head(&worker->jobs));)
        drop_job(worker, job);
    sl_outbox_free(worker->outbox);
    g_cond_clear(&worker->wake);
    g_mutex_clear(&worker->lock);
    g_free(worker);
}

uint64_t sl_worker_request(SlWorker *worker, const SlRequest *request)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    sl_request_unref(&worker->waiting.request);
    worker->waiting = (Slot){*request, ++worker->generation};
    sl_request_ref(&worker->waiting.request);
    if (worker->running.request.input)
        worker->first_outdated_step = first_outdated_step(&worker->running.request, request);
    g_cond_signal(&worker->wake);
    return worker->generation;
}

void sl_worker_probe(SlWorker *worker, int64_t x, int64_t y)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    worker->has_probe = true;
    worker->probe_x = x;
    worker->probe_y = y;
    g_cond_signal(&worker->wake);
}

static void queue_job(SlWorker *worker, Job job)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    g_queue_push_tail(&worker->jobs, g_memdup2(&job, sizeof job));
    g_cond_signal(&worker->wake);
}

void sl_worker_export(SlWorker *worker, const SlExport *job)
{
    SlExport *copy = g_memdup2(job, sizeof *job);
    sl_source_ref(job->input);
    sl_recipe_ref(job->recipe);
    copy->image_path = g_strdup(job->image_path);
    copy->table_path = g_strdup(job->table_path);
    copy->report_path = g_strdup(job->report_path);
    copy->recipe_path = g_strdup(job->recipe_path);
    queue_job(worker, (Job){.export = copy});
}

void sl_worker_run(SlWorker *worker, GTask *task, SlWorkFunc work)
{
    queue_job(worker, (Job){.task = g_object_ref(task), .work = work});
}

void sl_worker_cancel(SlWorker *worker)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    worker->frame_is_stopped = true;
    worker->export_is_stopped = true;
    sl_request_unref(&worker->waiting.request);
    sl_outbox_drop_frame(worker->outbox);
    for (Job *job; (job = g_queue_pop_head(&worker->jobs));)
        drop_job(worker, job);
}
