#include "kernels/measure/kernels.h"
#include "kernels/runtime/cuda/voxels.cuh"

namespace
{

/* Voxels of a row for one thread. A warp takes such runs in neighbouring rows, whose searches are
 * much alike. */
constexpr int RUN = 8;
/* Few enough for a cancellation, and for a display's watchdog. */
constexpr int64_t RUNS_PER_LAUNCH = int64_t{1} << 20;

__global__ void fill_level(const __grid_constant__ SlBallPyramid pyramid, int level)
{
    SlPyramidLevel own = pyramid.levels[level];
    if (int64_t index = sl_thread_index(); index < sl_level_size(own))
        pyramid.diameters[own.start + index] =
            sl_pyramid_value(&pyramid, level, sl_place_in_level(own, index));
}

/* `runs` has the rows along its x, and the runs of a row along its y. */
__global__ void search(const __grid_constant__ SlBallPyramid pyramid, SlPyramidLevel runs,
                       int64_t first)
{
    int64_t index = first + sl_thread_index();
    if (index >= sl_level_size(runs))
        return;
    SlPlace run = sl_place_in_level(runs, index);
    sl_thickness_along(&pyramid, {run.y * RUN, run.x, run.z}, RUN);
}

} // namespace

SlStatus sl_cuda_local_thickness(SlDevice *device, const SlLocalThickness *job)
{
    SlBallPyramid pyramid = {};
    SL_SCRATCH diameters = {};
    sl_lay_out_pyramid(job, &pyramid);
    SL_TRY(sl_buffer_allocate(&diameters, device, pyramid.size, sizeof(float)));
    pyramid.diameters = (float *)diameters.data;
    for (int level = 0; level <= pyramid.top; level++)
        SL_TRY(sl_cuda_launch(device, fill_level,
                              sl_grid_of_threads(sl_level_size(pyramid.levels[level])), pyramid,
                              level));
    SlPyramidLevel runs = {job->extent.height, (int)sl_divide_up(job->extent.width, RUN),
                           (int)job->extent.depth, 0};
    for (int64_t first = 0; first < sl_level_size(runs); first += RUNS_PER_LAUNCH) {
        int64_t count = std::min(RUNS_PER_LAUNCH, sl_level_size(runs) - first);
        SL_TRY(sl_cuda_launch(device, search, sl_grid_of_threads(count), pyramid, runs, first));
        SL_TRY(sl_cuda_pace(device));
    }
    return SL_OK;
}
