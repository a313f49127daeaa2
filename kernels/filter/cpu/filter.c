/* Every direct filter is a weighted sum of shifted rows, accumulated in registers. A result adds
 * its taps in the same order whichever loop computes it. */
#include "kernels/filter/cpu/border.h"
#include "kernels/filter/kernels.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/vector.h"

/* result[x] = the sum over j and i of weights[j width + i] rows[j][x + i] */
typedef struct {
    const float *const *rows;
    const float *weights;
    int width, height;
} Stencil;

SL_INLINE void sum_vectors(float *result, int x, Stencil stencil, int vectors)
{
    SlVector sums[8] = {0};
    for (int j = 0; j < stencil.height; j++) {
        for (int i = 0; i < stencil.width; i++) {
            const SlVector *row = (const SlVector *)(stencil.rows[j] + x + i);
            float weight = *stencil.weights++;
#pragma GCC unroll 8
            for (int k = 0; k < vectors; k++)
                sums[k] += weight * row[k];
        }
    }
#pragma GCC unroll 8
    for (int k = 0; k < vectors; k++)
        ((SlVector *)(result + x))[k] = sums[k];
}

SL_VECTORIZED static void sum_row(float *result, int count, const Stencil *shared)
{
    const Stencil stencil = *shared; /* a copy that the stores cannot alias */
    if (count >= 8 * SL_LANES) {
        for (int x = 0; x < count; x += 8 * SL_LANES)
            sum_vectors(result, sl_min(x, count - 8 * SL_LANES), stencil, 8);
    } else if (count >= SL_LANES) {
        for (int x = 0; x < count; x += SL_LANES)
            sum_vectors(result, sl_min(x, count - SL_LANES), stencil, 1);
    } else {
        memset(result, 0, (size_t)count * sizeof(float));
        for (int tap = 0; tap < stencil.width * stencil.height; tap++)
            for (int x = 0; x < count; x++)
                result[x] += stencil.weights[tap] *
                             stencil.rows[tap / stencil.width][x + tap % stencil.width];
    }
}

/* Results that share their loads. With those they take all 16 registers. */
#define BLOCK_ROWS 4
#define BLOCK_VECTORS 3
#define BLOCK_WIDTH (BLOCK_VECTORS * SL_LANES)

/* Adds row j to the results that it reaches. Weights are never padded with zeros, which would
 * spread a NaN. */
SL_INLINE void add_to_block(SlVector sums[BLOCK_ROWS][BLOCK_VECTORS], Stencil stencil, int x, int j,
                            bool reaches_all)
{
    for (int i = 0; i < stencil.width; i++) {
        const SlVector *row = (const SlVector *)(stencil.rows[j] + x + i);
        SlVector samples[BLOCK_VECTORS] = {row[0], row[1], row[2]};
#pragma GCC unroll 4
        for (int y = 0; y < BLOCK_ROWS; y++) {
            if (!reaches_all && (j < y || j - y >= stencil.height))
                continue;
            float weight = stencil.weights[(int64_t)(j - y) * stencil.width + i];
#pragma GCC unroll 3
            for (int k = 0; k < BLOCK_VECTORS; k++)
                sums[y][k] += weight * samples[k];
        }
    }
}

/* For a stencil of at least BLOCK_ROWS - 1 rows. */
SL_INLINE void sum_blocks(float *result, int64_t stride, int count, Stencil stencil)
{
    if (stencil.height < BLOCK_ROWS - 1)
        __builtin_unreachable();
    for (int start = 0; start < count; start += BLOCK_WIDTH) {
        int x = sl_min(start, count - BLOCK_WIDTH);
        SlVector sums[BLOCK_ROWS][BLOCK_VECTORS] = {0};
#pragma GCC unroll 3
        for (int j = 0; j < BLOCK_ROWS - 1; j++)
            add_to_block(sums, stencil, x, j, false);
        for (int j = BLOCK_ROWS - 1; j < stencil.height; j++)
            add_to_block(sums, stencil, x, j, true);
#pragma GCC unroll 3
        for (int j = 0; j < BLOCK_ROWS - 1; j++)
            add_to_block(sums, stencil, x, stencil.height + j, false);
#pragma GCC unroll 12
        for (int i = 0; i < BLOCK_ROWS * BLOCK_VECTORS; i++)
            ((SlVector *)(result + i / BLOCK_VECTORS * stride + x))[i % BLOCK_VECTORS] =
                sums[i / BLOCK_VECTORS][i % BLOCK_VECTORS];
    }
}

/* Up to BLOCK_ROWS rows of results, each from the stencil's rows one further on. */
SL_VECTORIZED static void sum_rows(float *result, int64_t stride, int rows, int count,
                                   const Stencil *shared)
{
    Stencil stencil = *shared;
    if (rows < BLOCK_ROWS || count < BLOCK_WIDTH || stencil.height < BLOCK_ROWS - 1) {
        for (int y = 0; y < rows; y++)
            sum_row(result + y * stride, count,
                    &(Stencil){stencil.rows + y, stencil.weights, stencil.width, stencil.height});
    } else if (stencil.width == 1) {
        sum_blocks(result, stride, count,
                   (Stencil){stencil.rows, stencil.weights, 1, stencil.height});
    } else {
        sum_blocks(result, stride, count, stencil);
    }
}

void sl_cpu_pad_row(float *padded, int count, const float *row, int length, int first,
                    SlBorder border)
{
    if (!row) {
        memset(padded, 0, (size_t)count * sizeof(float));
        return;
    }
    int inside = sl_clamp(-first, 0, count), inside_end = sl_clamp(length - first, inside, count);
    if (inside_end > inside)
        memcpy(padded + inside, row + first + inside,
               (size_t)(inside_end - inside) * sizeof(float));
    for (int i = inside > 0 ? 0 : inside_end; i < count; i = i + 1 == inside ? inside_end : i + 1) {
        int index = sl_border_index(first + i, length, border);
        padded[i] = index < 0 ? 0 : row[index];
    }
}

/* Columns that a thread takes at a time, so that all its rows stay in the cache. */
#define STRIP_WIDTH 512

/* `pointers` has room for result_length + taps rows. */
static void filter_strip(const SlColumnFilter *job, int64_t left, const float **pointers)
{
    static const float zeros[STRIP_WIDTH];
    int rows = job->y.result_length;
    int count = sl_min(STRIP_WIDTH, sl_cpu_chunk_length(left, job->width));
    for (int i = 0; i < rows + job->y.taps - 1; i++) {
        int row = sl_border_index(i - job->y.before, job->y.length, job->border);
        pointers[i] = row < 0 ? zeros : job->source + row * job->width + left;
    }
    for (int y = 0; y < rows; y += BLOCK_ROWS)
        sum_rows(job->result + y * job->width + left, job->width, sl_min(BLOCK_ROWS, rows - y),
                 count, &(Stencil){pointers + y, job->weights, 1, job->y.taps});
}

SlStatus sl_cpu_filter_columns(SlDevice *device, const SlColumnFilter *job)
{
    SL_SCRATCH pointers = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&pointers, device, job->y.result_length + job->y.taps,
                                      sizeof(float *)));
    SL_PARALLEL_FOR(device, 1)
    for (int64_t left = 0; left < job->width; left += STRIP_WIDTH)
        if (!sl_device_is_cancelled(device))
            filter_strip(job, left, sl_cpu_own_part(&pointers));
    return sl_cpu_outcome(device);
}

/* A thread goes down a tile and keeps the rows that it still needs in a ring: padded, or for a
 * separable filter already filtered along x. */
typedef struct {
    bool is_separable;
    int width, height;
    int ring_rows;
    int64_t pitch; /* an odd number of cache lines, so that the rows fall in different sets */
} Tiling;

static Tiling plan_tiles(const SlDevice *device, const SlFilter *job, bool is_separable)
{
    const int ring_samples = 1 << 16, least_width = 192, least_height = 32;
    Tiling tiling = {is_separable, .ring_rows = job->y.taps + BLOCK_ROWS - 1};
    int widest = sl_max(ring_samples / tiling.ring_rows, least_width);
    int64_t across = sl_divide_up(job->x.result_length, widest);
    tiling.width = (int)sl_divide_up(job->x.result_length, across);
    /* Every tile fills its ring anew, so there are only as many as keep the threads busy. */
    int64_t down = sl_divide_up((int64_t)4 * device->threads, across * job->planes);
    tiling.height = sl_max((int)sl_divide_up(job->y.result_length, down), least_height);
    tiling.pitch = (sl_divide_up(tiling.width + job->x.taps - 1, 16) | 1) * 16;
    return tiling;
}

/* `ring` has one more row for padding, and `pointers` room for twice the ring's rows. */
static void filter_tile(const SlDevice *device, const SlFilter *job, Tiling tiling, int64_t plane,
                        int left, int top, float *ring, const float **pointers)
{
    const float *source = job->source + plane * job->x.length * job->y.length;
    float *result =
        job->result + (plane * job->y.result_length + top) * job->x.result_length + left;
    float *padded = ring + tiling.ring_rows * tiling.pitch;
    int columns = sl_min(tiling.width, job->x.result_length - left);
    int rows = sl_min(tiling.height, job->y.result_length - top);
    for (int i = 0; i < 2 * tiling.ring_rows; i++)
        pointers[i] = ring + i % tiling.ring_rows * tiling.pitch;
    Stencil along_x = {(const float *const[]){padded}, job->weights, job->x.taps, 1};
    Stencil stencil = {NULL, job->weights, job->x.taps, job->y.taps};
    if (tiling.is_separable)
        stencil = (Stencil){NULL, job->weights + job->x.taps, 1, job->y.taps};

    for (int y = 0, loaded = 0; y < rows && !sl_device_is_cancelled(device); y += BLOCK_ROWS) {
        int block = sl_min(BLOCK_ROWS, rows - y);
        for (; loaded < y + block + job->y.taps - 1; loaded++) {
            int64_t row = sl_border_index(top + loaded - job->y.before, job->y.length, job->border);
            float *slot = ring + loaded % tiling.ring_rows * tiling.pitch;
            sl_cpu_pad_row(tiling.is_separable ? padded : slot, columns + job->x.taps - 1,
                           row < 0 ? NULL : source + row * job->x.length, job->x.length,
                           left - job->x.before, job->border);
            if (tiling.is_separable)
                sum_row(slot, columns, &along_x);
        }
        stencil.rows = pointers + y % tiling.ring_rows;
        sum_rows(result + (int64_t)y * job->x.result_length, job->x.result_length, block, columns,
                 &stencil);
    }
}

static SlStatus filter_tiles(SlDevice *device, const SlFilter *job, bool is_separable)
{
    Tiling tiling = plan_tiles(device, job, is_separable);
    SL_SCRATCH rings = {0};
    SL_SCRATCH pointers = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&rings, device, (tiling.ring_rows + 1) * tiling.pitch,
                                      sizeof(float)));
    SL_TRY(sl_cpu_allocate_per_thread(&pointers, device, tiling.ring_rows, 2 * sizeof(float *)));
    int64_t across = sl_divide_up(job->x.result_length, tiling.width);
    int64_t down = sl_divide_up(job->y.result_length, tiling.height);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t tile = 0; tile < job->planes * down * across; tile++)
        filter_tile(device, job, tiling, tile / (across * down),
                    (int)(tile % across) * tiling.width,
                    (int)(tile / across % down) * tiling.height, sl_cpu_own_part(&rings),
                    sl_cpu_own_part(&pointers));
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_filter_separable(SlDevice *device, const SlFilter *job)
{
    return filter_tiles(device, job, true);
}

SlStatus sl_cpu_filter_dense(SlDevice *device, const SlFilter *job)
{
    return filter_tiles(device, job, false);
}
