/* The mean of a stack's frames, cached between requests. */
#pragma once

#include "core/engine/node.h"

/* A node of one plane per channel: `frames` itself if it is no stack. */
const SlNode *sl_node_frame_mean(SlNode *node, const SlNode *frames, GError **error);
