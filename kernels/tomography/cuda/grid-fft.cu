/* cuFFT's real transform of a plane takes four passes. Here two rows are transformed as one complex
 * row, and one pass both separates them and transposes, so that columns are contiguous too. */
#include "kernels/tomography/cuda/grid-fft.cuh"

namespace
{

/* A block transposes SIDE frequencies of SIDE pairs of rows. */
constexpr int SIDE = SL_WARP, WARPS = SL_BLOCK_THREADS / SL_WARP;

__host__ __device__ int count_pairs(const SlProjection &job)
{
    return (job.height + 1) / 2;
}

/* The alternating sign moves v = 0 to the middle of a column. */
__device__ float row_gain(const SlProjection &job, const SlGridding &gridding, int y)
{
    return (y - job.height / 2) % 2 ? -gridding.gain_y[y] : gridding.gain_y[y];
}

__global__ void pad_pairs(SlPatches patches, SlProjection job, SlGridding gridding, float2 *pairs)
{
    patches.fill(pairs, gridding.grid_width, [&](int column, int pair) {
        int x = column + job.width / 2;
        x -= x >= gridding.grid_width ? gridding.grid_width : 0;
        auto pixel = [&](int y) {
            if (x >= job.width || y >= job.height || !sl_is_projected(&job, x, y))
                return 0.0F;
            return job.image[y * job.width + x] * gridding.gain_x[x] * row_gain(job, gridding, y);
        };
        return float2{pixel(2 * pair), pixel(2 * pair + 1)};
    });
}

__global__ void crop_pairs(SlPatches patches, SlProjection job, SlGridding gridding,
                           const float *pairs)
{
    patches.fill(job.image, job.width, [&](int x, int y) {
        if (!sl_is_projected(&job, x, y))
            return 0.0F;
        int64_t at = (int64_t)(y / 2) * gridding.grid_width +
                     sl_gridding_index(x, job.width, gridding.grid_width);
        return pairs[2 * at + y % 2] * gridding.gain_x[x] * row_gain(job, gridding, y);
    });
}

/* Z = A + i B has A(u) = (Z(u) + Z*(-u)) / 2 and B(u) = (Z(u) - Z*(-u)) / 2i. The tiles go on past
 * the image, to clear the padding. */
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    split_pairs(SlTiles tiles, SlProjection job, SlGridding gridding, const float2 *pairs,
                float2 *grid)
{
    __shared__ float2 tile[2 * SIDE][SIDE + 1];
    SlTiles::Place place = tiles.place();
    int lane = threadIdx.x % SIDE, warp = threadIdx.x / SIDE;
    int width = gridding.grid_width, height = gridding.grid_height;
#pragma unroll
    for (int turn = 0; turn < SIDE / WARPS; turn++) {
        int i = warp + turn * WARPS, u = place.left + lane;
        float2 z = {}, opposite = {};
        if (u <= width / 2 && place.top + i < count_pairs(job)) {
            const float2 *row = pairs + (int64_t)(place.top + i) * width;
            z = row[u];
            opposite = row[u > 0 ? width - u : 0];
        }
        tile[2 * i][lane] = {(z.x + opposite.x) / 2, (z.y - opposite.y) / 2};
        tile[2 * i + 1][lane] = {(z.y + opposite.y) / 2, (opposite.x - z.x) / 2};
    }
    __syncthreads();
#pragma unroll
    for (int turn = 0; turn < 2 * SIDE / WARPS; turn++) {
        int i = warp + turn / 2 * WARPS, j = lane + turn % 2 * SIDE;
        int u = place.left + i, y = 2 * place.top + j;
        if (u <= width / 2 && y < height)
            grid[(int64_t)u * height + sl_gridding_index(y, job.height, height)] = tile[j][i];
    }
}

__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    join_pairs(SlTiles tiles, SlProjection job, SlGridding gridding, const float2 *grid,
               float2 *pairs)
{
    __shared__ float2 tile[2 * SIDE][SIDE + 1];
    SlTiles::Place place = tiles.place();
    int lane = threadIdx.x % SIDE, warp = threadIdx.x / SIDE;
    int width = gridding.grid_width, height = gridding.grid_height;
#pragma unroll
    for (int turn = 0; turn < 2 * SIDE / WARPS; turn++) {
        int i = warp + turn / 2 * WARPS, j = lane + turn % 2 * SIDE;
        int u = place.left + i, y = 2 * place.top + j;
        tile[j][i] = u <= width / 2 && y < job.height
                         ? grid[(int64_t)u * height + sl_gridding_index(y, job.height, height)]
                         : float2{};
    }
    __syncthreads();
#pragma unroll
    for (int turn = 0; turn < SIDE / WARPS; turn++) {
        int i = warp + turn * WARPS, u = place.left + lane;
        if (u > width / 2 || place.top + i >= count_pairs(job))
            continue;
        float2 a = tile[2 * i][lane], b = tile[2 * i + 1][lane];
        float2 *row = pairs + (int64_t)(place.top + i) * width;
        if (u == 0 || u == width / 2) {
            row[u] = {a.x, b.x};
        } else {
            row[u] = {a.x - b.y, a.y + b.x};
            row[width - u] = {a.x + b.y, b.x - a.y};
        }
    }
}

} // namespace

SlStatus sl_cuda_image_to_grid(SlDevice *device, const SlProjection &slice,
                               const SlGridding &gridding, float2 *grid, float2 *spare)
{
    int width = gridding.grid_width, height = gridding.grid_height;
    SlPatches patches(width, count_pairs(slice));
    SlTiles tiles = SlTiles::cover(width / 2 + 1, height / 2, SIDE, SIDE);
    SL_TRY(sl_cuda_launch(device, pad_pairs, patches.grid(), patches, slice, gridding, spare));
    SL_TRY(sl_cuda_fft(device, {width, 1, count_pairs(slice)}, spare));
    SL_TRY(
        sl_cuda_launch(device, split_pairs, {tiles.count()}, tiles, slice, gridding, spare, grid));
    return sl_cuda_fft(device, {height, 1, width / 2 + 1}, grid);
}

SlStatus sl_cuda_grid_to_image(SlDevice *device, const SlProjection &slice,
                               const SlGridding &gridding, float2 *grid, float2 *spare)
{
    int width = gridding.grid_width, height = gridding.grid_height;
    SlPatches pixels(slice.width, slice.height);
    SlTiles tiles = SlTiles::cover(width / 2 + 1, count_pairs(slice), SIDE, SIDE);
    SL_TRY(sl_cuda_inverse_fft(device, {height, 1, width / 2 + 1}, grid));
    SL_TRY(
        sl_cuda_launch(device, join_pairs, {tiles.count()}, tiles, slice, gridding, grid, spare));
    SL_TRY(sl_cuda_inverse_fft(device, {width, 1, count_pairs(slice)}, spare));
    return sl_cuda_launch(device, crop_pairs, pixels.grid(), pixels, slice, gridding,
                          (float *)spare);
}
