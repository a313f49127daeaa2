/* A block takes a square through all the steps. A thread holds a piece of a column in registers,
 * and shares what its neighbours need. Each step spoils one more pixel at every side of the square,
 * so only its inner part is stored. */
#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

constexpr int SIDE = 64, HALO = SL_TV_STEPS + 1, INNER = SIDE - 2 * HALO;
constexpr int ROWS = 8, PIECES = SIDE / ROWS, THREADS = SIDE * PIECES;

__global__ void __launch_bounds__(THREADS, 2) step_square(SlTvStep job, SlTiles tiles)
{
    __shared__ float primals[SIDE][SIDE], duals_x[SIDE][SIDE], last_duals_y[PIECES][SIDE];
    SlTiles::Place place = tiles.place();
    int column = threadIdx.x % SIDE, piece = threadIdx.x / SIDE, top = piece * ROWS;
    int x = place.left - HALO + column, first_y = place.top - HALO + top;
    int left = max(column - 1, 0), right = min(column + 1, SIDE - 1);
    int next_row = min(top + ROWS, SIDE - 1);
    int64_t pixels = (int64_t)job.size * job.size;
    float target[ROWS], length[ROWS], rate[ROWS], dual_x[ROWS], dual_y[ROWS];
    /* A pixel's two rates are equal unless one is 0. Bits for that save registers. */
    unsigned goes_right = 0, goes_down = 0;

#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        int y = first_y + i;
        bool is_inside = x >= 0 && x < job.size && y >= 0 && y < job.size;
        int at = is_inside ? y * job.size + x : 0;
        SlTvPixel pixel =
            sl_tv_pixel(&job, __ldg(job.image + at), __ldg(job.ascent + at), __ldg(job.gains + at));
        float across = __ldg(job.dual + at), down = __ldg(job.dual + pixels + at);
        target[i] = pixel.target;
        length[i] = is_inside ? pixel.length : -1;
        dual_x[i] = is_inside ? across : 0;
        dual_y[i] = is_inside ? down : 0;
        primals[top + i][column] = length[i];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        float beside = primals[top + i][right];
        float below = i + 1 < ROWS ? length[(i + 1) % ROWS] : primals[next_row][column];
        float across = sl_tv_rate(length[i], beside, below),
              down = sl_tv_rate(length[i], below, beside);
        rate[i] = fmaxf(across, down);
        goes_right |= (across > 0 ? 1U : 0U) << i;
        goes_down |= (down > 0 ? 1U : 0U) << i;
    }

#pragma unroll 1
    for (int step = 0;; step++) {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            duals_x[top + i][column] = dual_x[i];
        last_duals_y[piece][column] = dual_y[ROWS - 1];
        __syncthreads();
        float above = last_duals_y[max(piece - 1, 0)][column];
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            primals[top + i][column] =
                sl_tv_primal(&job, target[i], length[i],
                             (dual_x[i] - duals_x[top + i][left]) + (dual_y[i] - above));
            above = dual_y[i];
        }
        if (step == SL_TV_STEPS)
            break;
        __syncthreads();
        float own = primals[top][column];
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            float below = primals[i + 1 < ROWS ? top + i + 1 : next_row][column];
            float across =
                dual_x[i] + (goes_right >> i & 1 ? rate[i] : 0) * (primals[top + i][right] - own);
            float down = dual_y[i] + (goes_down >> i & 1 ? rate[i] : 0) * (below - own);
            own = below;
            float shrinkage = sl_tv_shrinkage(across, down);
            dual_x[i] = across * shrinkage;
            dual_y[i] = down * shrinkage;
        }
    }

    if (column < HALO || column >= SIDE - HALO || x >= job.size)
        return;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        if (top + i < HALO || top + i >= SIDE - HALO || first_y + i >= job.size)
            continue;
        int at = (first_y + i) * job.size + x;
        job.result[at] = primals[top + i][column];
        job.next_dual[at] = dual_x[i];
        job.next_dual[pixels + at] = dual_y[i];
    }
}

} // namespace

SlStatus sl_cuda_tv_step(SlDevice *device, const SlTvStep *job)
{
    SlTiles tiles = SlTiles::cover(job->size, job->size, INNER, INNER);
    return sl_cuda_launch(device, step_square, {tiles.count(), THREADS}, *job, tiles);
}
