/* The work in one window: input, recipe, view and the latest frame. It knows no widgets.
 *
 * Signals without arguments: input-changed, recipe-changed, view-changed, viewport-changed,
 * frame-changed, activity-changed, history-changed, workspace-opened, pointed, probed and
 * row-chosen. With text for the user: notice (a line), undoable-notice (a line), problem (a heading
 * and the cause), backend-failed (the cause) and steps-proposed (a line). file-used gives the path
 * of what was opened or saved. Two say that a file cannot be opened without a choice:
 * datasets-found carries an SlDatasetList, and steps-found an SlFoundSteps. */
#pragma once

#include "core/data/outline.h"
#include "core/session/worker.h"
#include "core/session/workspace.h"
#include "core/view/panel-data.h"
#include "ui/gtk/document/dataset-list.h"

#include <glib-object.h>

#define SL_TYPE_DOCUMENT (sl_document_get_type())
G_DECLARE_FINAL_TYPE(SlDocument, sl_document, SL, DOCUMENT, GObject)

typedef struct {
    bool is_pending;    /* the latest request has no final frame yet */
    bool is_slow;       /* and has taken long enough to show progress */
    bool is_stale;      /* the frame answers an earlier request, and has done so for a while */
    bool is_stopped;    /* the latest request was cancelled */
    int opens, exports; /* under way */
    int step;           /* at work */
    double fraction;    /* of that step, or of the export */
} SlActivity;

/* A picture that carries a recipe. */
typedef struct {
    SlLocation *picture;
    const char *made_from; /* the name of the recipe's input, or NULL */
} SlFoundSteps;

/* The pixel that the user last pointed at. */
typedef struct {
    bool is_set;
    bool is_on_side; /* in the picture beside the frame's */
    bool is_from_keys;
    SlPoint at;
} SlPointer;

SlDocument *sl_document_new(const SlEngineOptions *options);
SlEngineOptions sl_document_get_engine_options(SlDocument *self);

/* Computes everything anew on another back end. Exports under way are lost. */
void sl_document_set_engine_options(SlDocument *self, const SlEngineOptions *options);

/* The input and the frame are NULL at first, and the device until it has been probed. */
SlSource *sl_document_get_input(SlDocument *self);
const SlFrame *sl_document_get_frame(SlDocument *self);
const SlDeviceStatus *sl_document_get_device(SlDocument *self);
const SlRecipe *sl_document_get_recipe(SlDocument *self);
SlView sl_document_get_view(SlDocument *self);
SlViewport sl_document_get_viewport(SlDocument *self);
SlActivity sl_document_get_activity(SlDocument *self);
SlProbe sl_document_get_probe(SlDocument *self);
SlPointer sl_document_get_pointer(SlDocument *self);

/* Those of the latest complete frame of the step in view; all empty until there is one. */
const SlPanelData *sl_document_get_panel_data(SlDocument *self);

/* Each is NULL unless the view calls for it. The side picture is the reference or the counterpart.
 */
const SlMapping *sl_document_get_mapping(SlDocument *self);
const SlSidePicture *sl_document_get_side_picture(SlDocument *self);

/* What a frame of the document as it is would be asked with. It borrows the input and the recipe.
 */
SlRequest sl_document_get_request(SlDocument *self);

/* As sl_worker_run(). */
void sl_document_run(SlDocument *self, GTask *task, SlWorkFunc work);

/* What the latest frame says of a step; NULL if steps up to it have since been added or moved. */
const SlStepReport *sl_document_get_report(SlDocument *self, int step);
const SlFindings *sl_document_get_findings(SlDocument *self, int step);

/* NULL unless the input is one of several data sets in its file. */
SlDatasetList *sl_document_get_datasets(SlDocument *self);

/* Every edit of the steps ends here. Nobody may write to `recipe` afterwards. */
void sl_document_set_recipe(SlDocument *self, SlRecipe *recipe, int step_in_view);

void sl_document_set_view(SlDocument *self, SlView view);
void sl_document_select(SlDocument *self, int step);
void sl_document_show(SlDocument *self, SlShow show);
void sl_document_set_viewport(SlDocument *self, SlViewport viewport);

/* True if the frame has the pixels of what the step in view reads, on which its positions count. */
bool sl_document_shows_input_pixels(SlDocument *self);

/* Shows what the step reads, for its mask to be drawn there. Any other choice of view ends it. */
void sl_document_start_drawing(SlDocument *self, int step, SlOutlineShape shape);

/* `shape` may be NULL. */
bool sl_document_is_drawing(SlDocument *self, SlOutlineShape *shape);

/* The side, in device pixels, of the picture that comes with steps that have a point. */
void sl_document_set_inset_side(SlDocument *self, int side);
void sl_document_probe(SlDocument *self, int64_t x, int64_t y);
void sl_document_point(SlDocument *self, SlPointer pointer);

/* Shows what the step in view is compared with in its place, for as long as a key is held. */
void sl_document_peek(SlDocument *self, bool is_peeking);
bool sl_document_is_peeking(SlDocument *self);

/* Stops rendering and exports. Any change, or a refresh, starts rendering again. */
void sl_document_cancel(SlDocument *self);
void sl_document_refresh(SlDocument *self);

/* Opens data, a recipe or a workspace off the main thread. `options` may be NULL. Data keeps the
 * user's steps; where there are none, a scan brings its usual ones. If the pixels prove unreadable,
 * the earlier work comes back. */
void sl_document_open(SlDocument *self, const char *name, const SlOpenOptions *options);
void sl_document_open_recipe(SlDocument *self, const char *path);

/* Asks nothing about steps that it may carry. */
void sl_document_open_picture(SlDocument *self, SlLocation *location);

/* Takes a workspace that has no file of the user's. */
void sl_document_open_workspace(SlDocument *self, SlWorkspace *workspace, bool is_unsaved);
void sl_document_save_recipe(SlDocument *self, const char *path);

/* Export the step in view. The extension chooses between the picture and the values. */
void sl_document_export_image(SlDocument *self, const char *path);
void sl_document_export_table(SlDocument *self, const char *path);

/* The document gives the job its input, recipe and view. */
void sl_document_export(SlDocument *self, SlExport job);

/* Writes the profile that is on show. */
void sl_document_export_profile(SlDocument *self, const char *path);
