/* Where in a chain a new step belongs. */
#pragma once

#include "core/engine/recipe.h"

/* `kinds` has that of the input, then that of each step's result. Returns the new step's index. */
int sl_recipe_find_place(const SlRecipe *recipe, const SlKind *kinds, const SlOp *op);
