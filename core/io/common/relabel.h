/* A source seen with its axes under other letters. */
#pragma once

#include "core/data/source.h"

/* `letters` name the axes longer than 1, and Y and X; colour channels come last unless
 * the letters end in YX. */
SlSource *sl_source_relabel(SlSource *inner, const char *letters, GError **error);
