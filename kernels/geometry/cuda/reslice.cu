#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

static __global__ void reslice(const __grid_constant__ SlReslice job, SlPatches patches)
{
    int64_t plane = patches.tiles.place().plane;
    patches.fill(job.result, job.result_width,
                 [&](int x, int y) { return sl_resliced_voxel(&job, x, y, plane); });
}

SlStatus sl_cuda_reslice(SlDevice *device, const SlReslice *job)
{
    SlPatches patches(job->result_width, job->result_height);
    return sl_cuda_launch(device, reslice,
                          patches.grid((int64_t)job->result_slices * job->channels), *job, patches);
}
