#pragma once

#include "core/data/source.h"

/* Whether an input that its file does not mark as a scan may be one. Of a single image it reads a
 * few rows. */
bool sl_source_could_be_scan(SlSource *source);
