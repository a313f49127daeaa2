/* A phase pattern beside its far field, where a point stands for a grating on the modulator. */
#pragma once

#include "core/engine/node.h"

SlMapping *sl_hologram_mapping_new(SlShape shape, bool gives_phase);

/* A helper node with the far field of a phase pattern. */
const SlNode *sl_far_field_of(const SlNode *phase);
