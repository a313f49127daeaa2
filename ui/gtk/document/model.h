/* What the user edits: the input, the steps and the view. It computes nothing.
 *
 * An edit emits, in this order: input-changed if it did; invalidated; recipe-changed and
 * view-changed if they did; and edited. Panning and zooming emit only viewport-changed. */
#pragma once

#include "core/data/outline.h"
#include "core/session/workspace.h"

#include <glib-object.h>

#define SL_TYPE_MODEL (sl_model_get_type())
G_DECLARE_FINAL_TYPE(SlModel, sl_model, SL, MODEL, GObject)

/* All that undo brings back. */
typedef struct {
    SlSource *input;
    SlLocation *location;
    SlRecipe *recipe;
    SlView view;
    SlViewport viewport;
} SlState;

SlModel *sl_model_new(void);

/* The input and its location are NULL at first. */
SlSource *sl_model_get_input(SlModel *self);
SlLocation *sl_model_get_location(SlModel *self);
/* Shared, so an edit starts from a copy. */
SlRecipe *sl_model_get_recipe(SlModel *self);
SlView sl_model_get_view(SlModel *self);
SlViewport sl_model_get_viewport(SlModel *self);

/* Borrows from the model, which needs an input. */
SlWorkspace sl_model_get_workspace(SlModel *self);

int sl_model_count_steps(SlModel *self);

/* NULL for the input, and past the end. */
const SlStep *sl_model_get_step(SlModel *self, int index);

/* The point parameter of the step in view, or NULL. */
const SlParam *sl_model_get_point_param(SlModel *self);

/* Needs an input. */
SlState *sl_model_copy_state(SlModel *self);
void sl_state_free(SlState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlState, sl_state_free)

/* The state's viewport and camera are taken only with another input. */
void sl_model_set_state(SlModel *self, const SlState *state);

/* Every edit of the steps ends here. Nobody may write to `recipe` afterwards. */
void sl_model_set_recipe(SlModel *self, SlRecipe *recipe, int step_in_view);

void sl_model_set_view(SlModel *self, SlView view);
void sl_model_set_viewport(SlModel *self, SlViewport viewport);

/* These also make the display range automatic. */
void sl_model_show_step(SlModel *self, int step, SlShow show);
void sl_model_show(SlModel *self, SlShow show);

/* Shows what the step reads, for its mask to be drawn there. Any other choice of view ends it. */
void sl_model_start_drawing(SlModel *self, int step, SlOutlineShape shape);

/* `shape` may be NULL. */
bool sl_model_is_drawing(SlModel *self, SlOutlineShape *shape);
