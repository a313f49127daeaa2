/* Steps compute in float32, which some data do not survive. */
#pragma once

#include "core/data/source.h"

/* Refuses a source with a channel whose variation would be lost to rounding. */
bool sl_source_check_precision(SlSource *source, GError **error);
