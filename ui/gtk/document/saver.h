/* Saves the workspace and the recipe, and knows whether there is work that is in no file. It emits
 * saved-changed when that changes other than by an edit. */
#pragma once

#include "ui/gtk/document/model.h"
#include "ui/gtk/document/notifier.h"

#define SL_TYPE_SAVER (sl_saver_get_type())
G_DECLARE_FINAL_TYPE(SlSaver, sl_saver, SL, SAVER, GObject)

SlSaver *sl_saver_new(SlNotifier *notifier, SlModel *model);

/* True if the steps, or anything in a workspace that has a file, would be lost by closing. */
bool sl_saver_is_modified(SlSaver *self);

/* False without steps, and while they are exactly those that were proposed. */
bool sl_saver_has_own_steps(SlSaver *self);
void sl_saver_mark_proposed(SlSaver *self);

/* The model is as in a file. The path is NULL if only the steps are. */
void sl_saver_mark_saved(SlSaver *self, const char *workspace_path);

/* NULL until a workspace is opened or saved, and again once another input is opened. */
const char *sl_saver_get_workspace_path(SlSaver *self);

/* An input from sl_pictures_folder() is copied beside the workspace. */
bool sl_saver_save_workspace(SlSaver *self, const char *path);
void sl_saver_save_recipe(SlSaver *self, const SlRecipe *steps, const char *path);

/* For all who write files. The first fails for any file that the input or a step reads. */
bool sl_saver_may_write(SlSaver *self, const char *path, GError **error);
void sl_saver_tell_saved(SlSaver *self, const char *path);

/* Where pasted pictures and those of the demonstrations lie. It may not exist yet. */
char *sl_pictures_folder(void);

/* The new input is the old one with other options, so the work still belongs to its workspace. */
void sl_saver_mark_reopened(SlSaver *self, const char *workspace_path);
