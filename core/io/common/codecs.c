#include "core/io/common/codecs.h"

#include <blosc.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>

bool sl_decompress(SlCodec codec, const void *stored, size_t stored_size, void *bytes, size_t size)
{
    if (codec == SL_CODEC_ZSTD)
        return ZSTD_decompress(bytes, size, stored, stored_size) == size;
    size_t stated = 0;
    if (codec == SL_CODEC_BLOSC)
        return blosc_cbuffer_validate(stored, stored_size, &stated) == 0 && stated == size &&
               blosc_decompress_ctx(stored, bytes, size, 1) == (int64_t)size;
    if (codec == SL_CODEC_LZ4)
        return MAX(stored_size, size) <= INT_MAX &&
               LZ4_decompress_safe(stored, bytes, (int)stored_size, (int)size) == (int)size;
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
