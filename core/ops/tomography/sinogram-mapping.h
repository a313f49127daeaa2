/* Between a slice and its sinogram: a row per angle, a column per detector bin. */
#pragma once

#include "core/engine/node.h"

/* For a step that projects one plane. */
SlMapping *sl_projection_mapping(const SlNode *node, const SlFindings *findings);

/* For a step that was prepared by sl_scan_prepare(). */
SlMapping *sl_reconstruction_mapping(const SlNode *node, const SlFindings *findings);
