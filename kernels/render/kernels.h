/* The table of kernels that draw a view. */
#pragma once

#include "kernels/render/render.h"
#include "kernels/runtime/kernel-table.h"

#define SL_RENDER_KERNELS(K) K(render, SlRender)

SL_BEGIN_C
SL_RENDER_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
