/* Generated samples that are no pictures: measurements to detect in, balance or transform. */
#pragma once

#include "core/data/source.h"

SlSource *sl_range_doppler_new(const char *name);
SlSource *sl_contact_map_new(const char *name);
SlSource *sl_powder_rings_new(const char *name);
SlSource *sl_hologram_new(const char *name);
