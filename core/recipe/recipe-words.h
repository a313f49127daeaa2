#pragma once

#include "core/engine/recipe.h"

/* Appends command-line words: one without `=` starts a step, and `key=value` sets it. */
bool sl_recipe_append_words(SlRecipe *recipe, const char *const *words, GError **error);
