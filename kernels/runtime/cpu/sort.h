#pragma once

#include "kernels/runtime/common.h"

/* A stable sort by the upper 32 bits. Returns whichever of the two arrays holds the result. */
const uint64_t *sl_cpu_sort_entries(uint64_t *entries, uint64_t *spare, int count);
