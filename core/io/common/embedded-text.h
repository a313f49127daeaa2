/* The text that an exported PNG or TIFF carries: its recipe. */
#pragma once

#include "core/io/common/file.h"

#define SL_STAMP_PNG_KEYWORD "slicelens-recipe" /* of an iTXt chunk before the pixels */
#define SL_STAMP_TIFF_TAG 65310                 /* of the first directory; in the private range */

/* True for a PNG or a TIFF, whether or not it has a stamp. */
bool sl_stamp_can_be_in(const char *path);

/* As UTF-8. Fails if there is none. No pixels are read. */
char *sl_stamp_read(const char *path, GError **error);

/* For stamp.c: NULL without an error if the file has none. */
char *sl_png_read_stamp(const SlFile *file, GError **error);
