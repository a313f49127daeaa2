/* Between a picture and its unwrapped image: a row per angle, a column per distance. */
#pragma once

#include "core/engine/mapping.h"
#include "kernels/geometry/polar.h"

SlMapping *sl_polar_mapping_new(const SlPolar *polar, bool is_inverse);
