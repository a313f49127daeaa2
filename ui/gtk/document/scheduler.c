/* The document's side of the worker: requests go out, and frames come back. */
#include "ui/gtk/document/edits.h"
#include "ui/gtk/document/document-private.h"

/* Shorter waits go unmarked, so that a quick drag does not flicker. */
#define STALE_AFTER_MS 250

static void on_stale(void *data)
{
    SlDocument *self = data;
    self->stale_timer = 0;
    self->activity.is_stale = self->activity.is_slow = true;
    g_signal_emit_by_name(self, "activity-changed");
}

static void watch_for_staleness(SlDocument *self)
{
    if (!self->stale_timer)
        self->stale_timer = g_timeout_add_once(STALE_AFTER_MS, on_stale, self);
}

SlRequest sl_document_get_request(SlDocument *self)
{
    return (SlRequest){.input = self->input,
                       .recipe = self->recipe,
                       .view = self->view,
                       .viewport = self->viewport};
}

void sl_document_refresh(SlDocument *self)
{
    if (!self->worker || !self->input || self->viewport.width < 1 || self->viewport.height < 1)
        return;
    SlRequest request = sl_document_get_request(self);
    request.wants_panel_data = true;
    request.wants_reference = self->is_peeking;
    /* A linked view has the picture at its side. */
    if (sl_document_get_point_param(self) && self->view.content.show != SL_SHOW_PICTURE &&
        !sl_document_get_mapping(self))
        request.inset_width = request.inset_height = self->inset_side;
    self->generation = sl_worker_request(self->worker, &request);
    self->activity.is_pending = true;
    self->activity.is_stopped = false;
    watch_for_staleness(self);
    g_signal_emit_by_name(self, "activity-changed");
}

void sl_document_cancel(SlDocument *self)
{
    sl_worker_cancel(self->worker);
    g_clear_handle_id(&self->stale_timer, g_source_remove);
    self->activity.is_stopped |= self->activity.is_pending;
    self->activity.is_pending = self->activity.is_slow = false;
    g_signal_emit_by_name(self, "activity-changed");
}

static void note_arrival(SlDocument *self, const SlFrame *frame)
{
    SlActivity *activity = &self->activity;
    g_clear_handle_id(&self->stale_timer, g_source_remove);
    activity->is_slow |= frame->is_partial && activity->is_pending;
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

/* Unfinished frames come without details, and the panes that show them must not come and go. */
static void take_panel_data(SlDocument *self, SlFrame *frame)
{
    if (!frame->panel_data && self->frame && self->frame->asked_step == frame->asked_step)
        return;
    sl_panel_data_free(self->panel_data);
    self->panel_data =
        frame->panel_data ? g_steal_pointer(&frame->panel_data) : g_new0(SlPanelData, 1);
}

static void on_frame(SlFrame *arrived, void *data)
{
    SlDocument *self = data;
    g_autoptr(SlFrame) frame = arrived;
    if (frame->generation <= self->input_generation)
        return;
    if (!frame->surface && self->earlier) {
        sl_document_return_to_earlier(self);
        g_signal_emit_by_name(self, "problem", _("Could Not Open the File"), frame->error);
        return;
    }
    g_clear_pointer(&self->earlier, sl_state_free);
    take_panel_data(self, frame);
    g_clear_pointer(&self->frame, sl_frame_free);
    self->frame = g_steal_pointer(&frame);
    self->device = self->frame->device;
    note_arrival(self, self->frame);
    /* The worker answers no probe while it iterates, and the last one read another picture. */
    if (self->frame->is_partial)
        self->probe.count = 0;
    sl_document_check_choice(self);
    g_signal_emit_by_name(self, "frame-changed");
    g_signal_emit_by_name(self, "activity-changed");
}

static void on_ready(const SlDeviceStatus *device, const GError *error, void *data)
{
    SlDocument *self = data;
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
    SlDocument *self = data;
    if (is_export != (self->activity.exports > 0))
        return;
    self->activity.step = step;
    self->activity.fraction = fraction;
    if (is_export || self->activity.is_slow)
        g_signal_emit_by_name(self, "activity-changed");
}

void sl_document_start_worker(SlDocument *self)
{
    static const SlWorkerCallbacks callbacks = {on_ready, on_frame, on_progress,
                                                sl_document_on_probe, sl_document_on_exported};
    self->worker = sl_worker_new(&self->engine_options, &callbacks, self);
}

SlEngineOptions sl_document_get_engine_options(SlDocument *self)
{
    return self->engine_options;
}

void sl_document_set_engine_options(SlDocument *self, const SlEngineOptions *options)
{
    g_clear_pointer(&self->worker, sl_worker_free);
    self->engine_options = *options;
    self->generation = self->input_generation = 0;
    self->activity.exports = 0;
    self->awaits_label = false;
    sl_document_start_worker(self);
    sl_document_refresh(self);
}

void sl_document_run(SlDocument *self, GTask *task, SlWorkFunc work)
{
    sl_worker_run(self->worker, task, work);
}

const SlPanelData *sl_document_get_panel_data(SlDocument *self)
{
    return self->panel_data;
}

const SlMapping *sl_document_get_mapping(SlDocument *self)
{
    return self->view.panes.explains && self->view.content.compare == SL_COMPARE_OFF
               ? self->panel_data->mapping
               : NULL;
}

const SlSidePicture *sl_document_get_side_picture(SlDocument *self)
{
    if (self->view.content.compare == SL_COMPARE_SIDE_BY_SIDE &&
        self->panel_data->reference.surface)
        return &self->panel_data->reference;
    return sl_document_get_mapping(self) ? &self->panel_data->counterpart : NULL;
}
