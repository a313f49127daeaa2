#include "kernels/measure/kernels.h"

SL_MEASURE_KERNELS(SL_DEFINE_KERNEL)
