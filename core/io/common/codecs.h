/* Compressed blocks whose size is known beforehand. */
#pragma once

#include "core/data/info.h"

typedef enum {
    SL_CODEC_ZLIB,
    SL_CODEC_GZIP,
    SL_CODEC_ZSTD,
    SL_CODEC_BLOSC,
    SL_CODEC_LZ4, /* one block */
} SlCodec;

/* False unless the block gives exactly `size` bytes. */
bool sl_decompress(SlCodec codec, const void *stored, size_t stored_size, void *bytes, size_t size);

/* A shuffled block has the first byte of every sample, then the second of each, and so on. This
 * restores the `wanted` bytes, which are whole samples of `width` bytes. */
void sl_unshuffle(const uint8_t *shuffled, int64_t size, int64_t width, SlSpan wanted,
                  uint8_t *bytes);
