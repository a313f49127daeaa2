#include "kernels/measure/kernels.h"
#include "kernels/runtime/cuda/voxels.cuh"

namespace
{

/* A thread goes down a column, so that a warp reads along rows and a large object costs few
 * atomic operations. */
constexpr int STRIP_ROWS = 64;

int count_strips(SlExtent extent)
{
    return (int)sl_divide_up(extent.height, STRIP_ROWS);
}

SlGrid grid_of_strips(SlExtent extent)
{
    return sl_grid_of_threads(extent.depth * count_strips(extent) * extent.width);
}

/* Its length is 0 for a thread beyond the end. */
__device__ SlVoxelLine own_line(SlExtent extent, int strips)
{
    int64_t thread = sl_thread_index(), strip = thread / extent.width, z = strip / strips;
    int top = (int)(strip % strips) * STRIP_ROWS;
    int length = z < extent.depth ? min(STRIP_ROWS, extent.height - top) : 0;
    return {z, (int)(thread % extent.width), top, 0, 1, length};
}

template <bool adds_totals> __global__ void measure_columns(SlMeasureObjects job, int strips)
{
    SlVoxelLine line = own_line(job.voxels.extent, strips);
    if constexpr (adds_totals)
        sl_total_line(&job, line);
    else
        sl_survey_line(&job, line);
}

/* A warp that ends in a single object adds up its parts first. */
__global__ void __launch_bounds__(SL_BLOCK_THREADS) measure_shapes(SlMeasureShapes job, int strips)
{
    SlShapeSums rest;
    uint32_t label = sl_shape_line(&job, own_line(job.objects.voxels.extent, strips), &rest);
    unsigned busy = __ballot_sync(SL_ALL_LANES, label != 0);
    if (busy == 0)
        return;
    int first = __ffs(busy) - 1;
    uint32_t common = __shfl_sync(SL_ALL_LANES, label, first);
    if (__all_sync(SL_ALL_LANES, label == 0 || label == common)) {
        for (int step = SL_WARP / 2; step > 0; step /= 2) {
#pragma unroll
            for (uint64_t &sum : rest.sums)
                sum += __shfl_xor_sync(SL_ALL_LANES, sum, step);
#pragma unroll
            for (uint64_t &bound : rest.bounds)
                bound = max((uint32_t)bound, __shfl_xor_sync(SL_ALL_LANES, (uint32_t)bound, step));
        }
        label = threadIdx.x % SL_WARP == first ? label : 0;
    }
    if (label != 0)
        sl_add_shape_part(&job, label, &rest);
}

__global__ void list_corners(SlListCorners job, int strips, unsigned long long *count)
{
    SlVoxelLine line = own_line(job.objects.voxels.extent, strips);
    for (int i = 0; i < line.length; i++) {
        SlCorner corner = sl_corner_at(&job, line.x, line.y + i, line.z);
        if (corner.label == 0)
            continue;
        if (auto place = (int64_t)atomicAdd(count, 1); place < job.capacity)
            job.corners[place] = corner;
    }
}

} // namespace

SlStatus sl_cuda_measure_objects(SlDevice *device, const SlMeasureObjects *job)
{
    SlExtent extent = job->voxels.extent;
    SlGrid grid = grid_of_strips(extent);
    SL_TRY(sl_cuda_clear(device, job->sums, job->slots * sizeof(SlObjectSums)));
    SL_TRY(sl_cuda_launch(device, measure_columns<false>, grid, *job, count_strips(extent)));
    return sl_cuda_launch(device, measure_columns<true>, grid, *job, count_strips(extent));
}

SlStatus sl_cuda_measure_shapes(SlDevice *device, const SlMeasureShapes *job)
{
    SlExtent extent = job->objects.voxels.extent;
    SL_TRY(sl_cuda_clear(device, job->shapes, job->objects.slots * sizeof(SlShapeSums)));
    return sl_cuda_launch(device, measure_shapes, grid_of_strips(extent), *job,
                          count_strips(extent));
}

SlStatus sl_cuda_list_corners(SlDevice *device, const SlListCorners *job)
{
    SlExtent extent = job->objects.voxels.extent;
    SL_SCRATCH count = {};
    SL_TRY(sl_cuda_allocate_zeros(&count, device, 1, sizeof(int64_t)));
    SL_TRY(sl_cuda_launch(device, list_corners, grid_of_strips(extent), *job, count_strips(extent),
                          (unsigned long long *)count.data));
    return sl_device_copy(device, job->count, count.data, sizeof(int64_t));
}
