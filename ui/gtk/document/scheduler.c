#include "ui/gtk/document/scheduler.h"

#include "core/recipe/learning.h"
#include "ui/gtk/document/signals.h"

/* Shorter waits go unmarked, so that a quick drag does not flicker. */
#define STALE_AFTER_MS 250

struct _SlScheduler {
    GObject parent_instance;
    SlModel *model;

    SlWorker *worker;
    SlEngineOptions engine_options;
    SlDeviceStatus device;
    bool has_device;

    int inset_side;
    const char *columns; /* interned, as in SlRequest */
    bool is_peeking;
    uint64_t generation;       /* of the latest request */
    uint64_t input_generation; /* frames up to this one show an earlier input */
    SlActivity activity;
    guint stale_timer;

    SlFrame *frame;
    SlPanelData *panel_data;
};

G_DEFINE_FINAL_TYPE(SlScheduler, sl_scheduler, G_TYPE_OBJECT)

static void on_stale(void *data)
{
    SlScheduler *self = data;
    self->stale_timer = 0;
    self->activity.is_stale = self->activity.is_slow = true;
    g_signal_emit_by_name(self, "activity-changed");
}

static void watch_for_staleness(SlScheduler *self)
{
    if (!self->stale_timer)
        self->stale_timer = g_timeout_add_once(STALE_AFTER_MS, on_stale, self);
}

SlRequest sl_scheduler_get_request(SlScheduler *self)
{
    return (SlRequest){.marks_invalid = true,
                       .columns = self->columns,
                       .input = sl_model_get_input(self->model),
                       .recipe = sl_model_get_recipe(self->model),
                       .view = sl_model_get_view(self->model),
                       .viewport = sl_model_get_viewport(self->model)};
}

SlView sl_scheduler_get_exported_view(SlScheduler *self)
{
    SlView view = sl_model_get_view(self->model);
    if (self->frame && !self->frame->has_volume)
        view.volume.mode = SL_MODE_SLICE;
    return view;
}

void sl_scheduler_refresh(SlScheduler *self)
{
    SlRequest request = sl_scheduler_get_request(self);
    if (!request.input || request.viewport.width < 1 || request.viewport.height < 1)
        return;
    request.wants_panel_data = true;
    request.wants_reference = self->is_peeking;
    /* With a mapping, the picture is at the side already. */
    if (sl_model_get_point_param(self->model) && request.view.content.show != SL_SHOW_PICTURE &&
        !sl_scheduler_get_mapping(self))
        request.inset_width = request.inset_height = self->inset_side;
    self->generation = sl_worker_request(self->worker, &request);
    self->activity.is_pending = true;
    self->activity.is_stopped = false;
    watch_for_staleness(self);
    g_signal_emit_by_name(self, "activity-changed");
}

void sl_scheduler_cancel(SlScheduler *self)
{
    sl_worker_cancel(self->worker);
    g_clear_handle_id(&self->stale_timer, g_source_remove);
    self->activity.is_stopped |= self->activity.is_pending;
    self->activity.is_pending = self->activity.is_slow = false;
    g_signal_emit_by_name(self, "activity-changed");
}

static void on_input_changed(SlScheduler *self)
{
    self->input_generation = self->generation;
}

/* Looking closer at a stopped result must not start it again. */
static void on_viewport_changed(SlScheduler *self)
{
    if (!self->activity.is_stopped)
        sl_scheduler_refresh(self);
}

void sl_scheduler_set_inset_side(SlScheduler *self, int side)
{
    self->inset_side = side;
}

void sl_scheduler_want_column(SlScheduler *self, const char *name)
{
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    if (self->columns && strstr(self->columns, word))
        return;
    g_autofree char *names = g_strconcat(word, self->columns, NULL);
    self->columns = g_intern_string(names);
    sl_scheduler_refresh(self);
}

void sl_scheduler_forget_columns(SlScheduler *self)
{
    self->columns = NULL;
}

void sl_scheduler_peek(SlScheduler *self, bool is_peeking)
{
    if (is_peeking == self->is_peeking)
        return;
    self->is_peeking = is_peeking;
    if (is_peeking && !self->panel_data->reference.surface)
        sl_scheduler_refresh(self);
    g_signal_emit_by_name(self, "peek-changed");
}

bool sl_scheduler_is_peeking(SlScheduler *self)
{
    return self->is_peeking;
}

void sl_scheduler_run(SlScheduler *self, GTask *task, SlWorkFunc work)
{
    sl_worker_run(self->worker, task, work);
}

static void free_request(void *request)
{
    sl_request_unref(request);
    g_free(request);
}

static void learn_in_worker(SlEngine *engine, const SlMonitor *monitor, GTask *task)
{
    const SlRequest *request = g_task_get_task_data(task);
    g_autoptr(SlRecipe) learned = sl_recipe_learn(engine, request->input, request->recipe, monitor);
    bool is_cancelled = monitor->is_cancelled(monitor->data, SL_STEP_INPUT);
    g_task_return_pointer(task, is_cancelled ? NULL : g_steal_pointer(&learned),
                          is_cancelled ? NULL : (GDestroyNotify)sl_recipe_unref);
}

void sl_scheduler_learn(SlScheduler *self, GAsyncReadyCallback callback, void *data)
{
    SlRequest request = sl_scheduler_get_request(self);
    sl_request_ref(&request);
    g_autoptr(GTask) task = g_task_new(NULL, NULL, callback, data);
    g_task_set_task_data(task, g_memdup2(&request, sizeof request), free_request);
    sl_worker_run(self->worker, task, learn_in_worker);
}

void sl_scheduler_probe(SlScheduler *self, int64_t x, int64_t y)
{
    sl_worker_probe(self->worker, x, y);
}

static void count_exports(SlScheduler *self, int change)
{
    self->activity.exports += change;
    self->activity.fraction = 0;
    g_signal_emit_by_name(self, "activity-changed");
}

void sl_scheduler_export(SlScheduler *self, const SlExport *job)
{
    sl_worker_export(self->worker, job);
    count_exports(self, 1);
}

static void note_arrival(SlScheduler *self, const SlFrame *frame)
{
    SlActivity *activity = &self->activity;
    g_clear_handle_id(&self->stale_timer, g_source_remove);
    bool is_only_coarse = frame->coarseness > 1 && frame->filled == 1;
    activity->is_slow |= frame->is_partial && !is_only_coarse && activity->is_pending;
    if (frame->generation != self->generation) {
        if (activity->is_pending)
            watch_for_staleness(self);
        return;
    }
    activity->is_stale = false;
    if (!frame->is_partial) {
        activity->is_pending = activity->is_slow = activity->is_stopped = false;
        activity->fraction = 0;
    }
}

/* Unfinished frames come without panel data, and the panels must not flicker. */
static void take_panel_data(SlScheduler *self, SlFrame *frame)
{
    if (!frame->panel_data && self->frame && self->frame->asked_step == frame->asked_step)
        return;
    sl_panel_data_free(self->panel_data);
    self->panel_data =
        frame->panel_data ? g_steal_pointer(&frame->panel_data) : g_new0(SlPanelData, 1);
}

static void on_frame(SlFrame *arrived, void *data)
{
    SlScheduler *self = data;
    g_autoptr(SlFrame) frame = arrived;
    gboolean is_dropped = frame->generation <= self->input_generation;
    if (!is_dropped && !frame->surface)
        g_signal_emit_by_name(self, "input-unreadable", frame->error, &is_dropped);
    if (is_dropped)
        return;
    take_panel_data(self, frame);
    g_clear_pointer(&self->frame, sl_frame_free);
    self->frame = g_steal_pointer(&frame);
    self->device = self->frame->device;
    note_arrival(self, self->frame);
    g_signal_emit_by_name(self, "frame-changed");
    g_signal_emit_by_name(self, "activity-changed");
}

static void on_ready(const SlDeviceStatus *device, const GError *error, void *data)
{
    SlScheduler *self = data;
    if (error) {
        g_signal_emit_by_name(self, "backend-failed", error->message);
        return;
    }
    self->device = *device;
    self->has_device = true;
    g_signal_emit_by_name(self, "activity-changed");
}

static void on_progress(int step, double fraction, bool is_export, void *data)
{
    SlScheduler *self = data;
    if (is_export != (self->activity.exports > 0))
        return;
    self->activity.step = step;
    self->activity.fraction = fraction;
    if (is_export || self->activity.is_slow)
        g_signal_emit_by_name(self, "activity-changed");
}

static void on_probe(const SlProbe *probe, void *data)
{
    g_signal_emit_by_name(data, "probe-answered", probe);
}

static void on_exported(const char *path, const GPtrArray *notes, const GError *error, void *data)
{
    g_signal_emit_by_name(data, "export-ended", &(SlExportEnd){path, notes, error});
    count_exports(data, -1);
}

void sl_scheduler_set_engine_options(SlScheduler *self, const SlEngineOptions *options)
{
    static const SlWorkerCallbacks callbacks = {on_ready, on_frame, on_progress, on_probe,
                                                on_exported};
    g_clear_pointer(&self->worker, sl_worker_free);
    self->engine_options = *options;
    self->generation = self->input_generation = 0;
    self->activity.exports = 0;
    self->worker = sl_worker_new(options, &callbacks, self);
    g_signal_emit_by_name(self, "worker-replaced");
    sl_scheduler_refresh(self);
}

SlEngineOptions sl_scheduler_get_engine_options(SlScheduler *self)
{
    return self->engine_options;
}

const SlFrame *sl_scheduler_get_frame(SlScheduler *self)
{
    return self->frame;
}

const SlDeviceStatus *sl_scheduler_get_device(SlScheduler *self)
{
    return self->has_device ? &self->device : NULL;
}

SlActivity sl_scheduler_get_activity(SlScheduler *self)
{
    return self->activity;
}

const SlPanelData *sl_scheduler_get_panel_data(SlScheduler *self)
{
    return self->panel_data;
}

const SlMapping *sl_scheduler_get_mapping(SlScheduler *self)
{
    SlView view = sl_model_get_view(self->model);
    bool is_wanted = view.panes.explains && view.content.compare == SL_COMPARE_OFF;
    return is_wanted ? self->panel_data->mapping : NULL;
}

const SlSidePicture *sl_scheduler_get_side_picture(SlScheduler *self)
{
    if (sl_model_get_view(self->model).content.compare == SL_COMPARE_SIDE_BY_SIDE &&
        self->panel_data->reference.surface)
        return &self->panel_data->reference;
    return sl_scheduler_get_mapping(self) ? &self->panel_data->counterpart : NULL;
}

const SlStepReport *sl_scheduler_get_report(SlScheduler *self, int step)
{
    if (!self->frame || !sl_model_get_step(self->model, step) ||
        step >= sl_recipe_length(self->frame->recipe))
        return NULL;
    for (int i = 0; i <= step; i++)
        if (sl_model_get_step(self->model, i)->op != sl_recipe_step(self->frame->recipe, i)->op)
            return NULL;
    return &self->frame->steps[step];
}

const SlFindings *sl_scheduler_get_findings(SlScheduler *self, int step)
{
    const SlStepReport *report = sl_scheduler_get_report(self, step);
    return report ? report->findings : NULL;
}

bool sl_scheduler_shows_input_pixels(SlScheduler *self)
{
    const SlFrame *frame = self->frame;
    return frame && frame->surface && frame->is_on_input &&
           frame->asked_step == sl_model_get_view(self->model).content.step;
}

static void sl_scheduler_finalize(GObject *object)
{
    SlScheduler *self = SL_SCHEDULER(object);
    sl_worker_free(self->worker);
    g_clear_handle_id(&self->stale_timer, g_source_remove);
    g_clear_pointer(&self->frame, sl_frame_free);
    sl_panel_data_free(self->panel_data);
    g_object_unref(self->model);
    G_OBJECT_CLASS(sl_scheduler_parent_class)->finalize(object);
}

static void sl_scheduler_class_init(SlSchedulerClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_scheduler_finalize;
    sl_signal_add(class, "frame-changed", 0, G_TYPE_NONE);
    sl_signal_add(class, "activity-changed", 0, G_TYPE_NONE);
    sl_signal_add(class, "peek-changed", 0, G_TYPE_NONE);
    sl_signal_add(class, "backend-failed", 1, G_TYPE_STRING);
    sl_signal_add(class, "worker-replaced", 0, G_TYPE_NONE);
    sl_signal_add(class, "probe-answered", 1, G_TYPE_POINTER);
    sl_signal_add(class, "export-ended", 1, G_TYPE_POINTER);
    g_signal_new("input-unreadable", SL_TYPE_SCHEDULER, G_SIGNAL_RUN_LAST, 0,
                 g_signal_accumulator_true_handled, NULL, NULL, G_TYPE_BOOLEAN, 1, G_TYPE_STRING);
}

static void sl_scheduler_init(SlScheduler *self)
{
    self->panel_data = g_new0(SlPanelData, 1);
}

SlScheduler *sl_scheduler_new(SlModel *model, const SlEngineOptions *options)
{
    SlScheduler *self = g_object_new(SL_TYPE_SCHEDULER, NULL);
    self->model = g_object_ref(model);
    sl_signal_listen(self, model, "input-changed", G_CALLBACK(on_input_changed));
    sl_signal_listen(self, model, "invalidated", G_CALLBACK(sl_scheduler_refresh));
    sl_signal_listen(self, model, "viewport-changed", G_CALLBACK(on_viewport_changed));
    sl_scheduler_set_engine_options(self, options);
    return self;
}
