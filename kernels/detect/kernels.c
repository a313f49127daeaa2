#include "kernels/detect/kernels.h"

SL_DETECT_KERNELS(SL_DEFINE_KERNEL)
