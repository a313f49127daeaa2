/* The input of the steps that work on objects. */
#pragma once

#include "core/ops/common/selection.h"

/* What Add Step puts before them. */
extern const SlOp sl_op_threshold;

/* For prepare(), before the mask is opened. A segmentation is taken as it is. Of plain values, the
 * pixels decide: 0 and one other value are a mask, and whole numbers in patches are labels, which
 * then become the node's input. A grey image is refused. */
bool sl_node_require_objects(SlNode *node, GError **error);

/* The same, but a class that is not `auto` is taken to be a value of any image. */
bool sl_node_require_class(SlNode *node, int64_t object_class, GError **error);

/* Of two classes, the first is taken for it. */
static inline bool sl_has_background(const SlImageInfo *info)
{
    return info->kind != SL_KIND_CLASSES || info->class_count == 2;
}

/* The same for a step that takes 0 as the background, which more than two classes do not have. */
bool sl_node_require_foreground(SlNode *node, GError **error);

/* An SlSlabVisitor that adds to an SlSummary. */
SlStatus sl_add_to_summary(SlRun *run, const SlSelection *slab, void *summary);

/* True if there is at most one value beside 0. */
bool sl_is_two_valued(const SlSummary *values);

/* For prepare() in a step that only picks among its input's values, as a median does: a
 * segmentation stays one. Labels arrive as uint32, whose bits order as those of float32 do. */
void sl_node_keep_segmentation(SlNode *node);

/* For its run(): refuses the labels, from 2,139,095,040 on, whose bits do not. */
SlStatus sl_run_check_label_order(SlRun *run, const float *bits, int64_t count);
