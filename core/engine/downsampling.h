/* For previews: a step runs on a smaller copy of its input, and its result is upsampled again. */
#pragma once

#include "core/engine/run.h"

/* Its result is `input` made smaller for the step that the parameters describe. */
extern const SlOp sl_op_downsample;

typedef struct {
    SlPreview way;
    int factor;
} SlDownsampleParams;

/* Computes node->preview_node, and scales its pixels and overlays to the node's. */
extern const SlOp sl_op_upsample;

/* The parameters of the node's preview node: lengths and positions in the smaller pixels. They
 * share their texts with the node's, and live as long. */
const void *sl_preview_params(SlNode *node, const SlNode *smaller_input, int factor);

/* Of `length` samples that are downsampled to `count`, the first that goes into the one at `index`.
 */
static inline int64_t sl_downsampled_start(int64_t index, int64_t count, int64_t length)
{
    return index * length / count;
}
