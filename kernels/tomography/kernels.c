#include "kernels/tomography/kernels.h"

SL_TOMOGRAPHY_KERNELS(SL_DEFINE_KERNEL)
