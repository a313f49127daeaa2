/* Opens whatever the user names as an input. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/open-options.h"

/* `name` is a file, a folder of numbered images, or "sample:NAME". `options` may be NULL. */
SlSource *sl_source_open(const char *name, const SlOpenOptions *options, GError **error);

/* The absolute paths of all that the source reads, its flats and darks too, as a set. */
GHashTable *sl_source_list_files(const SlSource *source);
