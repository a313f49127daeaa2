/* The files that parameters name, kept open until they change on disk. */
#pragma once

#include "core/data/source.h"

typedef struct SlOpenFiles SlOpenFiles;

SlOpenFiles *sl_open_files_new(void);
void sl_open_files_free(SlOpenFiles *files);

/* The source is borrowed until the next call. */
SlSource *sl_open_files_get(SlOpenFiles *open, const char *path, GError **error);
