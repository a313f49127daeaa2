/* Each step is two passes over the volume. They cost a twentieth of the projections beside them. */
#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

struct Voxel {
    int x, y, z;
    int64_t at, plane, count;

    __device__ Voxel(const SlTvStep &job, SlTiles tiles)
    {
        SlTiles::Place place = tiles.place();
        x = place.left + threadIdx.x % tiles.width;
        y = place.top + threadIdx.x / tiles.width;
        z = (int)place.plane;
        plane = (int64_t)job.size * job.size;
        count = plane * job.slices;
        at = z * plane + y * job.size + x;
    }
};

__global__ void find_primal(SlTvStep job, SlTiles tiles)
{
    Voxel own(job, tiles);
    if (own.x >= job.size || own.y >= job.size)
        return;
    const float *x = job.dual + own.at, *y = x + own.count, *z = y + own.count;
    job.result[own.at] =
        sl_tv_voxel(&job, job.image[own.at], job.ascent[own.at], job.gains[own.at],
                    (*x - (own.x > 0 ? x[-1] : 0)) + (*y - (own.y > 0 ? y[-job.size] : 0)) +
                        (*z - (own.z > 0 ? z[-own.plane] : 0)));
}

__global__ void move_dual(SlTvStep job, SlTiles tiles)
{
    Voxel own(job, tiles);
    if (own.x >= job.size || own.y >= job.size)
        return;
    int64_t right = own.x + 1 < job.size, below = own.y + 1 < job.size ? job.size : 0;
    int64_t next = own.z + 1 < job.slices ? own.plane : 0;
    auto length = [&](int64_t step) {
        return sl_tv_length(&job, job.image[own.at + step], job.gains[own.at + step]);
    };
    const float *primal = job.result + own.at;
    float *x = job.next_dual + own.at;
    sl_tv_move(x, x + own.count, x + 2 * own.count, length(0), right ? length(right) : -1,
               below ? length(below) : -1, next ? length(next) : -1, primal[right] - *primal,
               primal[below] - *primal, primal[next] - *primal);
}

} // namespace

SlStatus sl_cuda_tv_step_volume(SlDevice *device, const SlTvStep *job)
{
    SlTiles tiles =
        SlTiles::cover(job->size, job->size, 2 * SL_WARP, SL_BLOCK_THREADS / SL_WARP / 2);
    for (int step = 0; step < SL_TV_STEPS; step++) {
        SL_TRY(sl_cuda_launch(device, find_primal, {tiles.count(job->slices)}, *job, tiles));
        SL_TRY(sl_cuda_launch(device, move_dual, {tiles.count(job->slices)}, *job, tiles));
    }
    return sl_cuda_launch(device, find_primal, {tiles.count(job->slices)}, *job, tiles);
}
