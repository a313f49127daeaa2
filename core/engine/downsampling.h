/* For previews: a step runs on a smaller copy of its input, and its result is enlarged again. */
#pragma once

#include "core/engine/run.h"

/* Its result is `input` made smaller for the step that the parameters describe. */
extern const SlOp sl_op_reduce;

typedef struct {
    SlPreview way;
    int factor;
} SlReduceParams;

/* Computes node->twin, and scales its pixels and overlays to the node's. */
extern const SlOp sl_op_enlarge;

/* The parameters of the node's twin: lengths and positions in the smaller pixels. They share
 * their texts with the node's, and live as long. */
const void *sl_reduce_params(SlNode *node, const SlNode *smaller_input, int factor);

/* Of `length` samples that are reduced to `count`, the first that goes into the one at `index`. */
static inline int64_t sl_reduced_start(int64_t index, int64_t count, int64_t length)
{
    return index * length / count;
}
