/* A matrix product of its own: it skips the half below the diagonal and counts pairs straight from
 * its registers, neither of which a BLAS call can do. */
#include "kernels/measure/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"

namespace
{

/* A block takes TILE x TILE pairs, and a thread four patches of 4 x 4. */
constexpr int TILE = 128, HALF = TILE / 2, STEP = 8, PITCH = TILE + 4;
/* Floats for the partial products of long vectors. */
constexpr int64_t MAX_PARTIALS = 1 << 26;
/* Multiplications between two chances to cancel. */
constexpr int64_t LAUNCH_PRODUCTS = int64_t{1} << 39;

struct Work {
    SlCompareVectors job;
    float *vectors, *sizes, *partials; /* no partials if a vector is one stretch */
    uint64_t *histograms;
    int64_t pitch, stretch;
    int tiles, stretches, first_tile_row;
};

__global__ void prepare_vectors(Work work)
{
    __shared__ double inverse;
    const float *source = work.job.source + blockIdx.x * work.job.length;
    double size = 0;
    for (int64_t i = threadIdx.x; i < work.job.length; i += blockDim.x)
        size += sl_vector_square(&work.job, source[i]);
    size = sl_block_sum(size);
    if (threadIdx.x == 0) {
        work.sizes[blockIdx.x] = (float)size;
        inverse = size > 0 ? 1 / sqrt(size) : 0;
    }
    __syncthreads();
    for (int64_t i = threadIdx.x; i < work.pitch; i += blockDim.x)
        work.vectors[blockIdx.x * work.pitch + i] =
            i < work.job.length ? sl_vector_component(&work.job, source[i], inverse) : 0;
}

__device__ __forceinline__ void stage(float (*lines)[PITCH], float4 loaded)
{
    int vector = threadIdx.x / 2, first = threadIdx.x % 2 * 4;
    lines[first][vector] = loaded.x;
    lines[first + 1][vector] = loaded.y;
    lines[first + 2][vector] = loaded.z;
    lines[first + 3][vector] = loaded.w;
}

__device__ __forceinline__ void unpack(const float *line, int first, float (&values)[8])
{
    *(float4 *)values = *(const float4 *)(line + first);
    *(float4 *)(values + 4) = *(const float4 *)(line + first + HALF);
}

__device__ __forceinline__ int first_row()
{
    return threadIdx.x / 16 * 4;
}

__device__ __forceinline__ int first_column()
{
    return threadIdx.x % 16 * 4;
}

/* The next step's components are on their way while this one's are multiplied. */
__device__ __forceinline__ void multiply(const Work &work, int top, int left, int64_t start,
                                         float (&sums)[8][8])
{
    __shared__ __align__(16) float rows[2][STEP][PITCH], columns[2][STEP][PITCH];
    auto source_of = [&](int first) {
        int64_t vector = min(first + (int)threadIdx.x / 2, work.job.count - 1);
        return (const float4 *)(work.vectors + vector * work.pitch + start) + threadIdx.x % 2;
    };
    const float4 *row_source = source_of(top), *column_source = source_of(left);
    int steps = min(work.stretch, work.pitch - start) / STEP;
    stage(rows[0], *row_source);
    stage(columns[0], *column_source);
    for (int step = 0; step < steps; step++) {
        __syncthreads();
        int next = min(step + 1, steps - 1);
        float4 next_row = row_source[2 * next], next_column = column_source[2 * next];
#pragma unroll
        for (int k = 0; k < STEP; k++) {
            __align__(16) float a[8], b[8];
            unpack(rows[step % 2][k], first_row(), a);
            unpack(columns[step % 2][k], first_column(), b);
#pragma unroll
            for (int i = 0; i < 64; i++)
                sums[i / 8][i % 8] += a[i / 8] * b[i % 8];
        }
        stage(rows[1 - step % 2], next_row);
        stage(columns[1 - step % 2], next_column);
    }
}

__global__ void __launch_bounds__(SL_BLOCK_THREADS, 2) compare(Work work)
{
    __shared__ unsigned histograms[2 * SL_PAIR_BINS];
    const SlCompareVectors &job = work.job;
    int left = blockIdx.x % work.tiles * TILE, rest = blockIdx.x / work.tiles;
    int stretch = rest % work.stretches, top = (work.first_tile_row + rest / work.stretches) * TILE;
    if (left < top || !sl_takes_tile_row(&job, top / TILE))
        return;
    int bins = job.labels && !work.partials ? 2 * SL_PAIR_BINS : 0;
    for (int i = threadIdx.x; i < bins; i += SL_BLOCK_THREADS)
        histograms[i] = 0;
    float sums[8][8] = {};
    multiply(work, top, left, stretch * work.stretch, sums);

#pragma unroll
    for (int i = 0; i < 64; i++) {
        int row = top + first_row() + i / 32 * HALF + i / 8 % 4;
        int column = left + first_column() + i % 8 / 4 * HALF + i % 4;
        float &sum = sums[i / 8][i % 8];
        if (row >= job.count || column >= job.count)
            continue;
        if (work.partials) {
            work.partials[(stretch * job.count + row) * job.count + column] = sum;
            continue;
        }
        sum = sl_pair_similarity(&job, sum, work.sizes, row, column);
        if (job.labels && column > row)
            atomicAdd(&histograms[sl_pair_bin(sum, job.labels[row] == job.labels[column])], 1);
        if (job.matrix)
            job.matrix[row * job.count + column] = sum;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < bins; i += SL_BLOCK_THREADS)
        if (histograms[i] > 0)
            sl_atomic_add(&work.histograms[i], histograms[i]);
}

__global__ void add_stretches(Work work)
{
    const SlCompareVectors &job = work.job;
    int pair = blockIdx.x * SL_BLOCK_THREADS + threadIdx.x, row = pair / job.count,
        column = pair % job.count;
    if (row >= job.count || column < row || !sl_takes_tile_row(&job, row / TILE))
        return;
    double sum = 0;
    for (int stretch = 0; stretch < work.stretches; stretch++)
        sum += work.partials[stretch * job.count * job.count + pair];
    float similarity = sl_pair_similarity(&job, (float)sum, work.sizes, row, column);
    if (job.matrix)
        job.matrix[pair] = similarity;
    if (job.labels && column > row)
        sl_atomic_add(
            &work.histograms[sl_pair_bin(similarity, job.labels[row] == job.labels[column])], 1);
}

/* Copies what lies above the diagonal to below it. */
__global__ void mirror(float *matrix, int count, SlTiles tiles)
{
    __shared__ float square[SL_WARP][SL_WARP + 1];
    SlTiles::Place place = tiles.place();
    if (place.left < place.top)
        return;
    int lane = threadIdx.x % SL_WARP;
    for (int line = threadIdx.x / SL_WARP; line < SL_WARP; line += SL_BLOCK_THREADS / SL_WARP)
        if (int row = place.top + line, column = place.left + lane; column < count && column > row)
            square[line][lane] = matrix[row * count + column];
    __syncthreads();
    for (int line = threadIdx.x / SL_WARP; line < SL_WARP; line += SL_BLOCK_THREADS / SL_WARP)
        if (int row = place.top + lane, column = place.left + line; column < count && column > row)
            matrix[column * count + row] = square[lane][line];
}

SlStatus compare_all(SlDevice *device, Work work)
{
    int count = work.job.count;
    int batch =
        (int)std::clamp<int64_t>(LAUNCH_PRODUCTS / TILE / count / work.pitch, 1, work.tiles);
    for (; work.first_tile_row < work.tiles; work.first_tile_row += batch) {
        int64_t rows = std::min(batch, work.tiles - work.first_tile_row);
        SL_TRY(sl_cuda_launch(device, compare, {rows * work.stretches * work.tiles}, work));
        SL_TRY(sl_cuda_pace(device));
    }
    if (work.partials)
        SL_TRY(sl_cuda_launch(device, add_stretches,
                              {sl_divide_up(count * count, SL_BLOCK_THREADS)}, work));
    SlTiles squares = SlTiles::cover(count, count, SL_WARP, SL_WARP);
    return work.job.matrix
               ? sl_cuda_launch(device, mirror, {squares.count()}, work.job.matrix, count, squares)
               : SL_OK;
}

} // namespace

SlStatus sl_cuda_compare_vectors(SlDevice *device, const SlCompareVectors *job)
{
    int64_t pitch = sl_vector_pitch(job), pairs = (int64_t)job->count * job->count;
    int64_t most = std::max<int64_t>(MAX_PARTIALS / pairs, 1);
    int64_t stretch = SL_VECTOR_STRETCH * sl_divide_up(pitch, SL_VECTOR_STRETCH * most);
    int stretches = (int)sl_divide_up(pitch, stretch);
    SL_SCRATCH vectors = {};
    SL_SCRATCH sizes = {};
    SL_SCRATCH partials = {};
    SL_SCRATCH histograms = {};
    SL_TRY(sl_buffer_allocate(&vectors, device, job->count * pitch, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&sizes, device, job->count, sizeof(float)));
    if (stretches > 1)
        SL_TRY(sl_buffer_allocate(&partials, device, stretches * pairs, sizeof(float)));
    SL_TRY(sl_cuda_allocate_zeros(&histograms, device, 2 * SL_PAIR_BINS, sizeof(uint64_t)));
    Work work = {*job,
                 (float *)vectors.data,
                 (float *)sizes.data,
                 (float *)partials.data,
                 (uint64_t *)histograms.data,
                 pitch,
                 stretch,
                 (int)sl_divide_up(job->count, TILE),
                 stretches,
                 0};
    SL_TRY(
        sl_cuda_launch(device, prepare_vectors, {job->count, stretches > 1 ? 1024U : 128U}, work));
    SL_TRY(compare_all(device, work));
    return job->labels ? sl_device_copy(device, job->histograms, histograms.data, histograms.bytes)
                       : SL_OK;
}
