/* Between edges and the accumulator of hough-lines: a column per angle, a row per distance. */
#pragma once

#include "core/engine/node.h"

SlMapping *sl_hough_mapping(const SlNode *node, const SlFindings *findings);
