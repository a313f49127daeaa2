#include "kernels/render/kernels.h"

SL_RENDER_KERNELS(SL_DEFINE_KERNEL)
