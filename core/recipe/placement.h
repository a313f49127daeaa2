/* Where in a chain a new step belongs. */
#pragma once

#include "core/engine/recipe.h"

/* The last step that makes slices of a scan, if `op` does that too and so takes its place; else -1.
 */
int sl_recipe_find_rival(const SlRecipe *recipe, const SlOp *op);

/* `kinds` has that of the input, then that of each step's result. Returns the new step's index. */
int sl_recipe_find_place(const SlRecipe *recipe, const SlKind *kinds, const SlOp *op);
