/* Finds how one plane or volume was moved to make another. */
#pragma once

#include "core/engine/run.h"
#include "core/ops/geometry/similarity-transform.h"
#include "kernels/runtime/voxels.h"

#define SL_MIN_ALIGNED_SIDE 16
/* With a lower confidence, another alignment fits almost as well. */
#define SL_SURE_CONFIDENCE 0.4

typedef struct {
    SlSimilarity move; /* within a slice */
    double dz;
    double confidence; /* 1 - the next best match / the best */
} SlAlignment;

typedef struct {
    const float *reference, *moved; /* on the device; what is not finite is left out */
    SlExtent extent;
    bool may_turn;
} SlAlignedPair;

SlStatus sl_align(SlRun *run, const SlAlignedPair *images, SlAlignment *alignment);
