/* The pixels that a mixture is fitted to. They depend on the data set, never on the view. */
#pragma once

#include "core/ops/common/pieces.h"
#include "kernels/segment/samples.h"

/* Finite samples on the host: a run of `count` for each channel, then one of their steepnesses and
 * one of their weights. A weight of 1 is that of a sample on the device. */
typedef struct {
    float *data;
    int64_t count;
    int channels;
} SlPoints;

static inline float *sl_points_steepness(const SlPoints *points)
{
    return points->data + points->channels * points->count;
}

static inline float *sl_points_weights(const SlPoints *points)
{
    return sl_points_steepness(points) + points->count;
}

SL_MUST_CHECK SlStatus sl_points_allocate(SlPoints *points, int channels, int64_t count);
void sl_points_clear(SlPoints *points);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlPoints, sl_points_clear)

typedef struct {
    /* Set before they are drawn. */
    bool is_copied;     /* never the input's own buffer, so they may be changed */
    bool has_steepness; /* as one more channel; they are copied then */

    const float *data; /* on the device: a run of `count` per channel, NaN where left out */
    int64_t count;
    int64_t kept; /* an upper bound where the channels are missing at different pixels */
    int channels;
    SlRange ranges[SL_MIXTURE_MAX_CHANNELS];
    SlPieces pieces;
    bool has_depth; /* the slices next to each piece are read too, for the steepness */

    SlBuffer buffer;
    SlBlock block;
} SlSamples;

/* Draws about `wanted` pixels of the step's input, or all for 0, inside its mask. Fails if there
 * are none. */
SlStatus sl_samples_draw(SlRun *run, int64_t wanted, uint64_t seed, SlSamples *samples);
void sl_samples_clear(SlSamples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlSamples, sl_samples_clear)

/* About `wanted` of them, evenly spread, or all if there are no more. Fails if there are none. */
SlStatus sl_samples_bring_to_host(SlRun *run, const SlSamples *samples, int64_t wanted,
                                  uint64_t seed, SlPoints *points);

/* `index` counts the pieces. The plane is on the device. */
typedef SlStatus (*SlPieceVisitor)(SlRun *run, SlSampledPlane plane, int64_t index, void *data);
SlStatus sl_samples_visit_pieces(SlRun *run, const SlSamples *samples, SlPieceVisitor visit,
                                 void *data);
