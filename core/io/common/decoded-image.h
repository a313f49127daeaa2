/* A source over an image that was decoded whole, held as it is stored. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/decode.h"

typedef struct {
    SlShape shape; /* one slice */
    SlStorage storage;
    uint8_t *pixels; /* (y, x, c) */
} SlDecodedImage;

/* Checks the image's shape and allocates its pixels. */
bool sl_decoded_image_allocate(SlDecodedImage *image, const char *path, GError **error);

int64_t sl_decoded_image_row_bytes(const SlDecodedImage *image);

/* Takes the pixels. `format` is static. */
SlSource *sl_decoded_image_to_source(SlDecodedImage *image, const char *format, const char *path);
