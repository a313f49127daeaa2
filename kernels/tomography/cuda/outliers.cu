#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

using Count = unsigned long long;

constexpr int RUN = 8; /* rows for each thread */
constexpr int TILE_WIDTH = 64, STRIPS = SL_BLOCK_THREADS / TILE_WIDTH, TILE_HEIGHT = STRIPS * RUN;
constexpr int PITCH = TILE_WIDTH + SL_OUTLIERS_MAX_SIZE - 1;

/* Rare, so it stays out of the way of the loops' registers. */
__device__ __noinline__ void store_suspect(const SlRemoveOutliers &job, const float *plane, int x,
                                           int y, float value, float *result, unsigned *replaced)
{
    if (sl_replace_outlier(&job, plane, x, y, &value))
        atomicAdd(replaced, 1);
    *result = value;
}

/* A SIZE of 0 stands for the job's. */
template <int SIZE>
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    remove_outliers(const __grid_constant__ SlRemoveOutliers job, SlTiles tiles,
                    unsigned first_tile, Count *total)
{
    __shared__ float tile[TILE_HEIGHT + SL_OUTLIERS_MAX_SIZE - 1][PITCH];
    __shared__ unsigned replaced;
    SlTiles::Place place = tiles.place(first_tile + blockIdx.x);
    const float *plane = job.source + place.plane * job.width * job.height;
    int size = SIZE > 0 ? SIZE : job.size, reach = size / 2, top = job.first_row + place.top;
    int columns = TILE_WIDTH + 2 * reach;
    int rows = min(TILE_HEIGHT, job.rows - place.top) + 2 * reach;
#pragma unroll 4
    for (int i = threadIdx.x; i < rows * columns; i += SL_BLOCK_THREADS) {
        int x = sl_border_index(place.left + i % columns - reach, job.width, SL_BORDER_REFLECT);
        int y = sl_border_index(top + i / columns - reach, job.height, SL_BORDER_REFLECT);
        tile[i / columns][i % columns] = plane[y * job.width + x];
    }
    if (threadIdx.x == 0)
        replaced = 0;
    __syncthreads();

    int x = threadIdx.x % TILE_WIDTH, first = threadIdx.x / TILE_WIDTH * RUN;
    int end = place.left + x < job.width ? min(first + RUN, job.rows - place.top) : 0;
    float *result = job.result + (place.plane * job.rows + place.top) * job.width + place.left + x;
    for (int y = first; y < end; y++) {
        float value = tile[y + reach][x + reach];
        int votes = 0;
        for (int j = 0; j < size; j++)
            for (int i = 0; i < size; i++)
                votes += sl_outlier_vote(value, tile[y + j][x + i], job.above, job.below);
        if (votes > size * size / 2 || !sl_is_finite(value))
            store_suspect(job, plane, place.left + x, top + y, value, &result[y * job.width],
                          &replaced);
        else
            result[y * job.width] = value;
    }
    __syncthreads();
    if (threadIdx.x == 0 && replaced > 0)
        atomicAdd(total, replaced);
}

} // namespace

SlStatus sl_cuda_remove_outliers(SlDevice *device, const SlRemoveOutliers *job)
{
    int64_t tiles_per_launch = (1 << 20) / (job->size * job->size);
    SL_SCRATCH total = {};
    SL_TRY(sl_cuda_allocate_zeros(&total, device, 1, sizeof(Count)));
    SlTiles tiles = SlTiles::cover(job->width, job->rows, TILE_WIDTH, TILE_HEIGHT);
    for (int64_t first = 0; first < tiles.count(job->planes); first += tiles_per_launch) {
        if (first > 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(sl_cuda_launch(device, job->size == 3 ? remove_outliers<3> : remove_outliers<0>,
                              {std::min(tiles_per_launch, tiles.count(job->planes) - first)}, *job,
                              tiles, (unsigned)first, (Count *)total.data));
    }
    return sl_device_copy(device, job->replaced, total.data, sizeof(Count));
}
