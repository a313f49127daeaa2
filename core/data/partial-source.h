/* A source of which only some channels and columns are read. All else is 0. */
#pragma once

#include "core/data/source.h"

/* Widens the spans to whole chunks. NULL if that spares none. */
SlSource *sl_partial_source_new(SlSource *whole, SlSpan *channels, SlSpan *columns);
