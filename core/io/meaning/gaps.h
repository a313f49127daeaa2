/* Recognises the gaps of a Pilatus or Eiger detector in a file that does not name the detector. */
#pragma once

#include "core/data/source.h"

/* Sets source->gaps, also of its flats and darks. */
void sl_source_find_gaps(SlSource *source);
