/* Digests that outlast the process, to tell whether finished work still holds. */
#pragma once

#include "core/data/key.h"
#include "core/export/export.h"
#include "core/io/open.h"

typedef struct {
    char text[2 * sizeof(SlKey) + 1];
} SlDigest;

/* The path with links followed, which is the same from every working folder. */
char *sl_input_identity(const char *name);

SlDigest sl_digest_text(const char *text);

/* Of all that decides the files of `job`: its steps and style, how the input is opened, and the
 * files that the steps read. The input itself and the output paths are left out. */
SlDigest sl_digest_settings(const SlExport *job, const SlOpenOptions *open);

/* Of an input's size and time of change, or those of the files in a folder. */
SlDigest sl_digest_input(const char *name);
