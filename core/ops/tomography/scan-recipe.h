/* The steps from a scan to its slices that suit its data. */
#pragma once

#include "core/data/source.h"
#include "core/engine/recipe.h"

/* It reads a few projections if the scan has no flat fields. `message` gets a translated line that
 * tells the user what was found or assumed. */
SlRecipe *sl_scan_recipe_new(SlSource *scan, const char **message);
