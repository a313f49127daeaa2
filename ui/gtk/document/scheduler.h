/* Keeps a frame of the model up to date. It owns the worker, and queues all other work on it.
 *
 * For widgets it emits frame-changed, activity-changed, peek-changed and backend-failed (the
 * cause). For the other parts: worker-replaced; probe-answered (an SlProbe); export-ended (an
 * SlExportEnd); and input-unreadable (the cause), whose handler returns TRUE to have the frame
 * dropped. */
#pragma once

#include "core/session/worker.h"
#include "ui/gtk/document/model.h"

#define SL_TYPE_SCHEDULER (sl_scheduler_get_type())
G_DECLARE_FINAL_TYPE(SlScheduler, sl_scheduler, SL, SCHEDULER, GObject)

typedef struct {
    bool is_pending; /* the latest request has no final frame yet */
    bool is_slow;    /* and has taken long enough to show progress */
    bool is_stale;   /* the frame answers an earlier request, and has done so for a while */
    bool is_stopped; /* the latest request was cancelled */
    int exports;     /* under way */
    int step;        /* at work */
    double fraction; /* of that step, or of the export */
} SlActivity;

typedef struct {
    const char *path;
    const GPtrArray *notes; /* lines for the user */
    const GError *error;    /* or NULL */
} SlExportEnd;

SlScheduler *sl_scheduler_new(SlModel *model, const SlEngineOptions *options);
SlEngineOptions sl_scheduler_get_engine_options(SlScheduler *self);

/* Computes everything anew on another back end. Exports under way are lost. */
void sl_scheduler_set_engine_options(SlScheduler *self, const SlEngineOptions *options);

/* The frame is NULL at first, and the device until it has been probed. */
const SlFrame *sl_scheduler_get_frame(SlScheduler *self);
const SlDeviceStatus *sl_scheduler_get_device(SlScheduler *self);
SlActivity sl_scheduler_get_activity(SlScheduler *self);

/* That of the latest complete frame of the step in view; all empty until there is one. */
const SlPanelData *sl_scheduler_get_panel_data(SlScheduler *self);

/* Each is NULL unless the view calls for it. The picture is the reference or the counterpart. */
const SlMapping *sl_scheduler_get_mapping(SlScheduler *self);
const SlSidePicture *sl_scheduler_get_side_picture(SlScheduler *self);

/* What the latest frame says of a step; NULL if steps up to it have since been added or moved. */
const SlStepReport *sl_scheduler_get_report(SlScheduler *self, int step);
const SlFindings *sl_scheduler_get_findings(SlScheduler *self, int step);

/* True if the frame has the pixels of what the step in view reads, on which its positions count. */
bool sl_scheduler_shows_input_pixels(SlScheduler *self);

/* What a frame of the model as it is would be asked with. It borrows the input and the recipe. */
SlRequest sl_scheduler_get_request(SlScheduler *self);

/* The model's view, which keeps a volume's mode also while the step in view has only a slice. */
SlView sl_scheduler_get_exported_view(SlScheduler *self);

/* The side, in device pixels, of the picture that comes with steps that have a point. */
void sl_scheduler_set_inset_side(SlScheduler *self, int side);

/* Has a costly column of the tables computed from now on, since it has come into view. */
void sl_scheduler_want_column(SlScheduler *self, const char *name);
void sl_scheduler_forget_columns(SlScheduler *self);

/* Shows what the step in view is compared with in its place, for as long as a key is held. */
void sl_scheduler_peek(SlScheduler *self, bool is_peeking);
bool sl_scheduler_is_peeking(SlScheduler *self);

/* Stops rendering and exports. Any change, or a refresh, starts rendering again. */
void sl_scheduler_cancel(SlScheduler *self);
void sl_scheduler_refresh(SlScheduler *self);

/* Calls back with a task whose pointer is sl_recipe_learn() of the model as it is now, or NULL if
 * it was cancelled. */
void sl_scheduler_learn(SlScheduler *self, GAsyncReadyCallback callback, void *data);

/* As sl_worker_run(), sl_worker_export() and sl_worker_probe(). */
void sl_scheduler_run(SlScheduler *self, GTask *task, SlWorkFunc work);
void sl_scheduler_export(SlScheduler *self, const SlExport *job);
void sl_scheduler_probe(SlScheduler *self, int64_t x, int64_t y);
