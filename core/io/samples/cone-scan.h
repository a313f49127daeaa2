/* A generated cone-beam scan. */
#pragma once

#include "core/data/source.h"

SlSource *sl_cone_scan_new(const char *name);
