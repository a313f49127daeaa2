#include "core/io/common/codecs.h"

#include <libdeflate.h>
#include <zstd.h>

bool sl_decompress(SlCodec codec, const void *stored, size_t stored_size, void *bytes, size_t size)
{
    if (codec == SL_CODEC_ZSTD)
        return ZSTD_decompress(bytes, size, stored, stored_size) == size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater &&
                (codec == SL_CODEC_GZIP ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
                    inflater, stored, stored_size, bytes, size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

void sl_unshuffle(const uint8_t *shuffled, int64_t size, int64_t width, SlSpan wanted,
                  uint8_t *bytes)
{
    int64_t total = size / width, first = wanted.start / width, end = sl_span_end(wanted) / width;
    for (int64_t byte = 0; byte < width; byte++)
        for (int64_t i = first; i < end; i++)
            bytes[i * width + byte] = shuffled[byte * total + i];
}
