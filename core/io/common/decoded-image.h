/* A source over a picture that was decoded whole, held as it is stored. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/decode.h"

typedef struct {
    SlShape shape; /* one slice */
    SlStorage storage;
    uint8_t *pixels; /* (y, x, c) */
} SlPicture;

/* Checks the picture's shape and allocates its pixels. */
bool sl_picture_allocate(SlPicture *picture, const char *path, GError **error);

int64_t sl_picture_row_bytes(const SlPicture *picture);

/* Takes the pixels. `format` is static. */
SlSource *sl_picture_to_source(SlPicture *picture, const char *format, const char *path);
