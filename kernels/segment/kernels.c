#include "kernels/segment/kernels.h"

SL_SEGMENT_KERNELS(SL_DEFINE_KERNEL)
