/* Tells from the pixels what another program's file holds. When in doubt, it says no. */
#pragma once

#include "core/data/source.h"

/* Numbered objects on a background of 0, and no phantom, binary picture or smooth ramp. */
bool sl_source_looks_like_labels(SlSource *source);

/* For the indices of a palette: painted areas, and no photograph or smoothed drawing. */
bool sl_source_looks_like_classes(SlSource *source);

/* For the last channel: mostly opaque, where it is not transparent. */
bool sl_source_looks_to_have_alpha(SlSource *source);
