/* A chunk is cut into blocks of a multiple of 8 elements, and each block holds its bit planes in
 * turn. Up to 7 last elements follow as they are. A compressed chunk starts with its size (8 bytes)
 * and that of a block (4), and each block with its compressed size (4), all big-endian. */
#include "core/io/formats/hdf5/bitshuffle.h"

#include "core/io/common/decode.h"

#include <lz4.h>
#include <string.h>
#include <zstd.h>

#define CODEC_LZ4 2
#define CODEC_ZSTD 3
#define HEADER_SIZE 12
#define USUAL_BLOCK_BYTES 8192
#define MIN_BLOCK_ELEMENTS 128

/* Swaps the rows and columns of 8 x 8 bits, in three rounds of ever larger squares. */
static uint64_t transpose_bits(uint64_t bits)
{
    static const uint64_t masks[] = {0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0x00000000f0f0f0f0};
    for (int round = 0; round < 3; round++) {
        int distance = 7 << round;
        uint64_t differing = (bits ^ (bits >> distance)) & masks[round];
        bits ^= differing ^ (differing << distance);
    }
    return bits;
}

static void unshuffle(const uint8_t *planes, size_t elements, size_t element_size, uint8_t *decoded)
{
    size_t plane_size = elements / 8;
    for (size_t byte = 0; byte < element_size; byte++)
        for (size_t group = 0; group < plane_size; group++) {
            uint64_t bits = 0;
            for (size_t bit = 0; bit < 8; bit++)
                bits |= (uint64_t)planes[(8 * byte + bit) * plane_size + group] << (8 * bit);
            bits = transpose_bits(bits);
            for (size_t i = 0; i < 8; i++)
                decoded[(8 * group + i) * element_size + byte] = (uint8_t)(bits >> (8 * i));
        }
}

size_t sl_bitshuffle_size(SlBitshuffle settings, const uint8_t *stored, size_t stored_size)
{
    bool is_compressed = settings.codec == CODEC_LZ4 || settings.codec == CODEC_ZSTD;
    size_t size = settings.codec == 0 ? stored_size : 0;
    if (is_compressed && stored_size >= HEADER_SIZE && sl_decode_unsigned(stored, 4, true) == 0)
        size = sl_decode_unsigned(stored + 4, 4, true); /* no chunk reaches 4 GB */
    return settings.element_size > 0 && size % settings.element_size == 0 ? size : 0;
}

typedef struct {
    const uint8_t *next, *end;
    unsigned codec;
    size_t element_size;
    uint8_t *planes;
} Blocks;

/* Moves on by a block of `size` bytes, and decodes it unless `decoded` is NULL. */
static bool take_block(Blocks *blocks, size_t size, uint8_t *decoded)
{
    const uint8_t *start = blocks->next;
    size_t packed = size;
    if (blocks->codec != 0) {
        if (blocks->end - start < 4)
            return false;
        packed = sl_decode_unsigned(start, 4, true);
        start += 4;
    }
    if (packed > (size_t)(blocks->end - start) || packed > INT_MAX || size > INT_MAX)
        return false;
    blocks->next = start + packed;
    if (!decoded)
        return true;
    size_t got = size;
    if (blocks->codec == CODEC_LZ4)
        got = LZ4_decompress_safe((const char *)start, (char *)blocks->planes, (int)packed,
                                  (int)size);
    else if (blocks->codec == CODEC_ZSTD)
        got = ZSTD_decompress(blocks->planes, size, start, packed);
    if (got == size)
        unshuffle(blocks->codec ? blocks->planes : start, size / blocks->element_size,
                  blocks->element_size, decoded);
    return got == size;
}

bool sl_bitshuffle_decode(SlBitshuffle settings, const uint8_t *stored, size_t stored_size,
                          SlSpan wanted, uint8_t *decoded)
{
    size_t element_size = settings.element_size;
    size_t left = sl_bitshuffle_size(settings, stored, stored_size) / element_size;
    size_t block = settings.codec ? sl_decode_unsigned(stored + 8, 4, true) / element_size
                                  : settings.block_elements;
    if (block == 0)
        block = MAX(USUAL_BLOCK_BYTES / element_size / 8 * 8, MIN_BLOCK_ELEMENTS);
    g_autofree uint8_t *planes = g_try_malloc(MIN(block, left) * element_size);
    if (block % 8 != 0 || !planes)
        return false;
    Blocks blocks = {stored + (settings.codec ? HEADER_SIZE : 0), stored + stored_size,
                     settings.codec, element_size, planes};
    int64_t done = 0;
    while (left >= 8) {
        size_t elements = MIN(block, left / 8 * 8);
        int64_t size = (int64_t)(elements * element_size);
        bool is_wanted = done < sl_span_end(wanted) && done + size > wanted.start;
        if (!take_block(&blocks, size, is_wanted ? decoded + done : NULL))
            return false;
        done += size;
        left -= elements;
    }
    if (left * element_size > (size_t)(blocks.end - blocks.next))
        return false;
    memcpy(decoded + done, blocks.next, left * element_size);
    return true;
}
