/* The usual steps from a raw scan to its slices. */
#pragma once

#include "core/engine/recipe.h"

/* `message` gets a translated line that tells the user what was assumed. */
SlRecipe *sl_scan_recipe_new(const SlImageInfo *scan, const char **message);
