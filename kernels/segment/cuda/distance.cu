/* The sample that gives the least square moves one way along a line. It is found for a few samples
 * first, and those of ever closer ones are then sought only between their neighbours'. */
#include "kernels/runtime/cuda/voxels.cuh"
#include "kernels/segment/kernels.h"

namespace
{

constexpr int REFINEMENT = 8, COARSEST = REFINEMENT * REFINEMENT;

/* Of every `step`th sample of each line. */
struct Sweep {
    SlDistanceAxis axis;
    int step;
    int64_t per_line, count;
    const int64_t *squares;
    const int *coarser; /* the best samples of the sweep before; or NULL */
    int *best;          /* or NULL in the last sweep, which writes the result */
    int64_t *result;
};

__global__ void seed(SlDistance job, SlRowPieces pieces, int64_t *squares)
{
    pieces.fill(squares, [&](int64_t z, int pixel) { return sl_first_square(&job, z, pixel); });
}

__global__ void search(Sweep sweep)
{
    int64_t thread = sl_thread_index(), stride = sweep.axis.stride, weight = sweep.axis.weight;
    if (thread >= sweep.count)
        return;
    int64_t along = thread / stride, inner = thread - along * stride;
    int64_t outer = along / sweep.per_line;
    int index = (int)(along - outer * sweep.per_line), own = index * sweep.step;
    const int64_t *line = sweep.squares + outer * sweep.axis.length * stride + inner;
    int best = own, low = 0, high = (int)sweep.axis.length - 1;
    int64_t least = line[own * stride];
    if (sweep.coarser && least > 0) {
        int64_t per_line = sl_divide_up(sweep.per_line, REFINEMENT);
        const int *known = sweep.coarser + (outer * per_line + index / REFINEMENT) * stride + inner;
        low = known[0];
        if (index % REFINEMENT == 0)
            high = low;
        else if (index / REFINEMENT + 1 < per_line)
            high = known[stride];
    }
    /* Outwards on both sides, until the way there alone is too long. */
    for (int left = min(own - 1, high), right = max(own + 1, low); left >= low || right <= high;
         left--, right++) {
        int64_t to_left = left >= low ? weight * (own - left) * (own - left) : INT64_MAX;
        int64_t to_right = right <= high ? weight * (right - own) * (right - own) : INT64_MAX;
        if (min(to_left, to_right) >= least)
            break;
        int64_t by_left = to_left < least ? to_left + line[left * stride] : INT64_MAX;
        int64_t by_right = to_right < least ? to_right + line[right * stride] : INT64_MAX;
        if (min(by_left, by_right) < least) {
            least = min(by_left, by_right);
            best = by_left <= by_right ? left : right;
        }
    }
    if (sweep.best)
        sweep.best[thread] = best;
    else
        sweep.result[thread] = least;
}

__global__ void take_roots(SlMetric metric, const int64_t *squares, float *result, int64_t count)
{
    sl_map(count, result, [&](int64_t i) { return sl_distance_of(&metric, squares[i]); });
}

SlStatus sweep_axis(SlDevice *device, SlDistanceAxis axis, int64_t voxels, const int64_t *squares,
                    int64_t *result)
{
    SL_SCRATCH coarser = {};
    for (int step = COARSEST; step >= 1; step /= REFINEMENT) {
        int64_t per_line = sl_divide_up(axis.length, step), count = voxels / axis.length * per_line;
        SL_SCRATCH best = {};
        if (step > 1)
            SL_TRY(sl_buffer_allocate(&best, device, count, sizeof(int)));
        SL_TRY(sl_cuda_launch(device, search, sl_grid_of_threads(count),
                              Sweep{axis, step, per_line, count, squares, (const int *)coarser.data,
                                    (int *)best.data, result}));
        std::swap(coarser, best);
    }
    return SL_OK;
}

} // namespace

SlStatus sl_cuda_distance(SlDevice *device, const SlDistance *job)
{
    SlMetric metric = sl_metric_of(job);
    SlRowPieces pieces(job->voxels.extent);
    int64_t count = sl_extent_voxels(pieces.extent);
    SL_SCRATCH storage = {};
    SL_TRY(sl_buffer_allocate(&storage, device, 2 * count, sizeof(int64_t)));
    int64_t *squares = (int64_t *)storage.data, *spare = squares + count;
    SL_TRY(sl_cuda_launch(device, seed, pieces.grid(), *job, pieces, squares));
    for (int i = 0; i < metric.axis_count; i++) {
        if (metric.axes[i].length == 1)
            continue;
        SL_TRY(sweep_axis(device, metric.axes[i], count, squares, spare));
        SL_TRY(sl_cuda_pace(device));
        std::swap(squares, spare);
    }
    return sl_cuda_launch(device, take_roots, sl_grid_for_each(count), metric, squares, job->result,
                          count);
}
