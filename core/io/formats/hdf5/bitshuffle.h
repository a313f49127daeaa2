/* Decodes chunks of bitshuffle, the HDF5 filter of Dectris and other detectors. */
#pragma once

#include "core/data/info.h"

typedef struct {
    size_t element_size;
    size_t block_elements; /* 0 for the filter's default */
    unsigned codec;        /* 0 none, 2 LZ4, 3 Zstandard */
} SlBitshuffle;

/* The size of a chunk once decoded; 0 if it is invalid. */
size_t sl_bitshuffle_size(SlBitshuffle settings, const uint8_t *stored, size_t stored_size);

/* Fills at least the `wanted` bytes of a chunk whose size is valid. False if it is damaged. */
bool sl_bitshuffle_decode(SlBitshuffle settings, const uint8_t *stored, size_t stored_size,
                          SlSpan wanted, uint8_t *decoded);
