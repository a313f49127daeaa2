/* The `mask` of an operation: a file, an earlier result or an outline. Not 0 means inside. */
#pragma once

#include "core/engine/run.h"

/* The row of a parameter table; the rest of the arguments are its help and further fields. */
#define SL_MASK_PARAM(P, ...)                                                                      \
    P(TEXT, mask, "mask", .label = N_("Mask"), .initial = "", .role = sl_mask_role,                \
      .check = sl_mask_check, .takes_outline = true, .is_mask = true, .help = __VA_ARGS__)

SlTextRole sl_mask_role(const char *text);
bool sl_mask_check(const char *text, GError **error);

/* For prepare(). The mask has one channel and the rows and columns of the step's input, and its
 * slices and time points or a single one for all. An empty text gives NULL. */
bool sl_node_open_mask(SlNode *node, const char *text, const SlNode **mask, GError **error);

/* The same check for any other image that must lie on the input's pixels; it may have channels. */
const SlNode *sl_node_open_companion(SlNode *node, const char *key, const char *text,
                                     GError **error);

/* The image, with its channels mixed as by `gray` if it has several. NULL gives NULL. */
const SlNode *sl_node_gray(SlNode *node, const SlNode *image, GError **error);

/* The part of a mask or a companion under a box of the input. Slice i of the box starts at
 * block->data + i * *slice_stride. With no mask, block->data stays NULL. */
SlStatus sl_fetch_companion(SlRun *run, const SlNode *companion, SlBox box, SlBlock *block,
                            int64_t *slice_stride);
