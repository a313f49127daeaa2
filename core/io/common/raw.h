/* A source over an uncompressed array inside a file. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/axes.h"
#include "core/io/common/decode.h"
#include "core/io/common/file.h"

typedef struct {
    int64_t offset; /* of the first sample, in bytes */
    SlStorage storage;
    SlAxes axes;
} SlRawLayout;

/* The offset just past the last sample. */
int64_t sl_raw_end(const SlRawLayout *layout);

bool sl_raw_read_box(const SlFile *file, const SlRawLayout *layout, SlBox box, float *samples,
                     GError **error);

/* `format` is static. Fails if the file is shorter than the array. */
SlSource *sl_raw_open(const char *format, const SlFile *file, const SlRawLayout *layout,
                      GError **error);
