/* The table of kernels that work pixel by pixel. */
#pragma once

#include "kernels/point/balance.h"
#include "kernels/point/contrast.h"
#include "kernels/point/expression.h"
#include "kernels/point/pixels.h"
#include "kernels/point/poisson.h"
#include "kernels/point/stains.h"
#include "kernels/point/validity.h"
#include "kernels/runtime/kernel-table.h"

#define SL_POINT_KERNELS(K)                                                                        \
    K(labels_to_float, SlLabelsToFloat)                                                            \
    K(float_to_labels, SlFloatToLabels)                                                            \
    K(mix_planes, SlMixPlanes)                                                                     \
    K(find_range, SlFindRange)                                                                     \
    K(restrict_valid, SlRestrictValid)                                                             \
    K(blank_invalid, SlBlankInvalid)                                                               \
    K(pack_valid, SlPackValid)                                                                     \
    K(count_tiles, SlCountTiles)                                                                   \
    K(apply_curve, SlApplyCurve)                                                                   \
    K(blend_tiles, SlBlendTiles)                                                                   \
    K(unmix, SlUnmix)                                                                              \
    K(poisson, SlPoisson)                                                                          \
    K(balance, SlBalance)                                                                          \
    K(expression, SlExpression)

SL_BEGIN_C
SL_POINT_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
