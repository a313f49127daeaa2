/* Recognises a single file, and hands it to its reader. */
#pragma once

#include "core/io/common/format.h"

/* In the order in which they are tried, up to a NULL. Those without `open` are only written. */
extern const SlFormat *const sl_formats[];

/* By the extension, in any letter case. An unknown one is SL_ERROR_USAGE. */
bool sl_format_for_output(const char *path, const SlFormat **found, GError **error);

/* The usual extension for writing it, as "tif". */
char *sl_format_output_extension(const SlFormat *format);

/* The formats that are written, up to a NULL: TIFF, the others for values, PNG, and those
 * for figures alone. Free the list with g_free. */
const SlFormat **sl_list_output_formats(void);

/* The SlDatasetInfo of what `dataset` can choose. Empty for a format that holds only one image. */
GPtrArray *sl_list_datasets(const char *path);

/* Opens one file as it describes itself. */
SlSource *sl_format_open(const char *path, GError **error);

/* Clears the options that the reader has applied. */
SlSource *sl_format_open_with(const char *path, SlOpenOptions *options, GError **error);

/* NULL if the file is no image. The glance does not count as reading it. */
const SlFormat *sl_format_find(const char *path);

/* Opens a file, unpacked if it is gzipped. */
SlFile *sl_format_open_content(const char *path, GError **error);

/* True for the formats that have a place for a text, whether or not the file carries one. */
bool sl_can_embed_text(const char *path);

/* As UTF-8. Fails if there is none. No pixels are read. */
char *sl_embedded_text_read(const char *path, GError **error);
