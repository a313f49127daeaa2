/* The table of kernels that resample. */
#pragma once

#include "kernels/geometry/alignment.h"
#include "kernels/geometry/polar.h"
#include "kernels/geometry/resample.h"
#include "kernels/geometry/resize.h"
#include "kernels/geometry/reslice.h"
#include "kernels/runtime/kernel-table.h"

#define SL_GEOMETRY_KERNELS(K)                                                                     \
    K(warp_polar, SlPolar)                                                                         \
    K(unwarp_polar, SlPolar)                                                                       \
    K(warp_affine, SlWarpAffine)                                                                   \
    K(reslice, SlReslice)                                                                          \
    K(alignment_sums, SlAlignmentSums)                                                             \
    K(reduce_slices, SlReduceSlices)                                                               \
    K(bin_pixels, SlBinPixels)                                                                     \
    K(shrink, SlResize)                                                                            \
    K(enlarge, SlResize)                                                                           \
    K(ring_sums, SlRingSums)

SL_BEGIN_C
SL_GEOMETRY_KERNELS(SL_DECLARE_KERNEL)
SL_END_C
