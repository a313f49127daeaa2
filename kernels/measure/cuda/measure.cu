#include "kernels/measure/kernels.h"
#include "kernels/runtime/cuda/voxels.cuh"

namespace
{

/* A thread goes down a column, so that a warp reads along rows and a large object costs few
 * atomic operations. */
constexpr int STRIP_ROWS = 64;

template <bool adds_totals> __global__ void measure_columns(SlMeasureObjects job, int strips)
{
    SlExtent extent = job.voxels.extent;
    int64_t thread = sl_thread_index(), strip = thread / extent.width;
    int top = (int)(strip % strips) * STRIP_ROWS;
    SlVoxelLine line = {strip / strips,
                        (int)(thread % extent.width),
                        top,
                        0,
                        1,
                        min(STRIP_ROWS, extent.height - top)};
    if (line.z >= extent.depth)
        return;
    if constexpr (adds_totals)
        sl_total_line(&job, line);
    else
        sl_survey_line(&job, line);
}

} // namespace

SlStatus sl_cuda_measure_objects(SlDevice *device, const SlMeasureObjects *job)
{
    SlExtent extent = job->voxels.extent;
    int strips = (int)sl_divide_up(extent.height, STRIP_ROWS);
    SlGrid grid = sl_grid_of_threads(extent.depth * strips * extent.width);
    SL_TRY(sl_cuda_clear(device, job->sums, job->slots * sizeof(SlObjectSums)));
    SL_TRY(sl_cuda_launch(device, measure_columns<false>, grid, *job, strips));
    return sl_cuda_launch(device, measure_columns<true>, grid, *job, strips);
}
