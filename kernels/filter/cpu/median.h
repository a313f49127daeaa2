/* The CPU's ways to a median, each of which works tile by tile. */
#pragma once

#include "kernels/filter/median.h"
#include "kernels/runtime/cpu/cpu.h"

typedef struct {
    int64_t plane;
    int left, top, width, height;
    float *result;
    void *memory; /* the thread's own */
    const void *plan;
} SlMedianTile;

typedef struct {
    void (*filter)(const SlMedian *job, SlMedianTile tile);
    int width, height; /* of a whole tile */
    int64_t bytes;     /* of a thread's memory */
    const void *plan;
} SlMedianMethod;

SlStatus sl_cpu_median_of_tiles(SlDevice *device, const SlMedian *job, SlMedianMethod method);

/* The keys that the tile's boxes reach, in 1 or 2 phases. With two, `columns` is even
 * and at most SL_MAX_PHASED_KEYS. */
#define SL_MAX_PHASED_KEYS 1056
void sl_cpu_load_keys(const SlMedian *job, SlMedianTile tile, int columns, int rows,
                      SlKeyLayout layout, int32_t *keys);

/* Its filter is NULL if no network was compiled for the box. */
SlMedianMethod sl_cpu_compiled_median(const SlMedian *job);
SlStatus sl_cpu_median_by_ranks(SlDevice *device, const SlMedian *job);
