/* The recipe inside an exported PNG or TIFF: a recipe file's text, which names no folder outside
 * the export's own. Comments give the input's name and what else it takes to read the file. */
#pragma once

#include "core/export/export.h"

/* For the job's image, with its steps up to the one in view. */
char *sl_stamp_format(const SlExport *job);

/* The recipe in a PNG or TIFF. Files that it names are looked for beside the image, then beside
 * `input`, if given. `input_name`, if given, receives the name of what it was made from, or NULL.
 * Fails if the file is of another kind or carries none. */
SlRecipe *sl_stamp_load(const char *path, const char *input, char **input_name, GError **error);
