/* Each family lists its kernels as rows K(name, Arguments) in its kernels.h. Callers use
 * sl_kernel_NAME(). Both back ends implement every row, as sl_cpu_NAME() and sl_cuda_NAME(), or the
 * program does not link.
 *
 * Pointers in the arguments are to the device's memory unless marked "host". A kernel may return
 * before it has run, but what it writes to the host is there on return. */
#pragma once

#include "kernels/runtime/device.h"

#define SL_DECLARE_KERNEL(name, Arguments)                                                         \
    SlStatus sl_kernel_##name(SlDevice *device, const Arguments *job);                             \
    SlStatus sl_cpu_##name(SlDevice *device, const Arguments *job);                                \
    SlStatus sl_cuda_##name(SlDevice *device, const Arguments *job);

/* For a family's kernels.c, which the build compiles with SL_HAS_CUDA where there is nvcc. */
#ifdef SL_HAS_CUDA
#define SL_CHOOSE_KERNEL(device, name)                                                             \
    ((device)->kernels == SL_KERNELS_CUDA ? sl_cuda_##name : sl_cpu_##name)
#else
#define SL_CHOOSE_KERNEL(device, name) sl_cpu_##name
#endif

#define SL_DEFINE_KERNEL(name, Arguments)                                                          \
    SlStatus sl_kernel_##name(SlDevice *device, const Arguments *job)                              \
    {                                                                                              \
        return SL_CHOOSE_KERNEL(device, name)(device, job);                                        \
    }
