/* The pixels that a mixture is fitted to. They depend on the data set, never on the view. */
#pragma once

#include "core/engine/run.h"
#include "kernels/segment/mixture.h"

typedef struct {
    const float *data; /* on the device: a run of `count` per channel, NaN where left out */
    int64_t count;
    int channels;
    SlRange ranges[SL_MIXTURE_MAX_CHANNELS];

    /* On the host: a few of them, all finite, each with its channels together. */
    GArray *pilot;

    SlBuffer buffer;
    SlBlock block;
} SlSamples;

/* Draws about `wanted` pixels of the step's input, or all for 0, inside its disc and mask.
 * Fails if there are none. */
SlStatus sl_samples_draw(SlRun *run, int64_t wanted, uint64_t seed, SlSamples *samples);
void sl_samples_clear(SlSamples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlSamples, sl_samples_clear)
