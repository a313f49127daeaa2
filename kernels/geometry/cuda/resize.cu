#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void shrink(SlResize job, SlPatches patches)
{
    const float *plane = sl_resize_plane(&job, patches.tiles.place().plane);
    patches.fill(job.result, job.result_width, [&](int x, int y) {
        SlResizeTap across = job.columns[x], down = job.rows[y];
        const float *corner = plane + (int64_t)down.first * job.width + across.first;
        float merged = sl_merge_run(corner, job.width, down.count, job.takes_greatest);
        for (int i = 1; i < across.count; i++)
            merged = sl_merge_samples(
                merged, sl_merge_run(corner + i, job.width, down.count, job.takes_greatest),
                job.takes_greatest);
        return sl_finish_merge(merged, across.count * down.count, job.takes_greatest);
    });
}

__global__ void enlarge(SlResize job, SlPatches patches)
{
    const float *plane = sl_resize_plane(&job, patches.tiles.place().plane);
    patches.fill(job.result, job.result_width, [&](int x, int y) {
        SlResizeTap across = job.columns[x], down = job.rows[y];
        const float *above = plane + (int64_t)down.first * job.width;
        return sl_blend_pair(sl_blend_along(above, across),
                             sl_blend_along(above + (down.share > 0) * job.width, across),
                             down.share);
    });
}

SlStatus launch(SlDevice *device, void (*kernel)(SlResize, SlPatches), const SlResize &job)
{
    SlPatches patches(job.result_width, job.result_height);
    return sl_cuda_launch(device, kernel, patches.grid((int64_t)job.result_slices * job.channels),
                          job, patches);
}

} // namespace

SlStatus sl_cuda_shrink(SlDevice *device, const SlResize *job)
{
    return launch(device, shrink, *job);
}

SlStatus sl_cuda_enlarge(SlDevice *device, const SlResize *job)
{
    return launch(device, enlarge, *job);
}
