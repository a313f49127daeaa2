#include "kernels/detect/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void weigh(SlWeighCells job)
{
    SL_FOR_EACH (i, job.count)
        sl_weigh_cell(&job, i);
}

__global__ void detect(SlCfar job, SlTiles tiles, SlDetection *detections, unsigned *count)
{
    SlTiles::Place place = tiles.place();
    int x = place.left + threadIdx.x % SL_WARP, y = place.top + threadIdx.x / SL_WARP;
    if (x >= job.width || y >= job.height)
        return;
    SlDetection found;
    bool is_found = sl_cfar_detect(&job, x, y, &found);
    job.result[y * job.width + x] = is_found;
    if (!is_found)
        return;
    if (unsigned index = atomicAdd(count, 1); index < job.capacity)
        detections[index] = found;
}

} // namespace

SlStatus sl_cuda_weigh_cells(SlDevice *device, const SlWeighCells *job)
{
    return sl_cuda_launch(device, weigh, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_cfar(SlDevice *device, const SlCfar *job)
{
    SL_SCRATCH detections = {};
    SL_SCRATCH counter = {};
    SL_TRY(sl_buffer_allocate(&detections, device, job->capacity, sizeof(SlDetection)));
    SL_TRY(sl_cuda_allocate_zeros(&counter, device, 1, sizeof(unsigned)));
    SlTiles tiles = SlTiles::cover(job->width, job->height, SL_WARP, SL_BLOCK_THREADS / SL_WARP);
    SL_TRY(sl_cuda_launch(device, detect, {tiles.count()}, *job, tiles,
                          (SlDetection *)detections.data, (unsigned *)counter.data));
    unsigned count;
    SL_TRY(sl_device_copy(device, &count, counter.data, sizeof count));
    *job->count = count;
    return sl_device_copy(device, job->detections, detections.data,
                          std::min<int64_t>(count, job->capacity) * sizeof(SlDetection));
}
