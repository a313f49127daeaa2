/* The mean of a stack's frames, cached between requests. */
#pragma once

#include "core/engine/node.h"

/* Replaces a secondary input that is a stack by its mean: one plane per channel. */
const SlNode *sl_node_frame_mean(SlNode *node, const char *key, GError **error);
