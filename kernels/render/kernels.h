/* The table of kernels that draw a view. */
#pragma once

#include "kernels/render/rays.h"
#include "kernels/runtime/kernel-table.h"

#define SL_RENDER_KERNELS(K)                                                                       \
    K(render, SlRender)                                                                            \
    K(find_bricks, SlFindBricks)                                                                   \
    K(shrink_volume, SlShrinkVolume)                                                               \
    K(cast_rays, SlCastRays)

SL_BEGIN_C
SL_RENDER_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
