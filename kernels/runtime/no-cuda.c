/* Stands in for the CUDA back end in a build without nvcc. */
#include "kernels/runtime/device.h"

SlCudaProbe sl_cuda_open(int index, SlDevice **device, char *detail, size_t detail_size)
{
    (void)index;
    *device = NULL;
    if (detail_size > 0)
        detail[0] = '\0';
    return SL_CUDA_NOT_BUILT;
}

bool sl_cuda_has_compiler(void)
{
    return false;
}
