#include "core/ops/segment/local-contrast.h"

#include "core/data/number.h"
#include "core/ops/common/gaps.h"
#include "core/ops/common/planes.h"
#include "kernels/filter/kernels.h"

extern const SlOp sl_op_gaussian;

static bool prepare_split(SlNode *node, G_GNUC_UNUSED GError **error)
{
    sl_node_set_channels(node, 2 * node->info.shape.c);
    return true;
}

static SlStatus run_split(SlRun *run)
{
    SlShape shape = run->node->input->info.shape;
    SlBox box = run->region.output;
    int64_t count = shape.c * box.y.count * shape.x;
    const float *values = run->input;
    SL_SCRATCH blanked = {0};
    SL_TRY(sl_blank_outside_mask(run, box, shape.c, &blanked, &values));
    for (int64_t z = 0; z < box.z.count; z++) {
        float *result = (float *)run->output + 2 * z * count;
        SL_TRY(
            SL_KERNEL(run, split_finite,
                      &(SlSplitFinite){values + z * count, result, result + count, count, 0, 1}));
    }
    return SL_OK;
}

/* The channels with 0 where they take no part, and then their weights. */
static const SlOp split_op = {
    .id = "values-and-weights",
    .inputs = {SL_MASK_INPUT},
    .prepare = prepare_split,
    .region = sl_region_pointwise,
    .run = run_split,
};

static SlStatus run_contrast(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SlBox box = run->region.output;
    int64_t count = shape.c * box.y.count * shape.x, stride;
    SL_BLOCK blurred = {0};
    SL_TRY(sl_fetch_aligned(run, "blurred", box, &blurred, &stride));
    for (int64_t z = 0; z < box.z.count; z++) {
        const float *sums = (const float *)blurred.data + z * stride;
        SL_TRY(SL_KERNEL(run, local_contrast,
                         &(SlLocalContrast){run->input + z * count, sums, sums + count,
                                            (float *)run->output + z * count, count}));
    }
    return SL_OK;
}

static const SlOp contrast_op = {
    .id = "local-contrast",
    .inputs = {{"blurred", sl_input_aligned}},
    .region = sl_region_pointwise,
    .run = run_contrast,
};

bool sl_node_take_local_contrast(SlNode *node, double sigma, bool is_flat, GError **error)
{
    SlNode *split = sl_node_new_helper(node, &split_op, NULL, node->input);
    if (sl_node_has_mask(node))
        sl_node_use_upstream(split, "mask", sl_node_input(node, "mask"));
    g_autofree char *settings =
        g_strdup_printf("sigma=%s axes=%s", sl_number_format(sigma).text, is_flat ? "xy" : "xyz");
    const SlNode *blurred = sl_node_prepare_helper(split, error)
                                ? sl_node_add_step(node, &sl_op_gaussian, settings, split, error)
                                : NULL;
    if (!blurred)
        return false;
    SlNode *contrast = sl_node_new_helper(node, &contrast_op, NULL, node->input);
    sl_node_use_upstream(contrast, "blurred", blurred);
    node->input = contrast;
    return sl_node_prepare_helper(contrast, error);
}
