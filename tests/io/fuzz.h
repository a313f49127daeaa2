/* libFuzzer targets for the parsers that are our own. Beyond not crashing, each must succeed or
 * else give a message of one line. */
#pragma once

#include "tests/io/files.h"

/* Demands either success or such a message, and clears it. */
void check_outcome(bool done, GError **error);

/* Reads the source's first rows, or its last one. */
void read_corner(SlSource *source, bool is_last);

void try_flags(const char *text);

void fuzz_formula(const uint8_t *data, size_t size);
void fuzz_hdf5(const uint8_t *data, size_t size);
void fuzz_recipe(const uint8_t *data, size_t size);
void fuzz_saved(const uint8_t *data, size_t size);
void fuzz_zarr(const uint8_t *data, size_t size);
