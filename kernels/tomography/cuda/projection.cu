/* The direct projectors. Both store each interval of a line as an intercept and a slope, so that an
 * interpolation is one load and one multiplication. */
#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

/* A launch does at most about this many interpolations, which take milliseconds. */
constexpr int64_t WORK_PER_LAUNCH = int64_t{1} << 33;

constexpr int SIDE = SL_WARP, ROWS_PER_THREAD = 8, TILE_THREADS = SIDE * SIDE / ROWS_PER_THREAD;
/* Bins under a tile at any angle: its diagonal, and one to spare at each end. */
constexpr int WINDOW = 48;
constexpr int STAGED_ANGLES = 32;
/* Adding this, rounding down, leaves a float's floor in its low bits. */
constexpr float FLOORER = 0x1.8p23F;
constexpr int FLOORER_BITS = 0x4b400000;

/* A tile at one angle. Positions count from the bin under its middle, which is found in double. */
struct alignas(16) View {
    float cosine, sine, middle;
    int middle_bin;
};

__device__ View view_tile(const SlProjection &job, SlTiles::Place place, int angle)
{
    SlDirection direction = job.directions[angle];
    double x = place.left + (SIDE - job.width) / 2.0, y = (job.height - SIDE) / 2.0 - place.top;
    double middle = job.center + x * direction.cosine + y * direction.sine;
    middle = fmin(fmax(middle, -2.0 * WINDOW), job.sinogram.bins + 2.0 * WINDOW);
    return {(float)direction.cosine, (float)direction.sine, (float)(middle - floor(middle)),
            (int)floor(middle)};
}

__device__ bool touches_disc(const SlProjection &job, SlTiles::Place place)
{
    return job.disc_radius <= 0 ||
           sl_in_disc(sl_clamp(job.width / 2, place.left, place.left + SIDE - 1),
                      sl_clamp(job.height / 2, place.top, place.top + SIDE - 1), job.width,
                      job.height, job.disc_radius);
}

/* For the transpose an interval holds the values at its ends. */
template <bool IS_TRANSPOSE>
__global__ void __launch_bounds__(TILE_THREADS)
    backproject(SlProjection job, SlTiles tiles, unsigned first_tile)
{
    __shared__ View views[STAGED_ANGLES];
    __shared__ float2 intervals[STAGED_ANGLES][WINDOW];
    SlTiles::Place place = tiles.place(first_tile + blockIdx.x);
    const float *sinogram = job.sinogram.data + place.plane * job.sinogram_slice_stride;
    int column = threadIdx.x % SIDE, top = threadIdx.x / SIDE * ROWS_PER_THREAD;
    float x = column - (SIDE - 1) / 2.0F, y = (SIDE - 1) / 2.0F - top;
    float sums[ROWS_PER_THREAD] = {};

    int angles = touches_disc(job, place) ? job.sinogram.rows : 0;
    for (int first = 0; first < angles; first += STAGED_ANGLES) {
        int staged = min(STAGED_ANGLES, angles - first);
        __syncthreads();
        if (threadIdx.x < staged)
            views[threadIdx.x] = view_tile(job, place, first + threadIdx.x);
        __syncthreads();
#pragma unroll 4
        for (int i = threadIdx.x; i < staged * WINDOW; i += TILE_THREADS) {
            int angle = i / WINDOW, position = i % WINDOW - WINDOW / 2;
            unsigned bin = views[angle].middle_bin + position, bins = job.sinogram.bins;
            const float *row = sinogram + (first + angle) * job.sinogram.stride;
            float left = bin < bins ? row[bin] : 0, right = bin + 1 < bins ? row[bin + 1] : 0;
            intervals[angle][i % WINDOW] =
                IS_TRANSPOSE ? float2{left, right}
                             : float2{left - position * (right - left), right - left};
        }
        __syncthreads();
#pragma unroll 2
        for (int angle = 0; angle < staged; angle++) {
            View view = views[angle];
            float start = view.middle + x * view.cosine + y * view.sine;
            float steepness = IS_TRANSPOSE ? 1 / fmaxf(fabsf(view.cosine), fabsf(view.sine)) : 0;
#pragma unroll
            for (int i = 0; i < ROWS_PER_THREAD; i++) {
                float position = start - i * view.sine;
                int whole = __float_as_int(__fadd_rd(position, FLOORER)) - FLOORER_BITS;
                float2 interval = intervals[angle][WINDOW / 2 + whole];
                if constexpr (IS_TRANSPOSE) {
                    float share = position - whole;
                    sums[i] += steepness * (interval.x * __saturatef(1 - steepness * share) +
                                            interval.y * __saturatef(1 - steepness * (1 - share)));
                } else {
                    sums[i] += interval.x + interval.y * position;
                }
            }
        }
    }

    float *image = job.image + place.plane * job.image_slice_stride;
    column += place.left;
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++)
        if (int row = place.top + top + i; row < job.height && column < job.width)
            image[row * job.width + column] =
                sl_is_projected(&job, column, row) ? job.scale * sums[i] : 0;
}

/* The image's rows or columns. Entry k of a line covers the positions from k - 1 to k, where its
 * value is x + y (position - k + 2). The last entry is 0, and stands for all positions outside. */
struct Lines {
    float2 *entries;
    int length, count;

    __host__ __device__ int pitch() const
    {
        return length + 2;
    }
};

__global__ void pack_lines(const float *image, Lines rows, Lines columns, SlTiles tiles)
{
    __shared__ float tile[SIDE + 1][SIDE + 1]; /* from one pixel left of and above the place */
    SlTiles::Place place = tiles.place();
    for (int i = threadIdx.x; i < (SIDE + 1) * (SIDE + 1); i += SL_BLOCK_THREADS) {
        unsigned x = place.left + i % (SIDE + 1) - 1, y = place.top + i / (SIDE + 1) - 1;
        tile[i / (SIDE + 1)][i % (SIDE + 1)] =
            x < rows.length && y < rows.count ? image[y * rows.length + x] : 0;
    }
    __syncthreads();
    auto store = [](Lines lines, int line, int entry, float before, float after) {
        if (line < lines.count && entry < lines.pitch())
            lines.entries[(int64_t)line * lines.pitch() + entry] = {before - (after - before),
                                                                    after - before};
    };
    int along = threadIdx.x % SIDE;
    for (int line = threadIdx.x / SIDE; line < SIDE; line += SL_BLOCK_THREADS / SIDE) {
        store(rows, place.top + line, place.left + along, tile[line + 1][along],
              tile[line + 1][along + 1]);
        store(columns, place.left + line, place.top + along, tile[along][line + 1],
              tile[along + 1][line + 1]);
    }
}

/* The lines [x, y) that a ray may cross between the positions -1 and `length`. */
__device__ int2 crossed_lines(Lines lines, double start, double step)
{
    if (fabs(step) < 1e-9)
        return start > -2 && start < lines.length + 1 ? int2{0, lines.count} : int2{lines.count, 0};
    double enter = (-1 - start) / step, leave = (lines.length - start) / step;
    double from = fmin(enter, leave), to = fmax(enter, leave);
    if (!(from < lines.count && to >= 0))
        return {lines.count, 0};
    return {(int)fmax(from, 0.0), (int)fmin(to + 1, (double)lines.count)};
}

/* A warp takes neighbouring rays through the same lines, and a block neighbouring angles, which
 * share them in the cache. Positions are fixed-point numbers with 32 bits of fraction. */
__global__ void __launch_bounds__(SL_BLOCK_THREADS, 4)
    project(SlProjection job, Lines rows, Lines columns, SlTiles tiles, unsigned first_tile)
{
    SlTiles::Place place = tiles.place(first_tile + blockIdx.x);
    int bin = place.left + threadIdx.x % SL_WARP, angle = place.top + threadIdx.x / SL_WARP;
    if (angle >= job.sinogram.rows)
        return;
    SlRayFamily rays = sl_ray_family(job.directions[angle], job.width, job.height);
    Lines lines = rays.is_steep ? rows : columns;
    double start = rays.start + rays.bin_step * (bin - job.center);
    int2 range = crossed_lines(lines, start, rays.line_step);
    for (int step = 1; step < SL_WARP; step *= 2)
        range = {min(range.x, __shfl_xor_sync(SL_ALL_LANES, range.x, step)),
                 max(range.y, __shfl_xor_sync(SL_ALL_LANES, range.y, step))};

    uint64_t position = __double2ll_rn((start + 1 + rays.line_step * range.x) * 0x1p32);
    uint64_t step = __double2ll_rn(rays.line_step * 0x1p32);
    unsigned line = (unsigned)range.x * lines.pitch();
    float sum = 0;
    /* All loads of a group come first, so that their latencies overlap. */
    auto add_lines = [&]<int GROUP>() {
        float2 entries[GROUP];
        float fractions[GROUP]; /* plus 1 */
#pragma unroll
        for (int i = 0; i < GROUP; i++, position += step, line += lines.pitch()) {
            unsigned entry = min((unsigned)(position >> 32), lines.pitch() - 1U);
            entries[i] = __ldg(lines.entries + (line + entry));
            fractions[i] = __uint_as_float(__funnelshift_r((unsigned)position, 0x7f, 9));
        }
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            sum += entries[i].x + entries[i].y * fractions[i];
    };
    int left = range.y - range.x;
#pragma unroll 1
    for (; left >= 8; left -= 8)
        add_lines.operator()<8>();
#pragma unroll 1
    for (; left > 0; left--)
        add_lines.operator()<1>();
    if (bin < job.sinogram.bins)
        job.sinogram.data[angle * job.sinogram.stride + bin] = job.scale * (float)rays.length * sum;
}

/* Calls launch(first, count) for all the tiles, in runs that are short enough to be cancelled. */
template <typename Launch>
SlStatus launch_in_runs(SlDevice *device, int64_t tiles, int64_t work_per_tile, Launch launch)
{
    int64_t most = std::max<int64_t>(WORK_PER_LAUNCH / std::max<int64_t>(work_per_tile, 1), 1024);
    int64_t each = sl_divide_up(tiles, std::max<int64_t>(sl_divide_up(tiles, most), 1));
    for (int64_t first = 0; first < tiles; first += each) {
        if (first > 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(launch((unsigned)first, std::min(each, tiles - first)));
    }
    return SL_OK;
}

} // namespace

SlStatus sl_cuda_backproject_direct(SlDevice *device, const SlProjection *job)
{
    SlTiles tiles = SlTiles::cover(job->width, job->height, SIDE, SIDE);
    auto *kernel = job->is_transpose ? backproject<true> : backproject<false>;
    return launch_in_runs(
        device, tiles.count(sl_slice_count(job)), (int64_t)SIDE * SIDE * job->sinogram.rows,
        [&](unsigned first, int64_t count) {
            return sl_cuda_launch(device, kernel, {count, TILE_THREADS}, *job, tiles, first);
        });
}

SlStatus sl_cuda_project_direct(SlDevice *device, const SlProjection *job)
{
    Lines rows = {nullptr, job->width, job->height}, columns = {nullptr, job->height, job->width};
    int64_t row_entries = (int64_t)rows.count * rows.pitch();
    SL_SCRATCH entries = {};
    SL_TRY(sl_buffer_allocate(
        &entries, device, row_entries + (int64_t)columns.count * columns.pitch(), sizeof(float2)));
    rows.entries = (float2 *)entries.data;
    columns.entries = rows.entries + row_entries;
    SlTiles squares = SlTiles::cover(rows.pitch(), columns.pitch(), SIDE, SIDE);
    SlTiles rays =
        SlTiles::cover(job->sinogram.bins, job->sinogram.rows, SL_WARP, SL_BLOCK_THREADS / SL_WARP);
    for (int index = 0; index < sl_slice_count(job); index++) {
        SlProjection slice = sl_projection_slice(job, index);
        if (index > 0)
            SL_TRY(sl_cuda_pace(device));
        SL_TRY(sl_cuda_launch(device, pack_lines, {squares.count()}, slice.image, rows, columns,
                              squares));
        SL_TRY(launch_in_runs(
            device, rays.count(), (int64_t)SL_BLOCK_THREADS * sl_max(job->width, job->height),
            [&](unsigned first, int64_t count) {
                return sl_cuda_launch(device, project, {count}, slice, rows, columns, rays, first);
            }));
    }
    return SL_OK;
}
