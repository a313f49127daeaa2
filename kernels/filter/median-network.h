/* Lays out a network of exchanges that finds the medians of a group of neighbouring boxes. The
 * build writes them out as code. */
#pragma once

#include "kernels/runtime/common.h"

#define SL_MAX_GROUPED 8
#define SL_UNUSED_VALUE (-1)

typedef struct {
    int width, height, depth; /* of a box */
    int across, down;         /* the boxes of a group, at most SL_MAX_GROUPED in all */
} SlMedianGroup;

/* Values are numbered. The keys under the group come first, as (z, y, x). */
typedef struct {
    int first, second, lesser, greater;
} SlExchange;

typedef struct {
    int columns, rows, keys;
    int values; /* one more than the greatest number */
    SlExchange *exchanges;
    int count;
    int medians[SL_MAX_GROUPED]; /* row by row */
} SlMedianNetwork;

/* The memory that building needs. The exchanges lie in it afterwards. */
size_t sl_median_network_bytes(SlMedianGroup group);

/* Fails for a box that is too large, far beyond those for which a network pays. */
bool sl_median_network_build(SlMedianGroup group, void *memory, SlMedianNetwork *network);
