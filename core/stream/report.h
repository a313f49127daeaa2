#pragma once

#include "core/engine/recipe.h"

/* The JSON of `--report`, from an array of SlFindings with one place for each step. */
char *sl_report_format(const SlRecipe *recipe, const GPtrArray *findings);
