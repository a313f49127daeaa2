#include "kernels/measure/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void map_labels(SlMapLabels job)
{
    sl_map(job.count, job.result, [&](int64_t i) { return sl_map_label(&job, job.labels[i]); });
}

} // namespace

SlStatus sl_cuda_map_labels(SlDevice *device, const SlMapLabels *job)
{
    return sl_cuda_launch(device, map_labels, sl_grid_for_each(job->count), *job);
}
