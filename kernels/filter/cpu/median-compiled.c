/* Runs the networks that the build wrote, with neighbouring groups of boxes in a vector's lanes. */
#include "kernels/filter/cpu/median.h"
#include "kernels/filter/median-networks.h"

#define TILE_WIDTH 1024
#define TILE_HEIGHT 24 /* a whole number of any network's groups */
#define MAX_DOWN 8
#define LANES 8
/* Constant pitches make every address one register and an offset. */
#define ROW_PITCH SL_MAX_PHASED_KEYS
#define LAYOUT(side, across)                                                                       \
    ((SlKeyLayout){across, ROW_PITCH / (across), ROW_PITCH, (TILE_HEIGHT - 1 + (side)) * ROW_PITCH})

/* Processors without AVX2 go by ranks. */
#ifdef __x86_64__
#define NETWORK_TARGET __attribute__((target("avx2")))
#define CAN_RUN_NETWORKS __builtin_cpu_supports("avx2")
#else
#define NETWORK_TARGET
#define CAN_RUN_NETWORKS true
#endif

typedef struct {
    int side, depth, across, down;
    /* For a row of groups, in whole vectors. */
    void (*find_medians)(const int32_t *keys, int groups, float *medians, int pitch);
} Network;

#define DEFINE(side, depth, across, down)                                                          \
    NETWORK_TARGET static void find_##side##_##depth(const int32_t *keys, int groups,              \
                                                     float *medians, int pitch)                    \
    {                                                                                              \
        for (int64_t first = 0; first < groups; first += LANES) {                                  \
            SL_PRAGMA(omp simd)                                                                    \
            for (int64_t lane = 0; lane < LANES; lane++)                                           \
                sl_medians_##side##_##depth(keys + first + lane, LAYOUT(side, across),             \
                                            medians + (first + lane) * (across), pitch);           \
        }                                                                                          \
    }
SL_MEDIAN_NETWORKS(DEFINE)

#define LIST(side, depth, across, down) {side, depth, across, down, find_##side##_##depth},
static const Network networks[] = {SL_MEDIAN_NETWORKS(LIST)};

static int round_up(int value, int step)
{
    return (int)sl_divide_up(value, step) * step;
}

static void filter_tile(const SlMedian *job, SlMedianTile tile)
{
    const Network *network = tile.plan;
    int across = network->across, down = network->down, pitch = job->x.result_length;
    int width = round_up(tile.width, LANES * across);
    int32_t *keys = tile.memory;
    sl_cpu_load_keys(job, tile, round_up(width + network->side - 1, across),
                     round_up(tile.height, down) + network->side - 1, LAYOUT(network->side, across),
                     keys);
    for (int64_t top = 0; top < tile.height; top += down) {
        float *result = tile.result + top * pitch;
        if (width == tile.width && top + down <= tile.height) {
            network->find_medians(keys + top * ROW_PITCH, width / across, result, pitch);
            continue;
        }
        float overhanging[MAX_DOWN * TILE_WIDTH];
        network->find_medians(keys + top * ROW_PITCH, width / across, overhanging, TILE_WIDTH);
        for (int64_t y = 0; y < down && top + y < tile.height; y++)
            memcpy(result + y * pitch, overhanging + y * TILE_WIDTH, tile.width * sizeof *result);
    }
}

SlMedianMethod sl_cpu_compiled_median(const SlMedian *job)
{
    for (size_t i = 0; CAN_RUN_NETWORKS && i < sizeof networks / sizeof *networks; i++)
        if (sl_median_has_box(job, networks[i].side, networks[i].depth))
            return (SlMedianMethod){filter_tile, TILE_WIDTH, TILE_HEIGHT,
                                    (int64_t)sizeof(int32_t) * networks[i].depth *
                                        LAYOUT(networks[i].side, 1).plane_pitch,
                                    &networks[i]};
    return (SlMedianMethod){0};
}
