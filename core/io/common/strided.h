/* A source over uncompressed samples that lie at even distances, with each channel in its place. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/decode.h"
#include "core/io/common/file.h"

typedef struct {
    int64_t offset; /* of its first sample in the file */
    SlStorage storage;
} SlStridedChannel;

/* `strides` are in bytes, and that of c is not used. `format` is static. Fails unless every sample
 * lies before the offset `end` and within the file. */
SlSource *sl_strided_open(const char *format, const SlFile *file, SlShape shape, SlShape strides,
                          const SlStridedChannel *channels, int64_t end, GError **error);
