/* Along x the nearest seed is found among bits. Along the other axes, the sample that gives the
 * least square moves one way along a line. It is found for a few samples first, and those of ever
 * closer ones are then sought only between their neighbours'. */
#include "kernels/runtime/cuda/voxels.cuh"
#include "kernels/segment/kernels.h"

#include <type_traits>

namespace
{

constexpr int RUN = 8, COARSEST = RUN * RUN;

/* As SL_FAR, for each type of square. */
template <typename Square> constexpr Square FAR = sizeof(Square) == 4 ? (1 << 30) - 1 : SL_FAR;

/* A task says where distances start, and what becomes of the last squares. */

struct Distances {
    SlDistance job;
    SlMetric metric;

    __device__ bool is_seed(int64_t z, int pixel) const
    {
        return sl_first_square(&job, z, pixel) == 0;
    }

    template <typename Square> __device__ Square after_axis(Square square) const
    {
        return square;
    }

    __device__ float *place(int64_t z, int pixel) const
    {
        return job.result + z * sl_extent_pixels(job.voxels.extent) + pixel;
    }

    template <typename Square> __device__ float value(int64_t, int, Square square) const
    {
        return square == 0 ? 0 : square >= FAR<Square> ? INFINITY : sl_distance_of(&metric, square);
    }
};

struct Erosion {
    SlErodeMask job;
    SlMetric metric;
    int64_t limit;
    bool *has_other_values; /* on the device */

    __device__ bool is_seed(int64_t z, int pixel) const
    {
        return sl_erosion_input(&job.erosion, z, pixel) == sl_spreading_value(&job);
    }

    template <typename Square> __device__ Square after_axis(Square square) const
    {
        return !job.is_box ? square : square <= (Square)limit ? 0 : FAR<Square>;
    }

    /* NULL for a slice that is not wanted. */
    __device__ float *place(int64_t z, int pixel) const
    {
        int64_t slice = z - job.erosion.first_slice;
        return slice >= 0 && slice < job.erosion.slices
                   ? job.erosion.result + slice * job.erosion.result_stride + pixel
                   : nullptr;
    }

    template <typename Square> __device__ float value(int64_t z, int pixel, Square square) const
    {
        return sl_eroded_mask(&job, z - job.erosion.first_slice, pixel, square <= (Square)limit);
    }
};

/* A warp takes a row, in pieces of 32 words of bits. `behind` and `ahead` are the nearest seeds
 * outside the piece. */
template <typename Square, typename Task>
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    sweep_rows(const __grid_constant__ Task task, SlExtent extent, Square *__restrict__ squares)
{
    constexpr int PIECE = SL_WARP * SL_WARP, NONE = INT32_MAX / 2;
    int64_t row = sl_thread_index() / SL_WARP, z = row / extent.height;
    if (z >= extent.depth)
        return;
    int lane = threadIdx.x % SL_WARP, width = extent.width;
    int start = (int)(row - z * extent.height) * width, behind = -NONE, ahead = -1;
    auto weight = (Square)task.metric.axes[0].weight;
    bool has_other_values = false;
    squares += row * width;
    for (int left = 0; left < width; left += PIECE) {
        int words = min((width - left + SL_WARP - 1) / SL_WARP, SL_WARP);
        unsigned own = 0;
        for (int first = 0; first < words; first += RUN) {
            bool is_seed[RUN];
#pragma unroll
            for (int i = 0; i < RUN; i++) {
                int x = left + (first + i) * SL_WARP + lane, pixel = start + min(x, width - 1);
                is_seed[i] = task.is_seed(z, pixel) & (x < width);
                if constexpr (std::is_same_v<Task, Erosion>)
                    has_other_values |= sl_is_other_value(&task.job, z, pixel);
            }
#pragma unroll
            for (int i = 0; i < RUN; i++)
                if (unsigned bits = __ballot_sync(SL_ALL_LANES, is_seed[i]); lane == first + i)
                    own = bits;
        }
        if (ahead < left + PIECE) {
            ahead = NONE;
            for (int x = left + PIECE; x < width && ahead == NONE; x += SL_WARP)
                if (unsigned bits = __ballot_sync(
                        SL_ALL_LANES, x + lane < width && task.is_seed(z, start + x + lane)))
                    ahead = x + __ffs(bits) - 1;
        }

        /* The nearest seeds before and after this lane's word. */
        unsigned filled = __ballot_sync(SL_ALL_LANES, own != 0);
        unsigned earlier = filled & ((1U << lane) - 1), later = filled & (~1U << lane);
        int own_last = left + lane * SL_WARP + 31 - __clz(own);
        int before = __shfl_sync(SL_ALL_LANES, own_last, 31 - __clz(earlier | 1));
        int after = __shfl_sync(SL_ALL_LANES, left + lane * SL_WARP + __ffs(own) - 1,
                                __ffs(later | 1U << 31) - 1);
        before = earlier ? before : behind;
        after = later ? after : ahead;
        if (filled)
            behind = __shfl_sync(SL_ALL_LANES, own_last, 31 - __clz(filled));

        for (int word = 0; word < words; word++) {
            unsigned bits = __shfl_sync(SL_ALL_LANES, own, word);
            int x = left + word * SL_WARP + lane;
            int to_left = x - __shfl_sync(SL_ALL_LANES, before, word);
            int to_right = __shfl_sync(SL_ALL_LANES, after, word) - x;
            to_left = bits << (31 - lane) ? __clz(bits << (31 - lane)) : to_left;
            to_right = bits >> lane ? __ffs(bits >> lane) - 1 : to_right;
            int way = min(to_left, to_right);
            if (x < width)
                squares[x] = task.after_axis(way < width ? weight * way * way : FAR<Square>);
        }
    }
    if constexpr (std::is_same_v<Task, Erosion>)
        if (has_other_values)
            *task.has_other_values = true;
}

/* Of every `step`th sample of each line. A warp takes one sample of 32 neighbouring lines, and the
 * next warp the next sample, so that what they read stays in the cache. */
template <typename Square> struct Sweep {
    SlDistanceAxis axis;
    int step, per_line;
    int64_t lines;
    const Square *squares;
    const int *coarser; /* the best samples of the sweep before, in its threads' order; or NULL */

    struct Own {
        int64_t group, outer, inner;
        int index;
    };

    int64_t threads() const
    {
        return sl_divide_up(lines, SL_WARP) * per_line * SL_WARP;
    }

    __device__ bool find(Own *own) const
    {
        int64_t warp = sl_thread_index() / SL_WARP, group = warp / per_line;
        int64_t line = group * SL_WARP + threadIdx.x % SL_WARP, outer = line / axis.stride;
        *own = {group, outer, line - outer * axis.stride, (int)(warp - group * per_line)};
        return line < lines;
    }

    __device__ int64_t start_of(Own own) const
    {
        return own.outer * axis.length * axis.stride + own.inner;
    }

    /* The best samples of the coarser sweep at `index` and the next, of its `count`. */
    __device__ int2 bounds(Own own, int index, int count) const
    {
        const int *known = coarser + (own.group * count + index) * SL_WARP + threadIdx.x % SL_WARP;
        return {known[0], index + 1 < count ? known[SL_WARP] : (int)axis.length - 1};
    }
};

template <typename Square>
__global__ void __launch_bounds__(SL_BLOCK_THREADS) search(Sweep<Square> sweep, int *bests)
{
    typename Sweep<Square>::Own own;
    if (!sweep.find(&own))
        return;
    int64_t stride = sweep.axis.stride;
    auto weight = (Square)sweep.axis.weight;
    const Square *line = sweep.squares + sweep.start_of(own);
    int at = own.index * sweep.step, best = at, low = 0, high = (int)sweep.axis.length - 1;
    Square least = line[at * stride];
    if (sweep.coarser && least > 0) {
        int2 known = sweep.bounds(own, own.index / RUN, (sweep.per_line + RUN - 1) / RUN);
        low = known.x;
        high = own.index % RUN == 0 ? low : known.y;
    }
    auto visit = [&](int first, int direction, int end) {
        constexpr int AT_ONCE = 4;
        Square found[AT_ONCE];
        int places[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            places[i] = direction > 0 ? min(first + i, end) : max(first - i, end);
            found[i] = __ldg(line + places[i] * stride);
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            Square square = found[i] + weight * (places[i] - at) * (places[i] - at);
            best = square < least ? places[i] : best;
            least = min(square, least);
        }
        return first + direction * AT_ONCE;
    };
    /* Outwards on both sides, until the way there alone is too long. */
    for (int left = min(at - 1, high), right = max(at + 1, low);;) {
        bool goes_left = left >= low && weight * (at - left) * (at - left) < least;
        bool goes_right = right <= high && weight * (right - at) * (right - at) < least;
        if (!goes_left && !goes_right)
            break;
        if (goes_left)
            left = visit(left, -1, low);
        if (goes_right)
            right = visit(right, 1, high);
    }
    bests[sl_thread_index()] = best;
}

/* A thread finishes the run of samples between two whose best are known. With j and i counted from
 * its start, square(j) + weight (j - i)^2 is a line in i, plus weight i^2. Unsigned numbers let the
 * samples past the end of a line overflow. */
template <typename Square, typename Task, bool IS_LAST>
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    finish_runs(const __grid_constant__ Task task, Sweep<Square> sweep, bool is_along_z,
                Square *__restrict__ result)
{
    using Wrapping = std::make_unsigned_t<Square>;
    typename Sweep<Square>::Own own;
    if (!sweep.find(&own))
        return;
    int64_t stride = sweep.axis.stride, start = sweep.start_of(own);
    auto weight = (Wrapping)sweep.axis.weight;
    int at = own.index * RUN, count = min(RUN, (int)sweep.axis.length - at);
    int2 known = sweep.bounds(own, own.index, sweep.per_line);
    Square least[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        least[i] = (Square)(FAR<Square> - weight * i * i);
    const Square *sample = sweep.squares + start + known.x * stride;
#pragma unroll 4
    for (int j = known.x - at; j <= known.y - at; j++, sample += stride) {
        Wrapping slope = weight * (Wrapping)j, offset = __ldg(sample) + slope * (Wrapping)j;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            least[i] = min(least[i], (Square)(offset - 2 * i * slope));
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        least[i] = task.after_axis((Square)(least[i] + weight * i * i));

    if constexpr (IS_LAST) {
        auto z = [&](int i) { return is_along_z ? at + i : own.outer; };
        auto pixel = [&](int i) {
            return (int)own.inner + (is_along_z ? 0 : (at + i) * (int)stride);
        };
        float values[RUN];
#pragma unroll
        for (int i = 0; i < RUN; i++)
            values[i] =
                i < count && task.place(z(i), pixel(i)) ? task.value(z(i), pixel(i), least[i]) : 0;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            if (float *place = i < count ? task.place(z(i), pixel(i)) : nullptr)
                *place = values[i];
    } else {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            if (i < count)
                result[start + (at + i) * stride] = least[i];
    }
}

/* Without a `result`, the task gets it. */
template <typename Square, typename Task>
SlStatus sweep_axis(SlDevice *device, const Task &task, int axis, int64_t voxels,
                    const Square *squares, Square *result)
{
    SlDistanceAxis along = task.metric.axes[axis];
    Sweep<Square> sweep = {along, 0, 0, voxels / along.length, squares, nullptr};
    SL_SCRATCH coarser = {};
    for (sweep.step = COARSEST; sweep.step >= RUN; sweep.step /= RUN) {
        sweep.per_line = (int)sl_divide_up(along.length, sweep.step);
        SL_SCRATCH best = {};
        SL_TRY(sl_buffer_allocate(&best, device, sweep.threads(), sizeof(int)));
        SL_TRY(sl_cuda_launch(device, search<Square>, sl_grid_of_threads(sweep.threads()), sweep,
                              (int *)best.data));
        std::swap(coarser, best);
        sweep.coarser = (const int *)coarser.data;
    }
    SL_TRY(sl_cuda_launch(
        device, result ? finish_runs<Square, Task, false> : finish_runs<Square, Task, true>,
        sl_grid_of_threads(sweep.threads()), task, sweep, axis == 2, result));
    return sl_cuda_pace(device);
}

template <typename Square, typename Task>
SlStatus sweep_all(SlDevice *device, const Task &task, SlExtent extent)
{
    int64_t count = sl_extent_voxels(extent);
    SL_SCRATCH of_rows = {};
    SL_TRY(sl_buffer_allocate(&of_rows, device, count, sizeof(Square)));
    SL_TRY(sl_cuda_launch(device, sweep_rows<Square, Task>,
                          sl_grid_of_threads(extent.depth * extent.height * SL_WARP), task, extent,
                          (Square *)of_rows.data));
    if constexpr (std::is_same_v<Task, Erosion>) {
        bool *on_host = task.job.has_other_values;
        SL_TRY(sl_device_copy(device, on_host, task.has_other_values, sizeof *on_host));
        if (*on_host)
            return SL_OK;
    }
    if (task.metric.axis_count == 2 || extent.depth == 1)
        return sweep_axis<Square>(device, task, 1, count, (const Square *)of_rows.data, nullptr);
    SL_SCRATCH of_planes = {};
    SL_TRY(sl_buffer_allocate(&of_planes, device, count, sizeof(Square)));
    SL_TRY(
        sweep_axis(device, task, 1, count, (const Square *)of_rows.data, (Square *)of_planes.data));
    return sweep_axis<Square>(device, task, 2, count, (const Square *)of_planes.data, nullptr);
}

template <typename Task> SlStatus run_task(SlDevice *device, const Task &task, SlExtent extent)
{
    return task.metric.diagonal_square < FAR<int> ? sweep_all<int>(device, task, extent)
                                                  : sweep_all<long long>(device, task, extent);
}

} // namespace

SlStatus sl_cuda_distance(SlDevice *device, const SlDistance *job)
{
    return run_task(device, Distances{*job, sl_metric_of(job)}, job->voxels.extent);
}

SlStatus sl_cuda_erode_mask(SlDevice *device, const SlErodeMask *job)
{
    SL_SCRATCH flag = {};
    SL_TRY(sl_cuda_allocate_zeros(&flag, device, 1, sizeof(bool)));
    SlMetric metric = sl_metric_of_erosion(job);
    Erosion task = {*job, metric, sl_footprint_square(job, &metric), (bool *)flag.data};
    return run_task(device, task, job->erosion.voxels.extent);
}
