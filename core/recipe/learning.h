/* Strokes mean something only on the image that they were painted on. A recipe that is passed on
 * therefore holds what its steps have learned from them. */
#pragma once

#include "core/data/source.h"
#include "core/engine/engine.h"
#include "core/engine/recipe.h"

/* Whether the step would still learn from examples that belong to one input. */
bool sl_step_is_tied_to_input(const SlStep *step);

/* The first such step, or NULL. */
const SlStep *sl_recipe_find_tied_step(const SlRecipe *recipe);

/* A copy in which those steps hold their models, and name no file of examples. A step that cannot
 * learn yet stays as it is. */
SlRecipe *sl_recipe_learn(SlEngine *engine, SlSource *input, SlRecipe *recipe,
                          const SlMonitor *monitor);

/* For another image than the one at hand: without the strokes, and the marks that are no regions.
 * Steps that have not learned are left to be painted again. */
SlRecipe *sl_recipe_for_other_image(const SlRecipe *learned);
