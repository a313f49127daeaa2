/* The recipe inside an exported PNG or TIFF: a recipe file's text, which names no folder outside
 * the export's own. Comments give the input's name and what else it takes to read the file. */
#pragma once

#include "core/data/source.h"
#include "core/recipe/sweep.h"

/* How an image was made. */
typedef struct {
    const SlRecipe *recipe;
    int last_step;
    const SlSource *input;
    const char *image; /* its path, or NULL */
    const SlSweep *sweep;
    double low, high; /* the values at the ends of an integer type; equal if there are none */
} SlImageOrigin;

char *sl_embedded_recipe_format(const SlImageOrigin *origin);

/* The recipe in a PNG or TIFF. Files that it names are looked for beside the image, then beside
 * `input`, if given. `input_name`, if given, receives the name of what it was made from, or NULL.
 * Fails if the file is of another kind or carries none. */
SlRecipe *sl_embedded_recipe_load(const char *path, const char *input, char **input_name,
                                  GError **error);

/* Reads a recipe file, or the recipe in a PNG or TIFF. `input` is as above. */
SlRecipe *sl_recipe_open(const char *path, const char *input, GError **error);
