/* Run by the build: prints the networks of small boxes as functions for both back ends. */
#include "kernels/filter/median-network.h"
#include "kernels/filter/median.h"

#include <stdio.h>
#include <stdlib.h>

/* Larger groups share more work. The smallest boxes are bound by memory and gain nothing from that.
 */
static const SlMedianGroup groups[] = {
    {1, 1, 1, 1, 4}, {2, 2, 1, 1, 4}, {3, 3, 1, 1, 4}, {4, 4, 1, 1, 8},
    {5, 5, 1, 2, 4}, {6, 6, 1, 2, 4}, {7, 7, 1, 2, 4}, {3, 3, 3, 2, 4},
};

/* A key is loaded just before its first use, which keeps few values alive. */
static void print_load(const SlMedianNetwork *network, int value, bool *is_loaded)
{
    if (value >= network->keys || is_loaded[value])
        return;
    is_loaded[value] = true;
    int line = value / network->columns;
    printf("    int32_t v%d = keys[sl_key_offset(layout, %d, %d, %d)];\n", value,
           value % network->columns, line % network->rows, line / network->rows);
}

static void print_function(SlMedianGroup group, const SlMedianNetwork *network, bool *is_loaded)
{
    printf("\n// NOLINTNEXTLINE(readability-function-size)\n"
           "SL_INLINE void sl_medians_%d_%d(const int32_t *keys, SlKeyLayout layout, "
           "float *medians, int pitch)\n{\n",
           group.width, group.depth);
    for (int i = 0; i < network->count; i++) {
        SlExchange each = network->exchanges[i];
        print_load(network, each.first, is_loaded);
        print_load(network, each.second, is_loaded);
        if (each.lesser != SL_UNUSED_VALUE)
            printf("    int32_t v%d = sl_min(v%d, v%d);\n", each.lesser, each.first, each.second);
        if (each.greater != SL_UNUSED_VALUE)
            printf("    int32_t v%d = sl_max(v%d, v%d);\n", each.greater, each.first, each.second);
    }
    for (int i = 0; i < group.across * group.down; i++) {
        print_load(network, network->medians[i], is_loaded);
        printf("    medians[%d * pitch + %d] = sl_key_value(v%d);\n", i / group.across,
               i % group.across, network->medians[i]);
    }
    printf("}\n");
}

static bool print_network(SlMedianGroup group)
{
    SlMedianNetwork network;
    void *memory = malloc(sl_median_network_bytes(group));
    bool *is_loaded = memory && sl_median_network_build(group, memory, &network)
                          ? calloc((size_t)network.keys, sizeof *is_loaded)
                          : NULL;
    bool is_built = is_loaded != NULL;
    if (is_built)
        print_function(group, &network, is_loaded);
    free(is_loaded);
    free(memory);
    return is_built;
}

int main(void)
{
    size_t count = sizeof groups / sizeof *groups;
    printf("/* Written by write-median-networks. */\n#pragma once\n\n"
           "#include \"kernels/filter/median.h\"\n\n"
           "/* X(side, depth, boxes across, boxes down) */\n#define SL_MEDIAN_NETWORKS(X)");
    for (size_t i = 0; i < count; i++)
        printf(" X(%d, %d, %d, %d)", groups[i].width, groups[i].depth, groups[i].across,
               groups[i].down);
    printf("\n");
    for (size_t i = 0; i < count; i++)
        if (!print_network(groups[i]))
            return EXIT_FAILURE;
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
