/* Both directions gather: forwards a sample reads its cells, and back a cell looks up the rays that
 * pass it. That needs no atomics and no list of samples. */
#include "kernels/tomography/cuda/detector-window.cuh"
#include "kernels/tomography/cuda/grid-fft.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

constexpr int TAPS = SL_GRIDDING_TAPS;
constexpr float REACH = SL_GRIDDING_REACH;
/* The side of a block's square of cells, or of samples. */
constexpr int SIDE = 16;

/* The kernel is 2^(RATE root - PEAK), where the root is NaN beyond its reach. */
constexpr float PEAK = SL_GRIDDING_BETA / SL_LN_2, RATE = PEAK / REACH;

__device__ float kernel_root(float distance)
{
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(REACH * REACH - distance * distance));
    return root;
}

__device__ float kernel_weight(float roots, int axes)
{
    return fmaxf(sl_power_of_two(RATE * roots - axes * PEAK), 0);
}

__device__ float2 shift_factor(const SlGriddingRay &ray, SlDetectorWindow window, int k,
                               float scale)
{
    float2 factor;
    sincospif(2 * k * sl_gridding_turns(&ray, window), &factor.y, &factor.x);
    scale *= (k % 2 ? -1.0F : 1.0F) / window.length * sl_gridding_fade(k, window.length);
    return {scale * factor.x, scale * factor.y};
}

struct Taps {
    int first;
    float weights[TAPS];

    __device__ Taps(int k, float step) : first((int)floorf(k * step) - (TAPS / 2 - 1))
    {
#pragma unroll
        for (int i = 0; i < TAPS; i++)
            weights[i] = kernel_weight(kernel_root(fmaf(k, step, -(float)first - i)), 1);
    }
};

/* The grid is periodic, and cells beyond the stored half are the conjugates of those opposite. */
__device__ float2 cell_anywhere(const SlGridding &gridding, const float2 *grid, int u, int v)
{
    int half = gridding.grid_width / 2, height = gridding.grid_height;
    bool is_opposite = u < 0 || u > half;
    int64_t column = u < 0 ? -u : (u > half ? 2 * half - u : u);
    int row = height / 2 + (is_opposite ? -v : v);
    row += row < 0 ? height : (row >= height ? -height : 0);
    float2 cell = __ldg(grid + column * height + row);
    return is_opposite ? sl_conjugate(cell) : cell;
}

template <bool IS_INSIDE>
__device__ float2 interpolate(const SlGridding &gridding, const float2 *grid, const Taps &x,
                              const Taps &y)
{
    int height = gridding.grid_height;
    float2 sum = {};
#pragma unroll
    for (int i = 0; i < TAPS; i++) {
        int64_t start = (int64_t)(x.first + i) * height + height / 2 + y.first;
        float2 along = {};
#pragma unroll
        for (int j = 0; j < TAPS; j++) {
            float2 cell = IS_INSIDE ? __ldg(grid + start + j)
                                    : cell_anywhere(gridding, grid, x.first + i, y.first + j);
            along = {along.x + y.weights[j] * cell.x, along.y + y.weights[j] * cell.y};
        }
        sum = {sum.x + x.weights[i] * along.x, sum.y + x.weights[i] * along.y};
    }
    return sum;
}

/* A warp takes 4 frequencies of 8 neighbouring rays, which lie close together on the grid. */
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    gather_rays(SlTiles tiles, SlGridding gridding, SlDetectorWindow window, float scale,
                const float2 *grid, float2 *spectra)
{
    SlTiles::Place place = tiles.place();
    int k = place.left + threadIdx.x / (4 * SIDE) * 4 + threadIdx.x % 4;
    int index = place.top + threadIdx.x / 4 % SIDE, nyquist = gridding.length / 2;
    if (k > nyquist || index >= gridding.ray_count)
        return;
    SlGriddingRay ray = gridding.rays[index];
    float2 sample = {};
    if (k < nyquist) {
        Taps x(k, ray.step_u), y(k, ray.step_v);
        bool is_inside = x.first >= 0 && x.first + TAPS - 1 <= gridding.grid_width / 2 &&
                         y.first >= -gridding.grid_height / 2 &&
                         y.first + TAPS <= gridding.grid_height / 2;
        sample = is_inside ? interpolate<true>(gridding, grid, x, y)
                           : interpolate<false>(gridding, grid, x, y);
        sample = sl_multiply({sample.x, k > 0 ? ray.sign * sample.y : 0},
                             sl_conjugate(shift_factor(ray, window, k, scale)));
    }
    spectra[(int64_t)ray.row * (nyquist + 1) + k] = sample;
}

/* From the sinogram's order into that of the rays. */
__global__ void shift_spectra(SlPatches patches, SlGridding gridding, SlDetectorWindow window,
                              float scale, const float2 *spectra, float2 *samples)
{
    int nyquist = gridding.length / 2;
    patches.fill(samples, nyquist, [&](int k, int index) {
        const SlGriddingRay &ray = gridding.rays[index];
        float2 sample = sl_multiply(spectra[(int64_t)ray.row * (nyquist + 1) + k],
                                    shift_factor(ray, window, k, scale));
        return float2{sample.x, ray.sign * sample.y};
    });
}

/* Rays are counted on past half a turn, to either side. */
__device__ int rays_before(const SlGridding &gridding, int bucket)
{
    int turns = bucket < 0 ? -1 : (bucket >= gridding.bucket_count ? 1 : 0);
    return gridding.bucket_starts[bucket - turns * gridding.bucket_count] +
           turns * gridding.ray_count;
}

/* The first, and the number, of the rays that may pass within reach of a point. */
__device__ int2 find_rays(const SlGridding &gridding, float u, float v)
{
    float radius = sqrtf(u * u + v * v);
    if (radius < 4 * REACH)
        return {0, gridding.ray_count};
    /* The point's square extends this far both along its radius and across it. */
    float extent = __fdividef(REACH * (fabsf(u) + fabsf(v)), radius);
    float spread = __fdividef(extent, radius - extent) + 1e-6F;
    float angle = atanf(v / u) + (float)(SL_PI / 2);
    float per_radian = gridding.bucket_count * (float)(1 / SL_PI);
    int first = rays_before(gridding, __float2int_rd((angle - spread) * per_radian));
    int end = rays_before(gridding, __float2int_rd((angle + spread) * per_radian) + 1);
    return {first < 0 ? first + gridding.ray_count : first, min(end - first, gridding.ray_count)};
}

/* Adds the samples within reach of a point, at positive and negative frequencies, on one in every
 * `lanes` rays. */
__device__ void add_samples(const SlGridding &gridding, const float2 *samples, float u, float v,
                            int lane, int lanes, float2 *sum)
{
    int frequencies = gridding.length / 2;
    float highest = frequencies - 1;
    int2 rays = find_rays(gridding, u, v);
    for (int i = rays.x + lane; i < rays.x + rays.y; i += lanes) {
        int index = i < gridding.ray_count ? i : i - gridding.ray_count;
        auto [step_u, step_v, inverse_u, inverse_v] = __ldg((const float4 *)&gridding.rays[index]);
        float reach_v = copysignf(REACH, inverse_v);
        float from = fmaxf(fmaxf((u - REACH) * inverse_u, (v - reach_v) * inverse_v), -highest);
        float to = fminf(fminf((u + REACH) * inverse_u, (v + reach_v) * inverse_v), highest);
        const float2 *row = samples + (int64_t)index * frequencies;
        int whole = __float2int_ru(from);
#pragma unroll 1
        for (float k = whole; k <= to; k++, whole++) {
            float2 sample = __ldg(row + abs(whole));
            float weight = kernel_weight(
                kernel_root(fmaf(k, step_u, -u)) + kernel_root(fmaf(k, step_v, -v)), 2);
            sum->x += weight * sample.x;
            sum->y += (whole < 0 ? -weight : weight) * sample.y;
        }
    }
}

/* The grid is periodic, so a cell near an edge also collects beyond the opposite one. */
__device__ float2 collect_cell(const SlGridding &gridding, const float2 *samples, int u, int v,
                               int lane, int lanes)
{
    int width = gridding.grid_width, height = gridding.grid_height;
    bool wraps_u = u > width / 2 - TAPS / 2, wraps_v = abs(v) > height / 2 - TAPS / 2;
    float2 sum = {};
#pragma unroll 1
    for (int i = 0; i <= wraps_u; i++) {
#pragma unroll 1
        for (int j = 0; j <= wraps_v; j++) {
            float at_u = u - i * width, at_v = v - j * (v < 0 ? -height : height);
            /* The samples fill an ellipse. */
            float x = __fdividef(fmaxf(fabsf(at_u) - REACH, 0), width);
            float y = __fdividef(fmaxf(fabsf(at_v) - REACH, 0), height);
            if (x * x + y * y <= 0.25F)
                add_samples(gridding, samples, at_u, at_v, lane, lanes, &sum);
        }
    }
    return sum;
}

/* Near frequency 0 most rays pass every cell. There, for u and |v| below `core`, a cell takes a
 * whole warp; those blocks come first, since they run longest. */
struct Spreading {
    SlTiles tiles;
    int core, core_blocks;
};

__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    spread_rays(Spreading spreading, SlGridding gridding, const float2 *samples, float2 *grid)
{
    int core = spreading.core, height = gridding.grid_height, u, v;
    bool is_core = blockIdx.x < spreading.core_blocks;
    if (is_core) {
        int cell = blockIdx.x * (SL_BLOCK_THREADS / SL_WARP) + threadIdx.x / SL_WARP,
            row = cell / core;
        u = cell % core;
        v = row % 2 ? -(row + 1) / 2 : row / 2;
    } else {
        SlTiles::Place place = spreading.tiles.place(blockIdx.x - spreading.core_blocks);
        u = place.left + threadIdx.x / 4 % SIDE;
        v = place.top + threadIdx.x / (4 * SIDE) * 4 + threadIdx.x % 4 - height / 2;
    }
    if (is_core != (u < core && abs(v) < core) || u > gridding.grid_width / 2 || v >= height / 2)
        return;
    int lanes = is_core ? SL_WARP : 1, lane = is_core ? threadIdx.x % SL_WARP : 0;
    float2 sum = collect_cell(gridding, samples, u, v, lane, lanes);
    for (int step = 1; step < lanes; step *= 2)
        sum = {sum.x + __shfl_xor_sync(SL_ALL_LANES, sum.x, step),
               sum.y + __shfl_xor_sync(SL_ALL_LANES, sum.y, step)};
    if (lane == 0)
        grid[(int64_t)u * height + height / 2 + v] = sum;
}

Spreading plan_spreading(const SlGridding &gridding)
{
    constexpr int RAYS_PER_CORE_CELL = 16; /* outside it, a cell then meets about 40 rays */
    int core = sl_min(gridding.ray_count / RAYS_PER_CORE_CELL,
                      sl_min(gridding.grid_width, gridding.grid_height) / 2);
    return {SlTiles::cover(gridding.grid_width / 2 + 1, gridding.grid_height, SIDE, SIDE), core,
            (int)sl_divide_up((int64_t)core * sl_max(2 * core - 1, 0), SL_BLOCK_THREADS / SL_WARP)};
}

/* Every step reads one of the two arrays and writes the other, which keeps both in the cache. */
struct Work {
    SlGridding gridding;
    SlDetectorWindow window;
    SlFftShape windows;
    float2 *first, *second;
};

SlStatus project_slice(SlDevice *device, const SlProjection &slice, const Work &work)
{
    const SlGridding &gridding = work.gridding;
    SlTiles samples = SlTiles::cover(gridding.length / 2 + 1, gridding.ray_count, SIDE, SIDE);
    SL_TRY(sl_cuda_image_to_grid(device, slice, gridding, work.second, work.first));
    SL_TRY(sl_cuda_launch(device, gather_rays, {samples.count()}, samples, gridding, work.window,
                          slice.scale, work.second, work.first));
    SL_TRY(sl_cuda_inverse_real_fft(device, work.windows, work.first, (float *)work.second));
    return sl_cuda_paste_windows(device, &slice.sinogram, work.window, (float *)work.second);
}

SlStatus backproject_slice(SlDevice *device, const SlProjection &slice, const Work &work)
{
    const SlGridding &gridding = work.gridding;
    SlPatches samples(gridding.length / 2, gridding.ray_count);
    Spreading spreading = plan_spreading(gridding);
    SL_TRY(sl_cuda_cut_windows(device, &slice.sinogram, work.window, (float *)work.first));
    SL_TRY(sl_cuda_real_fft(device, work.windows, (float *)work.first, work.second));
    SL_TRY(sl_cuda_launch(device, shift_spectra, samples.grid(), samples, gridding, work.window,
                          slice.scale, work.second, work.first));
    SL_TRY(sl_cuda_launch(device, spread_rays, {spreading.core_blocks + spreading.tiles.count()},
                          spreading, gridding, work.first, work.second));
    return sl_cuda_grid_to_image(device, slice, gridding, work.second, work.first);
}

SlStatus run(SlDevice *device, const SlProjection *job,
             SlStatus (*run_slice)(SlDevice *, const SlProjection &, const Work &))
{
    constexpr int SLICES_PER_POLL = 8;
    SL_HELD_PLAN plan = nullptr;
    SL_TRY(sl_gridding_plan(&plan, device, job));
    const SlGridding &gridding = *static_cast<const SlGridding *>(plan->state);
    int64_t count = std::max((int64_t)gridding.grid_height * (gridding.grid_width / 2 + 1),
                             (int64_t)gridding.ray_count * (gridding.length / 2 + 1));
    SL_SCRATCH first = {};
    SL_SCRATCH second = {};
    SL_TRY(sl_buffer_allocate(&first, device, count, sizeof(float2)));
    SL_TRY(sl_buffer_allocate(&second, device, count, sizeof(float2)));
    Work work = {gridding,
                 sl_detector_window(job, gridding.length),
                 {gridding.length, 1, gridding.ray_count},
                 (float2 *)first.data,
                 (float2 *)second.data};
    for (int index = 0; index < sl_slice_count(job); index++) {
        if (index > 0 && index % SLICES_PER_POLL == 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(run_slice(device, sl_projection_slice(job, index), work));
    }
    return SL_OK;
}

} // namespace

SlStatus sl_cuda_project_gridding(SlDevice *device, const SlProjection *job)
{
    return run(device, job, project_slice);
}

SlStatus sl_cuda_backproject_gridding(SlDevice *device, const SlProjection *job)
{
    return run(device, job, backproject_slice);
}
