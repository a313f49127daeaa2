#include "kernels/filter/kernels.h"

SL_FILTER_KERNELS(SL_DEFINE_KERNEL)
