/* The time step of a series whose time points each have a stamp. */
#pragma once

#include "core/data/source.h"

/* In seconds from any origin; NaN if it is not known. */
typedef double (*SlReadTime)(const void *data, int64_t t);

/* Sets the source's time step to the mean step of the stamps. If they are uneven, as with a pause,
 * it has none, and a warning. False, with nothing changed, if the stamps do not rise. */
bool sl_source_measure_time_step(SlSource *source, SlReadTime read, const void *data);
