/* Alpha is no channel: what is wholly transparent lies outside the valid region. */
#pragma once

#include "core/data/source.h"

/* The source without its alpha, or another reference to it if it has none. The angles, flats and
 * darks move to the result. */
SlSource *sl_source_remove_alpha(SlSource *source);
