/* Digests that outlast the process, to tell whether finished work still holds. */
#pragma once

#include "core/data/key.h"
#include "core/export/export-job.h"
#include "core/io/open.h"

typedef struct {
    char text[2 * sizeof(SlKey) + 1];
} SlDigest;

SlDigest sl_digest_text(const char *text);

/* Of all that decides the files of `job`: its steps and style, how the input is opened, and the
 * files that the steps read. The input itself and the output paths are left out. */
SlDigest sl_digest_settings(const SlExport *job, const SlOpenOptions *open);

/* True if the input now gives other results than when checkpoints had version 1, which took alpha
 * for a channel and labels for intensities. */
bool sl_input_is_reinterpreted(const SlSource *input);

/* Of an input's place, and the size and time of change of all its `files`, which may be NULL. */
SlDigest sl_digest_input(const char *name, const SlFileSet *files);

/* Of the steps, the input's content and how it is opened: what a result is, in whatever format. */
SlDigest sl_digest_result(const SlExport *job);

/* Of that, the style and the numbering. Numbered files with equal digests belong together,
 * whichever slices each run wrote. */
SlDigest sl_digest_series(const SlExport *job);

static inline bool sl_digest_equal(SlDigest a, SlDigest b)
{
    return g_str_equal(a.text, b.text);
}
