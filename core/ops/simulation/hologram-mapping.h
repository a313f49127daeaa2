/* A point of the far field stands for a grating on the modulator. */
#pragma once

#include "core/engine/mapping.h"

SlMapping *sl_hologram_mapping_new(SlShape shape, bool gives_phase);
