#include "kernels/detect/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

__global__ void sum_columns(SlNormalizeMatches job, SlTiles tiles, SlWindowSums *columns)
{
    SlTiles::Place place = tiles.place();
    if (int x = place.left + threadIdx.x; x < job.width)
        sl_slide_down(&job, x, place.top, columns);
}

__global__ void normalize(SlNormalizeMatches job, SlTiles tiles, const SlWindowSums *columns)
{
    SlTiles::Place place = tiles.place();
    if (int left = place.left + threadIdx.x * SL_SLIDE_COLUMNS; left <= job.width - job.box_width)
        sl_slide_across(&job, columns, left, place.top);
}

/* A warp takes a cell. */
__global__ void pool(SlPoolRois job)
{
    int64_t cell = ((int64_t)blockIdx.x * SL_BLOCK_THREADS + threadIdx.x) / SL_WARP;
    if (cell >= sl_cell_count(&job))
        return;
    double sum = 0, count = 0;
    sl_add_cell(&job, cell, threadIdx.x % SL_WARP, SL_WARP, &sum, &count);
    for (int step = SL_WARP / 2; step > 0; step /= 2) {
        sum += __shfl_xor_sync(SL_ALL_LANES, sum, step);
        count += __shfl_xor_sync(SL_ALL_LANES, count, step);
    }
    if (threadIdx.x % SL_WARP == 0)
        job.means[cell] = count > 0 ? (float)(sum / count) : NAN;
}

} // namespace

SlStatus sl_cuda_normalize_matches(SlDevice *device, const SlNormalizeMatches *job)
{
    constexpr int THREADS = 64;
    int rows = job->height - job->box_height + 1;
    SL_SCRATCH columns = {};
    SL_TRY(sl_buffer_allocate(&columns, device, (int64_t)rows * job->width, sizeof(SlWindowSums)));
    SlTiles bands = SlTiles::cover(job->width, rows, SL_BLOCK_THREADS, SL_SLIDE_ROWS);
    SL_TRY(sl_cuda_launch(device, sum_columns, {bands.count()}, *job, bands,
                          (SlWindowSums *)columns.data));
    SlTiles runs = SlTiles::cover(job->width, rows, THREADS * SL_SLIDE_COLUMNS, 1);
    return sl_cuda_launch(device, normalize, {runs.count(), THREADS}, *job, runs,
                          (const SlWindowSums *)columns.data);
}

SlStatus sl_cuda_pool_rois(SlDevice *device, const SlPoolRois *job)
{
    return sl_cuda_launch(device, pool,
                          {sl_divide_up(sl_cell_count(job), SL_BLOCK_THREADS / SL_WARP)}, *job);
}
