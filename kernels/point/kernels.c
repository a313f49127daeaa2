#include "kernels/point/kernels.h"

SL_POINT_KERNELS(SL_DEFINE_KERNEL)
