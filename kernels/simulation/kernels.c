#include "kernels/simulation/kernels.h"

SL_SIMULATION_KERNELS(SL_DEFINE_KERNEL)
