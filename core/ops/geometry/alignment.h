/* Finds how one plane was moved to make another, by phase correlation. */
#pragma once

#include "core/engine/run.h"
#include "core/ops/geometry/similarity-transform.h"

#define SL_MIN_ALIGNED_SIDE 16

typedef struct {
    SlSimilarity move;
    double confidence; /* 1 - the next best match / the best */
} SlAlignment;

/* Both planes are on the device, finite and of the same size. */
SlStatus sl_align(SlRun *run, const float *reference, const float *moved, int width, int height,
                  bool may_turn, SlAlignment *alignment);
