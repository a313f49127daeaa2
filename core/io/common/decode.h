/* Stored samples as float32. */
#pragma once

#include "core/data/info.h"

typedef struct {
    SlDtype dtype;
    bool is_big_endian;
    bool gives_residuals; /* in place of the values; for the types that float32 rounds */
} SlStorage;

/* The type of NumPy's kind letter (b, u, i or f) and size in bytes; SL_DTYPE_AUTO if none. */
SlDtype sl_dtype_find(char kind, int64_t size);
char sl_dtype_kind(SlDtype dtype);

/* Converts `count` samples that lie `step` samples apart. `stored` need not be aligned. */
void sl_decode(SlStorage storage, const void *stored, int64_t step, int64_t count, float *samples);

/* A field of a header, of 1 to 4 bytes. */
uint32_t sl_decode_unsigned(const uint8_t *bytes, int size, bool is_big_endian);
