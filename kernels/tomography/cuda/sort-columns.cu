/* A bitonic sort of each column. Every exchange puts the lesser entry first, so any length works:
 * the places past the end act as if they held the greatest entries. Merging two sorted runs into
 * one of length L compares places that mirror each other, then those L / 4, L / 8, ... 1 apart. */
#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/tomography/kernels.h"

namespace
{

/* The most entries that a block sorts in shared memory. */
constexpr int CHUNK = 4096;
constexpr int SIDE = SL_WARP;

/* store(x, y, load(x, y)), with a warp along x for the loads and along y for the stores. */
template <typename Load, typename Store>
__device__ __forceinline__ void transpose(SlTiles tiles, int width, int height, Load load,
                                          Store store)
{
    __shared__ float square[SIDE][SIDE + 1];
    SlTiles::Place place = tiles.place();
    int lane = threadIdx.x % SIDE;
#pragma unroll
    for (int turn = 0; turn < SIDE * SIDE / SL_BLOCK_THREADS; turn++)
        if (int line = threadIdx.x / SIDE + turn * (SL_BLOCK_THREADS / SIDE);
            place.left + lane < width && place.top + line < height)
            square[line][lane] = load(place.left + lane, place.top + line);
    __syncthreads();
#pragma unroll
    for (int turn = 0; turn < SIDE * SIDE / SL_BLOCK_THREADS; turn++)
        if (int line = threadIdx.x / SIDE + turn * (SL_BLOCK_THREADS / SIDE);
            place.left + line < width && place.top + lane < height)
            store(place.left + line, place.top + lane, square[lane][line]);
}

/* Until the last launch, `sorted` and `origins` hold the entries as they stand. */
__global__ void gather_columns(SlSortColumns job, SlTiles tiles)
{
    SlSinogramShape shape = job.shape;
    transpose(
        tiles, sl_column_count(shape), shape.angles,
        [&](int column, int angle) { return job.source[angle * shape.stride + column]; },
        [&](int64_t column, int angle, float value) {
            job.sorted[column * shape.angles + angle] = value;
            job.origins[column * shape.angles + angle] = angle;
        });
}

__device__ uint64_t load_entry(const SlSortColumns &job, int64_t index)
{
    return sl_sort_entry(job.sorted[index], job.origins[index]);
}

__device__ void store_entry(const SlSortColumns &job, int64_t index, uint64_t entry)
{
    job.sorted[index] = sl_entry_value(entry);
    job.origins[index] = (int32_t)entry;
}

/* The places of a pair, in one step of the merge into runs of `run`. */
__device__ int2 pair_places(int pair, int distance, int run)
{
    int first = 2 * pair - (pair & (distance - 1));
    return {first, first ^ (2 * distance == run ? run - 1 : distance)};
}

/* All the steps within chunks of the merges into runs from `first_run` to `last_run`. */
__global__ void __launch_bounds__(SL_BLOCK_THREADS)
    merge_in_chunks(SlSortColumns job, SlTiles chunks, int first_run, int last_run)
{
    extern __shared__ uint64_t entries[];
    SlTiles::Place place = chunks.place();
    int64_t start = (int64_t)place.top * job.shape.angles + place.left;
    int count = min(chunks.width, job.shape.angles - place.left);
    for (int i = threadIdx.x; i < count; i += SL_BLOCK_THREADS)
        entries[i] = load_entry(job, start + i);
    for (int run = first_run; run <= last_run; run *= 2) {
        for (int distance = min(run, CHUNK) / 2; distance > 0; distance /= 2) {
            __syncthreads();
            for (int pair = threadIdx.x;; pair += SL_BLOCK_THREADS) {
                auto [first, second] = pair_places(pair, distance, run);
                if (first >= count)
                    break;
                if (second >= count)
                    continue;
                uint64_t a = entries[first], b = entries[second];
                if (a > b) {
                    entries[first] = b;
                    entries[second] = a;
                }
            }
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += SL_BLOCK_THREADS)
        store_entry(job, start + i, entries[i]);
}

/* One step between chunks. */
__global__ void merge_step(SlSortColumns job, SlTiles pairs, int distance, int run)
{
    SlTiles::Place place = pairs.place();
    auto [first, second] = pair_places(place.left + threadIdx.x, distance, run);
    if (second >= job.shape.angles)
        return;
    int64_t start = (int64_t)place.top * job.shape.angles;
    uint64_t a = load_entry(job, start + first), b = load_entry(job, start + second);
    if (a > b) {
        store_entry(job, start + first, b);
        store_entry(job, start + second, a);
    }
}

/* A block takes a column, whose scattered stores meet in the cache. */
__global__ void restore_order(SlUnsortColumns job, float *__restrict__ columns)
{
    int64_t start = (int64_t)blockIdx.x * job.shape.angles;
#pragma unroll 4
    for (int64_t i = start + threadIdx.x; i < start + job.shape.angles; i += SL_BLOCK_THREADS)
        columns[start + job.origins[i]] = job.sorted[i] < INFINITY ? job.sorted[i] : NAN;
}

__global__ void scatter_columns(SlUnsortColumns job, SlTiles tiles, const float *columns)
{
    SlSinogramShape shape = job.shape;
    transpose(
        tiles, shape.angles, sl_column_count(shape),
        [&](int angle, int64_t column) { return columns[column * shape.angles + angle]; },
        [&](int angle, int column, float value) {
            job.result[angle * shape.stride + column] = value;
        });
}

} // namespace

SlStatus sl_cuda_sort_columns(SlDevice *device, const SlSortColumns *job)
{
    int angles = job->shape.angles, columns = sl_column_count(job->shape), whole = 2;
    while (whole < angles)
        whole *= 2;
    SlTiles squares = SlTiles::cover(columns, angles, SIDE, SIDE);
    SlTiles chunks = SlTiles::cover(angles, columns, CHUNK, 1);
    SlTiles pairs = SlTiles::cover(whole / 2, columns, SL_BLOCK_THREADS, 1);
    SlGrid grid = {chunks.count(), SL_BLOCK_THREADS, sl_min(angles, CHUNK) * sizeof(uint64_t)};
    SL_TRY(sl_cuda_launch(device, gather_columns, {squares.count()}, *job, squares));
    SL_TRY(sl_cuda_launch(device, merge_in_chunks, grid, *job, chunks, 2, sl_min(whole, CHUNK)));
    for (int run = 2 * CHUNK; run <= whole; run *= 2) {
        for (int distance = run / 2; distance >= CHUNK; distance /= 2)
            SL_TRY(sl_cuda_launch(device, merge_step, {pairs.count()}, *job, pairs, distance, run));
        SL_TRY(sl_cuda_launch(device, merge_in_chunks, grid, *job, chunks, run, run));
    }
    return SL_OK;
}

SlStatus sl_cuda_unsort_columns(SlDevice *device, const SlUnsortColumns *job)
{
    int angles = job->shape.angles, columns = sl_column_count(job->shape);
    SL_SCRATCH restored = {};
    SL_TRY(sl_buffer_allocate(&restored, device, (int64_t)angles * columns, sizeof(float)));
    SL_TRY(sl_cuda_launch(device, restore_order, {columns}, *job, (float *)restored.data));
    SlTiles squares = SlTiles::cover(angles, columns, SIDE, SIDE);
    return sl_cuda_launch(device, scatter_columns, {squares.count()}, *job, squares,
                          (const float *)restored.data);
}
