/* Finds how one plane was moved to make another, by phase correlation. */
#pragma once

#include "core/ops/run.h"
#include "core/ops/similarity-map.h"

#define SL_LEAST_ALIGNED_SIDE 16

typedef struct {
    SlSimilarity move;
    double confidence; /* 1 - the next best match / the best */
} SlAlignment;

/* Both planes are on the device, finite and of the same size. */
SlStatus sl_align(SlRun *run, const float *reference, const float *moved, int width, int height,
                  bool may_turn, SlAlignment *alignment);
