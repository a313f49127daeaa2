/* Opens whatever the user names as an input. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/open-options.h"

/* `name` is a file, a folder of numbered images, or "sample:NAME". `options` may be NULL. */
SlSource *sl_source_open(const char *name, const SlOpenOptions *options, GError **error);

/* The images that options->dataset can choose, as SlDatasetInfo pointers. */
GPtrArray *sl_source_list_datasets(const char *name);

/* The files that sl_source_open() would give the source, for less work. Of an input that cannot be
 * opened, those that were met on the way. */
SlFileSet *sl_source_find_files(const char *name, const SlOpenOptions *options);
