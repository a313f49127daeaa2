#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

/* A warp takes 8 x 4 pixels at a time, which touch few rows of the source at any angle. */
__global__ void warp(SlWarpAffine job, SlTiles tiles)
{
    constexpr int ACROSS = 8, DOWN = SL_WARP / ACROSS, TURNS = SL_WARP / ACROSS;
    SlTiles::Place place = tiles.place();
    const float *plane = job.source + place.plane * job.width * job.height;
    int left = place.left + threadIdx.x % ACROSS, y = place.top + threadIdx.x / ACROSS;
    static_assert(DOWN * SL_BLOCK_THREADS / SL_WARP == SL_WARP);
    if (y >= job.result_height)
        return;
    float values[TURNS];
#pragma unroll
    for (int i = 0; i < TURNS; i++)
        values[i] = sl_affine_sample(&job, plane, left + i * ACROSS, y);
    float *row = job.result + (place.plane * job.result_height + y) * job.result_width;
#pragma unroll
    for (int i = 0; i < TURNS; i++)
        if (left + i * ACROSS < job.result_width)
            row[left + i * ACROSS] = values[i];
}

__global__ void reduce(SlReduceSlices job)
{
    sl_map(job.count, job.result, [&](int64_t i) { return sl_reduce_column(&job, i); });
}

__global__ void bin(SlBinPixels job, SlPatches patches)
{
    int64_t plane = patches.tiles.place().plane;
    patches.fill(job.result, patches.width,
                 [&](int x, int y) { return sl_bin_sample(&job, plane, x, y); });
}

/* For larger factors a thread adds up one column of a bin, so that loads stay side by side. */
__global__ void bin_columns(SlBinPixels job, SlTiles tiles)
{
    __shared__ double sums[SL_BLOCK_THREADS];
    SlTiles::Place place = tiles.place();
    int width = job.width / job.factor_x, bins = min(tiles.width, width - place.left);
    if (threadIdx.x < bins * job.factor_x)
        sums[threadIdx.x] =
            sl_bin_sum(&job, place.plane, place.left * job.factor_x + threadIdx.x, 1, place.top);
    __syncthreads();
    if (threadIdx.x >= bins)
        return;
    double sum = 0;
    for (int i = 0; i < job.factor_x; i++)
        sum += sums[threadIdx.x * job.factor_x + i];
    job.result[(place.plane * tiles.down + place.top) * width + place.left + threadIdx.x] =
        (float)(sum / job.divisor);
}

/* A block takes a ring, and a thread some of its rows. */
__global__ void sum_rings(SlRingSums job, SlRingTotal *totals)
{
    SlRingTotal total = {};
    for (int y = threadIdx.x; y < job.height; y += SL_BLOCK_THREADS)
        sl_add_ring_row(&job, job.first_ring + blockIdx.x, y, &total);
    total = {sl_block_sum(total.sum), sl_block_sum(total.squares), sl_block_sum(total.count)};
    if (threadIdx.x == 0)
        totals[blockIdx.x] = total;
}

} // namespace

SlStatus sl_cuda_warp_affine(SlDevice *device, const SlWarpAffine *job)
{
    SlTiles tiles = SlTiles::cover(job->result_width, job->result_height, SL_WARP, SL_WARP);
    return sl_cuda_launch(device, warp, {tiles.count(job->planes)}, *job, tiles);
}

SlStatus sl_cuda_reduce_slices(SlDevice *device, const SlReduceSlices *job)
{
    return sl_cuda_launch(device, reduce, sl_grid_for_each(job->count), *job);
}

SlStatus sl_cuda_bin_pixels(SlDevice *device, const SlBinPixels *job)
{
    constexpr int MIN_COLUMN = 6;
    int width = job->width / job->factor_x, height = job->height / job->factor_y;
    int64_t planes = job->result_slices * job->channels;
    if (job->factor_y * job->depth >= MIN_COLUMN && job->factor_x <= SL_BLOCK_THREADS) {
        SlTiles tiles = SlTiles::cover(width, height, SL_BLOCK_THREADS / job->factor_x, 1);
        return sl_cuda_launch(device, bin_columns, {tiles.count(planes)}, *job, tiles);
    }
    SlPatches patches(width, height);
    return sl_cuda_launch(device, bin, patches.grid(planes), *job, patches);
}

SlStatus sl_cuda_ring_sums(SlDevice *device, const SlRingSums *job)
{
    SL_SCRATCH totals = {};
    SL_TRY(sl_buffer_allocate(&totals, device, job->rings, sizeof(SlRingTotal)));
    SL_TRY(sl_cuda_launch(device, sum_rings, {job->rings}, *job, (SlRingTotal *)totals.data));
    return sl_device_copy(device, job->totals, totals.data, totals.bytes);
}
