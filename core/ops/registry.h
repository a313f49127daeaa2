/* Every operation, in the order in which lists show them. */
#pragma once

#include "core/engine/op.h"

int sl_op_count(void);
const SlOp *sl_op_get(int index);

/* An unknown name is SL_ERROR_USAGE, with the nearest known one in the message. */
const SlOp *sl_op_find(const char *id, GError **error);
