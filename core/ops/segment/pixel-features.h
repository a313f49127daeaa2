/* What classify knows of a pixel: its channels at three scales, and the strength of three bands of
 * detail about it. */
#pragma once

#include "core/engine/node.h"
#include "kernels/segment/mixture.h"

#define SL_TEXTURE_FEATURES 3
#define SL_MAX_FEATURE_CHANNELS (SL_MIXTURE_MAX_CHANNELS - SL_TEXTURE_FEATURES)

/* The sigma of the widest blur, at a scale of 1. */
#define SL_WIDEST_FEATURE 5

typedef struct {
    double scale; /* multiplies every sigma */
    double depth; /* a sigma in slices over that in pixels; 0 to work slice by slice */
} SlFeatureParams;

/* The number of scales at which so many channels are kept: only the finest if there are many. */
int sl_feature_scales(int channels);

static inline int sl_feature_count(int channels)
{
    return sl_feature_scales(channels) * channels + SL_TEXTURE_FEATURES;
}

/* A helper node with all channels at the finest scale, then at each coarser one, then the textures.
 * Those at the finest scale are NaN where the owner's input has no data. */
const SlNode *sl_features_new(const SlNode *owner, SlFeatureParams params, GError **error);
