#pragma once

#include "core/engine/run.h"

/* For prepare(), once the mask is open: the node's input becomes itself less its Gaussian mean over
 * the finite pixels inside the mask. */
bool sl_node_take_local_contrast(SlNode *node, double sigma, bool is_flat, GError **error);
