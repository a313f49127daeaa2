/* A file that appears whole or not at all: it is written beside its place, then renamed. */
#pragma once

#include "core/data/base.h"

typedef struct SlOutput SlOutput;

/* Fails at once if `path` cannot be written. */
SlOutput *sl_output_new(const char *path, GError **error);

/* Fails unless what lies at `path` may be removed with all that it holds. */
typedef bool (*SlCheckReplaceable)(const char *path, GError **error);

/* An output that is a folder, which the caller fills at its temporary path. It replaces an older
 * one as a whole, or for a `check` of NULL only the files of the same names. */
SlOutput *sl_output_new_folder(const char *path, SlCheckReplaceable check, GError **error);

/* From now on as if its check were NULL. */
void sl_output_keep_other_files(SlOutput *output);
bool sl_output_keeps_other_files(const SlOutput *output);

/* Removes the temporary file unless it was committed. */
void sl_output_free(SlOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlOutput, sl_output_free)

const char *sl_output_path(const SlOutput *output);
const char *sl_output_temporary_path(const SlOutput *output);

/* Each write adds to the end. */
bool sl_output_write(SlOutput *output, const void *bytes, size_t size, GError **error);
bool sl_output_write_text(SlOutput *output, const char *text, GError **error);

/* For a header that is complete only at the end. */
bool sl_output_rewrite_start(SlOutput *output, const void *bytes, size_t size, GError **error);

/* Ends the writing and gives up the descriptor. The file appears only when it is committed. */
bool sl_output_close(SlOutput *output, GError **error);
bool sl_output_commit(SlOutput *output, GError **error);

/* Writes and commits a whole file. */
bool sl_save_text(const char *path, const char *text, GError **error);

/* Equal for paths that reach one file, through any kind of link, whether or not it exists yet. */
char *sl_output_identity(const char *path);
