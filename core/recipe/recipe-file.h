/* The recipe file: a version line, a line on how the input was opened if any option was used, then
 * one step a line with every parameter spelled out. Steps of version 1 are migrated as they are
 * read. */
#pragma once

#include "core/data/source.h"
#include "core/engine/recipe.h"
#include "core/io/text/words.h"

/* `path` names the recipe in messages, and paths inside it are relative to its folder. */
SlRecipe *sl_recipe_parse(const char *text, const char *path, GError **error);
SlRecipe *sl_recipe_load(const char *path, GError **error);

/* A copy that records how this input was opened. With NULL it keeps its record. */
SlRecipe *sl_recipe_copy_for(const SlRecipe *recipe, const SlSource *input);

/* The text of the recipe as it would be saved at `path`. A file in the user's home is named from
 * `~` if the recipe lies outside. */
char *sl_recipe_format(const SlRecipe *recipe, const char *path);
bool sl_recipe_save(const SlRecipe *recipe, const char *path, GError **error);

/* The same with another rule for the files that parameters name: `locate` turns a relative path in
 * the text into the one to open, and `shorten` does the reverse. */
typedef char *(*SlPathRule)(const char *path, const void *data);
SlRecipe *sl_recipe_parse_with(const char *text, const char *path, SlPathRule locate,
                               const void *data, GError **error);
char *sl_recipe_format_with(const SlRecipe *recipe, SlPathRule shorten, const void *data);

/* `path` as seen from the folder of `file`. Absolute if the two share only the root: they will not
 * move together. */
char *sl_path_from_file(const char *path, const char *file);
