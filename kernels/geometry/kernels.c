#include "kernels/geometry/kernels.h"

SL_GEOMETRY_KERNELS(SL_DEFINE_KERNEL)
