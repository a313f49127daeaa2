/* Working round the pixels that hold no data. */
#pragma once

#include "core/ops/common/mask.h"
#include "kernels/filter/missing.h"

/* Points `*planes`, which are those of `box` with so many channels, at a copy in `scratch` that is
 * NaN outside the step's mask. Without a mask it does nothing. The scratch may serve again. */
SlStatus sl_blank_outside_mask(SlRun *run, SlBox box, int64_t channels, SlBuffer *scratch,
                               const float **planes);

/* The range of the finite values inside the step's mask, in one channel of `box`, whose samples
 * start at `values`. Only those inside count as not finite. */
SlStatus sl_find_channel_range(SlRun *run, SlBox box, const float *values, int64_t channel,
                               SlRange *range);

/* A Gaussian blur of the finite values of job.source, times `gain`. It sets the job's sums, weights
 * and count. */
SlStatus sl_blur_finite(SlRun *run, SlDivideByWeights job, int width, int height, double sigma,
                        float gain);
