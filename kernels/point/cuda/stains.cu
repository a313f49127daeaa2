#include "kernels/point/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void unmix(SlUnmix job)
{
    SL_FOR_EACH (pixel, job.pixels)
        sl_unmix_pixel(&job, pixel);
}

} // namespace

SlStatus sl_cuda_unmix(SlDevice *device, const SlUnmix *job)
{
    return sl_cuda_launch(device, unmix, sl_grid_for_each(job->pixels), *job);
}
