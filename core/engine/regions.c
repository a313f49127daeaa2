#include "core/engine/regions.h"

/* Steps that each read several earlier ones can reach a file in very many ways. */
#define MAX_READS 1024

SlBox sl_secondary_box(const SlNode *node, int index, SlRegion region)
{
    const SlInput *declared = &node->op->inputs[index];
    const SlNode *input = node->inputs[index];
    return input && declared->region ? declared->region(node, input->info.shape, region)
                                     : (SlBox){0};
}

bool sl_regions_contain(const GArray *reads, const SlNode *node, SlBox box)
{
    for (guint i = 0; i < reads->len; i++) {
        const SlNodeBox *read = &g_array_index(reads, SlNodeBox, i);
        if (sl_key_equal(read->node->key, node->key) && sl_box_contains(read->box, box))
            return true;
    }
    return false;
}

static void add_chain(GArray *reads, const SlNode *node, SlBox box, bool is_secondary,
                      bool is_in_parts)
{
    while (box.z.count > 0 && !sl_regions_contain(reads, node, box)) {
        g_array_append_vals(reads, &(SlNodeBox){node, box, is_secondary, is_in_parts}, 1);
        if (!node->op)
            return;
        box = node->op->region(node, box).input;
        is_in_parts |= node->reads_in_parts;
        node = node->input;
    }
}

GArray *sl_trace_regions(const SlNode *node, SlBox box)
{
    GArray *reads = g_array_new(FALSE, FALSE, sizeof(SlNodeBox));
    add_chain(reads, node, box, false, false);
    for (guint i = 0; i < reads->len && reads->len < MAX_READS; i++) {
        SlNodeBox read = g_array_index(reads, SlNodeBox, i);
        for (int k = 0; k < SL_MAX_SECONDARY_INPUTS; k++)
            if (read.node->inputs[k])
                add_chain(
                    reads, read.node->inputs[k],
                    sl_secondary_box(read.node, k, read.node->op->region(read.node, read.box)),
                    true, read.is_in_parts || read.node->reads_in_parts);
    }
    return reads;
}
