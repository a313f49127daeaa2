/* Sources that show the channels of another in a different way. Only the shape and type are set. */
#pragma once

#include "core/data/source.h"

SlSource *sl_source_first_channels(SlSource *inner, int64_t count);

/* A mask of the pixels at which all of the channels are above 0. */
SlSource *sl_source_where_positive(SlSource *inner, SlSpan channels);

/* A mask of one channel, repeated along the axes on which it is shorter than `shape`. */
SlSource *sl_source_repeat_mask(SlSource *mask, SlShape shape);
