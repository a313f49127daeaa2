/* Opens data, recipes and workspaces off the main thread.
 *
 * It emits opening-changed and workspace-opened. Two more signals say that a file cannot be opened
 * without a choice: datasets-found carries an SlDatasetList, and steps-found an SlFoundSteps.
 * datasets-offered and steps-offered carry the same, after a file has opened without one. */
#pragma once

#include "ui/gtk/document/dataset-list.h"
#include "ui/gtk/document/history.h"
#include "ui/gtk/document/saver.h"
#include "ui/gtk/document/scheduler.h"

#define SL_TYPE_OPENER (sl_opener_get_type())
G_DECLARE_FINAL_TYPE(SlOpener, sl_opener, SL, OPENER, GObject)

/* A picture that carries a recipe. */
typedef struct {
    SlLocation *picture;
    const char *made_from; /* the name of the recipe's input, or NULL */
} SlFoundSteps;

SlOpener *sl_opener_new(SlNotifier *notifier, SlModel *model, SlHistory *history,
                        SlScheduler *scheduler, SlSaver *saver);

/* Data, a recipe or a workspace. `options` may be NULL. Data keeps the user's steps; where there
 * are none, a scan brings its usual ones. If the pixels prove unreadable, the earlier work comes
 * back. */
void sl_opener_open(SlOpener *self, const char *name, const SlOpenOptions *options);
void sl_opener_open_recipe(SlOpener *self, const char *path);

/* The present input again, with the same steps and view. */
void sl_opener_reopen(SlOpener *self, const SlOpenOptions *options);

/* Asks nothing about steps that it may carry. */
void sl_opener_open_picture(SlOpener *self, SlLocation *location);

/* Loads the steps that were offered last, and their input if it can be found. */
void sl_opener_restore_steps(SlOpener *self);

/* Takes a workspace that has no file of the user's. */
void sl_opener_open_workspace(SlOpener *self, SlWorkspace *workspace, bool is_unsaved);

/* For a source that is open already. `workspace` gives the steps and the view; it may be NULL. */
void sl_opener_set_input(SlOpener *self, SlSource *input, SlLocation *location,
                         const SlWorkspace *workspace);

/* Replaces the steps by the usual ones from a raw scan to its slices. Needs an input. */
void sl_opener_use_scan_steps(SlOpener *self);

bool sl_opener_is_busy(SlOpener *self);

/* NULL unless the input is one of several data sets in its file. */
SlDatasetList *sl_opener_get_datasets(SlOpener *self);
