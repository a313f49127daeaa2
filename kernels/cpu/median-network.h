/* A network of exchanges that finds the medians of a column of boxes, laid out at run time for
 * boxes too large to compile one. It works on many columns at once. */
#pragma once

#include "kernels/cpu/cpu.h"

/* Of the tile of results. */
#define SL_MEDIAN_LANES 32
#define SL_MEDIAN_ROWS 16

/* Offsets in a thread's memory, each of SL_MEDIAN_LANES keys. */
typedef struct {
    int first, second, lesser, greater;
} SlExchange;

typedef struct {
    const SlExchange *exchanges;
    int count;                   /* 0 if the box is too large */
    int medians[SL_MEDIAN_ROWS]; /* where they lie afterwards */
    int memory;                  /* keys for each thread; those of the tile come first */
} SlMedianNetwork;

/* The network lies in `storage`. */
SlStatus sl_median_network_build(SlDevice *device, const SlMedian *job, SlBuffer *storage,
                                 SlMedianNetwork *network);
