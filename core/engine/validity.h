/* The valid region of a result, and the raw intensities behind it. Both are nodes of the plan, so
 * they are computed only where they are read, and cached like any result. */
#pragma once

#include "core/engine/node.h"

/* Each of these gives a mask that is `valid` less the pixels that fail a test. `valid` may be NULL
 * for all pixels. The tested image may have one slice or time point for all. */

/* Where the image's one channel is neither 0 nor NaN. */
const SlNode *sl_valid_within(const SlNode *valid, const SlNode *mask);

/* Where that channel is finite, or for SL_MIXED_CHANNELS all are. */
const SlNode *sl_valid_where_finite(const SlNode *valid, const SlNode *image, int64_t channel);

/* The valid region of an image that has one, with all its slices and time points. */
const SlNode *sl_valid_for_each_slice(const SlNode *image);

/* The image with NaN outside its valid region, or the image itself if it has none or holds labels.
 */
const SlNode *sl_blank_invalid(const SlNode *image);
const SlNode *sl_fill_invalid(const SlNode *image, float filling);

/* For prepare(), before all else, in a step whose NaN rule leaves samples out and whose image does
 * not pass through: its invalid pixels then arrive as NaN. */
void sl_node_blank_input(SlNode *node);

/* For the plan, once the step is prepared: moves the valid region with the pixels. */
bool sl_node_settle_validity(SlNode *node, GError **error);

/* `image` moved onto the pixels of `target` by the steps between them. It is `image` itself if
 * there are none, or if one of them does more than move pixels. NULL only after an error. */
const SlNode *sl_bring_along(const SlNode *image, const SlNode *target, GError **error);

/* The intensities as they were read or reconstructed, with all their channels, on the pixels of
 * `node`. It is a segmentation only if the input is one, and its file has no intensities. */
const SlNode *sl_raw_intensities(const SlNode *node, GError **error);

/* For an operation's `follow`: runs the leader's operation with these parameters on the image. */
const SlNode *sl_follow_with(const SlNode *leader, const void *params, const SlNode *image,
                             GError **error);
