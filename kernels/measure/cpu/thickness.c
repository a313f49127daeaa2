#include "kernels/measure/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

static void fill_level(SlDevice *device, const SlBallPyramid *pyramid, int level)
{
    SlPyramidLevel own = pyramid->levels[level];
    SL_PARALLEL_FOR(device, 16)
    for (int64_t start = 0; start < sl_level_size(own); start += own.width)
        for (SlPlace at = sl_place_in_level(own, start); at.x < own.width; at.x++)
            pyramid->diameters[own.start + start + at.x] = sl_pyramid_value(pyramid, level, at);
}

SlStatus sl_cpu_local_thickness(SlDevice *device, const SlLocalThickness *job)
{
    SlBallPyramid pyramid;
    SL_SCRATCH diameters = {0};
    sl_lay_out_pyramid(job, &pyramid);
    SL_TRY(sl_buffer_allocate(&diameters, device, pyramid.size, sizeof(float)));
    pyramid.diameters = diameters.data;
    for (int level = 0; level <= pyramid.top; level++)
        fill_level(device, &pyramid, level);
    SlPyramidLevel voxels = pyramid.levels[0];
    SL_PARALLEL_FOR(device, 4)
    for (int64_t start = 0; start < sl_level_size(voxels); start += voxels.width)
        if (!sl_device_is_cancelled(device))
            sl_thickness_along(&pyramid, sl_place_in_level(voxels, start), voxels.width);
    return sl_cpu_outcome(device);
}
