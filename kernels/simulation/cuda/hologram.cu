#include "kernels/runtime/cuda/fft.cuh"
#include "kernels/simulation/kernels.h"

namespace
{

/* A warp takes a tile, and each of its threads keeps a column of the field in registers. */
constexpr int ROWS = 16;
constexpr int WARPS = SL_BLOCK_THREADS / SL_WARP;

__global__ void tabulate_waves(SlSuperpose job)
{
    int length = job.width + job.height;
    SL_FOR_EACH (i, (int64_t)job.count * length)
        sl_tabulate_wave(&job, (int)(i / length), (int)(i % length));
}

/* The part of a trap's wave that varies down a column. */
template <bool HAS_CHARGE>
__device__ __forceinline__ SlComplex wave_down_column(const SlSuperpose &job, int trap, int x,
                                                      int y)
{
    SlComplex wave = sl_row_wave(&job, trap, min(y, job.height - 1));
    if (HAS_CHARGE)
        wave = sl_times(wave,
                        sl_vortex(x - job.width / 2, y - job.height / 2, job.traps[trap].charge));
    return wave;
}

__device__ SlComplex column_wave(const SlSuperpose &job, int trap, int x)
{
    const float *waves = sl_trap_waves(&job, trap);
    return {waves[x], waves[job.width + x]};
}

template <bool HAS_CHARGE>
__device__ __forceinline__ void add_wave(const SlSuperpose &job, int trap, int x, int top,
                                         SlComplex (&field)[ROWS])
{
    SlComplex factor = sl_times(job.coefficients[trap], column_wave(job, trap, x));
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        SlComplex term = sl_times(factor, wave_down_column<HAS_CHARGE>(job, trap, x, top + i));
        field[i] = {field[i].re + term.re, field[i].im + term.im};
    }
}

template <bool HAS_CHARGE>
__device__ __forceinline__ SlComplex overlap(const SlSuperpose &job, int trap, int x, int top,
                                             const SlComplex (&field)[ROWS])
{
    SlComplex sum = {0, 0};
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        SlComplex term =
            sl_times_conjugate(field[i], wave_down_column<HAS_CHARGE>(job, trap, x, top + i));
        sum = {sum.re + term.re, sum.im + term.im};
    }
    return sl_times_conjugate(sum, column_wave(job, trap, x));
}

/* `partial` has a row of all tiles for each real and each imaginary part. */
__global__ void superpose(SlSuperpose job, SlTiles tiles, double *partial)
{
    unsigned tile = blockIdx.x * WARPS + threadIdx.x / SL_WARP;
    if (tile >= tiles.count())
        return;
    SlTiles::Place place = tiles.place(tile);
    int lane = threadIdx.x % SL_WARP, x = min(place.left + lane, job.width - 1), top = place.top;
    SlComplex field[ROWS] = {};
    for (int trap = 0; trap < job.count; trap++) {
        if (job.traps[trap].charge != 0)
            add_wave<true>(job, trap, x, top, field);
        else
            add_wave<false>(job, trap, x, top, field);
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        bool is_inside = place.left + lane < job.width && top + i < job.height;
        field[i] = is_inside ? sl_unit_phasor(field[i]) : SlComplex{0, 0};
        if (is_inside)
            job.phase[(top + i) * job.width + x] = sl_angle(field[i].im, field[i].re);
    }
    for (int trap = 0; trap < job.count; trap++) {
        SlComplex sum = job.traps[trap].charge != 0 ? overlap<true>(job, trap, x, top, field)
                                                    : overlap<false>(job, trap, x, top, field);
        for (int step = SL_WARP / 2; step > 0; step /= 2) {
            sum.re += __shfl_xor_sync(SL_ALL_LANES, sum.re, step);
            sum.im += __shfl_xor_sync(SL_ALL_LANES, sum.im, step);
        }
        if (lane < 2)
            partial[(2 * trap + lane) * tiles.count() + tile] = lane == 0 ? sum.re : sum.im;
    }
}

__global__ void place_coefficients(SlSuperpose job, SlComplex *plane)
{
    SL_FOR_EACH (i, job.count)
        plane[sl_trap_index(&job, (int)i, job.width)] = job.coefficients[i];
}

__global__ void keep_phase(SlComplex *plane, float *phase, int64_t count)
{
    SL_FOR_EACH (i, count) {
        SlComplex value = plane[i] = sl_unit_phasor(plane[i]);
        phase[i] = sl_angle(value.im, value.re);
    }
}

__global__ void gather_overlaps(SlSuperpose job, const SlComplex *plane, double2 *overlaps)
{
    SL_FOR_EACH (i, job.count) {
        SlComplex value = plane[sl_trap_index(&job, (int)i, job.width)];
        overlaps[i] = {value.re, value.im};
    }
}

__global__ void form_near_field(SlFarField job, SlPatches patches, SlComplex *plane)
{
    patches.fill(plane, job.width, [&](int x, int y) { return sl_near_field(&job, x, y); });
}

__global__ void take_intensity(SlFarField job, SlPatches patches, const SlComplex *plane)
{
    patches.fill(job.result, job.width,
                 [&](int x, int y) { return sl_far_field(&job, plane, job.width, x, y); });
}

/* cuFFT wants no axis of length 1, and a single column lies in memory as a row does. */
SlStatus transform(SlDevice *device, const SlBuffer &plane, int width, int height, bool is_inverse)
{
    if (width * height == 1)
        return SL_OK;
    SlFftShape shape = width == 1 ? SlFftShape{height, 1, 1} : SlFftShape{width, height, 1};
    return (is_inverse ? sl_cuda_inverse_fft : sl_cuda_fft)(device, shape, (float2 *)plane.data);
}

} // namespace

SlStatus sl_cuda_tabulate_waves(SlDevice *device, const SlSuperpose *job)
{
    return sl_cuda_launch(device, tabulate_waves,
                          sl_grid_for_each((int64_t)job->count * (job->width + job->height)), *job);
}

SlStatus sl_cuda_superpose(SlDevice *device, const SlSuperpose *job)
{
    SlTiles tiles = SlTiles::cover(job->width, job->height, SL_WARP, ROWS);
    SL_SCRATCH partial = {};
    SL_TRY(sl_buffer_allocate(&partial, device, 2 * job->count * tiles.count(), sizeof(double)));
    SL_TRY(sl_cuda_launch(device, superpose, {sl_divide_up(tiles.count(), WARPS)}, *job, tiles,
                          (double *)partial.data));
    return sl_cuda_sum_rows(device, (const double *)partial.data, 2 * job->count, tiles.count(),
                            job->overlaps);
}

SlStatus sl_cuda_superpose_on_grid(SlDevice *device, const SlSuperpose *job)
{
    int64_t pixels = (int64_t)job->width * job->height;
    SL_SCRATCH plane = {};
    SL_SCRATCH overlaps = {};
    SL_TRY(sl_cuda_allocate_zeros(&plane, device, pixels, sizeof(SlComplex)));
    SL_TRY(sl_buffer_allocate(&overlaps, device, job->count, sizeof(double2)));
    auto *values = (SlComplex *)plane.data;
    SL_TRY(sl_cuda_launch(device, place_coefficients, sl_grid_for_each(job->count), *job, values));
    SL_TRY(transform(device, plane, job->width, job->height, true));
    SL_TRY(
        sl_cuda_launch(device, keep_phase, sl_grid_for_each(pixels), values, job->phase, pixels));
    SL_TRY(transform(device, plane, job->width, job->height, false));
    SL_TRY(sl_cuda_launch(device, gather_overlaps, sl_grid_for_each(job->count), *job, values,
                          (double2 *)overlaps.data));
    return sl_device_copy(device, job->overlaps, overlaps.data, job->count * sizeof(double2));
}

SlStatus sl_cuda_far_field(SlDevice *device, const SlFarField *job)
{
    SL_SCRATCH plane = {};
    SL_TRY(
        sl_buffer_allocate(&plane, device, (int64_t)job->width * job->height, sizeof(SlComplex)));
    auto *values = (SlComplex *)plane.data;
    SlPatches patches(job->width, job->height);
    SL_TRY(sl_cuda_launch(device, form_near_field, patches.grid(), *job, patches, values));
    SL_TRY(transform(device, plane, job->width, job->height, false));
    return sl_cuda_launch(device, take_intensity, patches.grid(), *job, patches, values);
}
