/* The one list of what a run reads. Overwrite protection, checkpoints and the file watch use it. */
#pragma once

#include "core/data/source.h"
#include "core/engine/recipe.h"

/* The files that one parameter makes its step read: none for a literal, an earlier result or a
 * sample, and all of an image's. */
SlFileSet *sl_param_find_files(const SlParam *param, const void *params);

/* Those of the input, of every step, and the file that the steps came from, each with its use.
 * `input` and `recipe_file` may be NULL. */
SlFileSet *sl_list_reads(const SlSource *input, const SlRecipe *recipe, const char *recipe_file);

/* Fails if writing or removing `path` would harm one of the files. */
bool sl_check_not_read(const SlFileSet *reads, const char *path, GError **error);
