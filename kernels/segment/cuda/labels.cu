#include "kernels/runtime/cuda/prefix-sum.cuh"
#include "kernels/runtime/cuda/voxels.cuh"
#include "kernels/segment/kernels.h"

namespace
{

static_assert(SL_WORD_BITS == SL_WARP);

__global__ void pack_rows(SlLabelObjects job, SlRowPieces pieces, SlRuns runs)
{
    SlRowPieces::Piece piece;
    if (!pieces.find(&piece))
        return;
    int lane = threadIdx.x % SL_WARP, width = pieces.extent.width, start = piece.y * width;
    uint32_t keys[SlRowPieces::TURNS];
#pragma unroll
    for (int i = 0; i < SlRowPieces::TURNS; i++) {
        int x = piece.left + i * SL_WARP + lane;
        uint32_t key = sl_object_key(&job, piece.z, start + min(x, width - 1));
        keys[i] = x < width ? key : 0;
    }
    /* In the last lane: the key before the word. */
    uint32_t carried = piece.left > 0 ? sl_object_key(&job, piece.z, start + piece.left - 1) : 0;
    uint32_t own_members = 0, own_starts = 0;
#pragma unroll
    for (int i = 0; i < SlRowPieces::TURNS; i++) {
        uint32_t before = __shfl_sync(SL_ALL_LANES, lane == SL_WARP - 1 ? carried : keys[i],
                                      (lane + SL_WARP - 1) % SL_WARP);
        uint32_t members = __ballot_sync(SL_ALL_LANES, keys[i] != 0);
        uint32_t starts = members & __ballot_sync(SL_ALL_LANES, keys[i] != before);
        carried = keys[i];
        own_members = lane == i ? members : own_members;
        own_starts = lane == i ? starts : own_starts;
    }
    int column = piece.left / SL_WORD_BITS + lane;
    if (lane < SlRowPieces::TURNS && column < runs.words_per_row) {
        runs.members[piece.row * runs.words_per_row + column] = own_members;
        runs.starts[piece.row * runs.words_per_row + column] = own_starts;
    }
}

struct RunsOfWords {
    SlRuns runs;

    __device__ unsigned count_at(int64_t word) const
    {
        return __popc(runs.starts[word]);
    }

    __device__ void store(int64_t word, unsigned before, unsigned) const
    {
        runs.runs_before[word] = before;
    }
};

struct ObjectsOfRuns {
    SlLabelObjects job;
    SlRuns runs;

    __device__ unsigned count_at(int64_t run) const
    {
        return sl_run_starts_object(&job, &runs, (uint32_t)run);
    }

    __device__ void store(int64_t run, unsigned before, unsigned starts_object) const
    {
        runs.numbers[run] = starts_object ? before + 1 : 0;
    }
};

__global__ void plant_runs(uint32_t *parents, int64_t count)
{
    sl_map(count, parents, [](int64_t run) { return (uint32_t)run; });
}

__device__ SlWordPlace place_of(const SlLabelObjects &job, const SlRuns &runs, int64_t word)
{
    return sl_word_place(&runs, job.voxels.extent.height, word / runs.words_per_row,
                         (int)(word % runs.words_per_row));
}

__global__ void link_words(SlLabelObjects job, SlRuns runs, int64_t words)
{
    if (int64_t word = sl_thread_index(); word < words)
        sl_link_word(&job, &runs, place_of(job, runs, word));
}

__global__ void flatten_runs(uint32_t *parents, int64_t count)
{
    if (int64_t run = sl_thread_index(); run < count)
        sl_union_find_flatten(parents, (uint32_t)run);
}

__global__ void weigh_words(SlLabelObjects job, SlRuns runs, int64_t words)
{
    if (int64_t word = sl_thread_index(); word < words)
        sl_weigh_word(&job, &runs, place_of(job, runs, word));
}

__global__ void paint_rows(uint32_t *result, SlRowPieces pieces, SlRuns runs)
{
    pieces.fill(result, sl_extent_pixels(pieces.extent), [&](int x, int y, int64_t z) {
        int64_t row = z * pieces.extent.height + y;
        uint32_t members = runs.members[row * runs.words_per_row + x / SL_WORD_BITS];
        uint32_t run = sl_run_at(&runs, row, x);
        return members >> x % SL_WORD_BITS & 1 ? runs.numbers[runs.parents[run]] : 0;
    });
}

__global__ void fill_holes(SlFillHoles job, SlRowPieces pieces)
{
    pieces.fill(job.result, [&](int64_t z, int pixel) { return sl_filled_at(&job, z, pixel); });
}

} // namespace

SlStatus sl_cuda_label_objects(SlDevice *device, const SlLabelObjects *job)
{
    SlExtent extent = job->voxels.extent;
    SlRowPieces pieces(extent);
    SlRuns runs = {(int)sl_divide_up(extent.width, SL_WORD_BITS)};
    int64_t words = extent.depth * extent.height * runs.words_per_row, count;
    SL_SCRATCH of_words = {};
    SL_SCRATCH run_sums = {};
    SL_TRY(sl_buffer_allocate(&of_words, device, 3 * words, sizeof(uint32_t)));
    runs.members = (uint32_t *)of_words.data;
    runs.starts = runs.members + words;
    runs.runs_before = runs.starts + words;
    SL_TRY(sl_cuda_launch(device, pack_rows, pieces.grid(), *job, pieces, runs));
    SL_TRY(sl_prefix_sum(device, RunsOfWords{runs}, words, &run_sums));
    SL_TRY(sl_fetch_prefix_total(&run_sums, &count));
    if (count > UINT32_MAX)
        return SL_OUT_OF_MEMORY;

    SL_SCRATCH of_runs = {};
    SL_SCRATCH sizes = {};
    SL_SCRATCH object_sums = {};
    SL_TRY(sl_buffer_allocate(&of_runs, device, 2 * count, sizeof(uint32_t)));
    runs.parents = (uint32_t *)of_runs.data;
    runs.numbers = runs.parents + count;
    SL_TRY(sl_cuda_launch(device, plant_runs, sl_grid_for_each(count), runs.parents, count));
    SL_TRY(sl_cuda_launch(device, link_words, sl_grid_of_threads(words), *job, runs, words));
    SL_TRY(sl_cuda_launch(device, flatten_runs, sl_grid_of_threads(count), runs.parents, count));
    if (sl_filters_objects(job)) {
        SL_TRY(sl_cuda_allocate_zeros(&sizes, device, count, sizeof(uint64_t)));
        runs.sizes = (uint64_t *)sizes.data;
        SL_TRY(sl_cuda_launch(device, weigh_words, sl_grid_of_threads(words), *job, runs, words));
    }
    SL_TRY(sl_prefix_sum(device, ObjectsOfRuns{*job, runs}, count, &object_sums));
    SL_TRY(sl_cuda_launch(device, paint_rows, pieces.grid(), job->result, pieces, runs));
    return sl_fetch_prefix_total(&object_sums, job->count);
}

SlStatus sl_cuda_fill_holes(SlDevice *device, const SlFillHoles *job)
{
    SlRowPieces pieces(job->voxels.extent);
    return sl_cuda_launch(device, fill_holes, pieces.grid(), *job, pieces);
}
