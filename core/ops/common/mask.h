/* The `mask` of an operation: a file, an earlier result or an outline. Not 0 means inside. */
#pragma once

#include "core/engine/run.h"
#include "core/engine/validity.h"

/* The row of a parameter table; the rest of the arguments are its help and further fields. */
#define SL_MASK_PARAM(P, ...)                                                                      \
    P(TEXT, mask, "mask", .label = N_("Mask"), .initial = "", .role = sl_mask_role,                \
      .check = sl_mask_check, .takes_outline = true, .is_mask = true, .help = __VA_ARGS__)

/* Its row in the operation's inputs, where run() reads it and where only fit() does. */
#define SL_MASK_INPUT                                                                              \
    {                                                                                              \
        "mask", sl_input_aligned                                                                   \
    }
#define SL_FIT_MASK_INPUT                                                                          \
    {                                                                                              \
        "mask", NULL                                                                               \
    }

SlTextRole sl_mask_role(const char *text);
bool sl_mask_check(const char *text, GError **error);

/* For prepare() in a step that fits, counts or measures. Its mask becomes the part of its input's
 * valid region that lies inside `text`, which may be empty. The mask holds 0 and 1 in one channel,
 * with the rows and columns of the input, and its slices and time points or a single one for all.
 */
bool sl_node_open_mask(SlNode *node, const char *text, GError **error);

/* The same without the valid region, for a filter, or where that would change nothing. */
bool sl_node_open_own_mask(SlNode *node, const char *text, GError **error);
bool sl_node_has_mask(const SlNode *node);

/* The same check for any other secondary input on the input's pixels; it may have channels. */
const SlNode *sl_node_open_aligned(SlNode *node, const char *key, const char *text, GError **error);

/* The same, but an earlier result is first moved by the crops, bins and registrations since. */
const SlNode *sl_node_open_moved(SlNode *node, const char *key, const char *text, GError **error);

/* Mixes the channels of a secondary input as `gray` does, if it has several. */
bool sl_node_make_gray(SlNode *node, const char *key, GError **error);

/* The part of an aligned input under a box of the step's input. Slice i of the box starts at
 * block->data + i * *slice_stride. If there is no such input, block->data stays NULL. */
SlStatus sl_fetch_aligned(SlRun *run, const char *key, SlBox box, SlBlock *block,
                          int64_t *slice_stride);
SlStatus sl_fetch_mask(SlRun *run, SlBox box, SlBlock *block, int64_t *slice_stride);
