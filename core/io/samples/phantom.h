/* The generated samples that come from the Shepp-Logan head phantom. */
#pragma once

#include "core/data/source.h"

/* A source of zeros for a generator to fill through *samples. */
SlSource *sl_sample_source_new(const char *name, SlShape shape, float **samples);

/* Nearly normal noise of variance 1, the same for the same counter on every machine. */
double sl_sample_noise(uint64_t counter);

SlSource *sl_phantom_new(const char *name);
SlSource *sl_phantom_scan_new(const char *name);
