#include "kernels/render/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

/* For each column of a row of bricks: the extremes of it and its right neighbour. */
enum {
    LOW,
    HIGH,
    PAIR_LOW,
    PAIR_HIGH,
    EXTREMES
};

SL_INLINE void add_pair(float *restrict extremes, int64_t width, int x, float a, float b)
{
    float low_a = sl_finite_or(a, INFINITY), low_b = sl_finite_or(b, INFINITY);
    float high_a = sl_finite_or(a, -INFINITY), high_b = sl_finite_or(b, -INFINITY);
    float *at = extremes + x;
    at[LOW * width] = sl_minf(sl_minf(low_a, low_b), at[LOW * width]);
    at[HIGH * width] = sl_maxf(sl_maxf(high_a, high_b), at[HIGH * width]);
    at[PAIR_LOW * width] = sl_minf(sl_maxf(low_a, low_b), at[PAIR_LOW * width]);
    at[PAIR_HIGH * width] = sl_maxf(sl_minf(high_a, high_b), at[PAIR_HIGH * width]);
}

SL_VECTORIZED static void add_values(const float *restrict row, int width, float *restrict extremes)
{
#pragma omp simd
    for (int x = 0; x < width - 1; x++)
        add_pair(extremes, width, x, row[x], row[x + 1]);
    add_pair(extremes, width, width - 1, row[width - 1], row[width - 1]);
}

SL_VECTORIZED static void add_labels(const uint32_t *restrict row, int width,
                                     uint32_t *restrict lows, uint32_t *restrict highs)
{
#pragma omp simd
    for (int x = 0; x < width; x++) {
        lows[x] = row[x] < lows[x] ? row[x] : lows[x];
        highs[x] = row[x] > highs[x] ? row[x] : highs[x];
    }
}

static SlBrick merge_values(const float *lows, int width, int left)
{
    SlBrick brick = {{INFINITY}, {-INFINITY}};
    for (int x = left; x < sl_min(left + SL_BRICK_SIDE, width); x++) {
        brick.low.value = sl_minf(lows[x], brick.low.value);
        brick.high.value = sl_maxf(lows[width + x], brick.high.value);
    }
    return brick;
}

static SlBrick merge_labels(const uint32_t *lows, int width, int left)
{
    SlBrick brick = {{.label = UINT32_MAX}, {.label = 0}};
    for (int x = left; x <= sl_min(left + SL_BRICK_SIDE, width - 1); x++) {
        brick.low.label = lows[x] < brick.low.label ? lows[x] : brick.low.label;
        brick.high.label = lows[width + x] > brick.high.label ? lows[width + x] : brick.high.label;
    }
    return brick;
}

static void find_row(const SlFindBricks *job, int64_t row, void *scratch)
{
    const SlVoxelGrid *grid = &job->grid;
    int width = grid->width, across = sl_bricks_along(width), down = sl_bricks_along(grid->height);
    int top = (int)(row % down) * SL_BRICK_SIDE, front = (int)(row / down) * SL_BRICK_SIDE;
    float *values = scratch;
    uint32_t *labels = scratch;
    for (int i = 0; i < EXTREMES * width; i++) {
        bool is_low = i / width == LOW || i / width == PAIR_LOW;
        if (grid->holds_labels)
            labels[i] = is_low ? UINT32_MAX : 0;
        else
            values[i] = is_low ? INFINITY : -INFINITY;
    }
    for (int z = front; z <= sl_min(front + SL_BRICK_SIDE, grid->depth - 1); z++) {
        for (int y = top; y <= sl_min(top + SL_BRICK_SIDE, grid->height - 1); y++) {
            int64_t start = sl_grid_row(grid, y, z);
            if (grid->holds_labels)
                add_labels((const uint32_t *)grid->voxels + start, width, labels, labels + width);
            else
                add_values((const float *)grid->voxels + start, width, values);
        }
    }
    for (int i = 0; i < across; i++) {
        int left = i * SL_BRICK_SIDE;
        job->bricks[row * across + i] = grid->holds_labels ? merge_labels(labels, width, left)
                                                           : merge_values(values, width, left);
        if (!grid->holds_labels)
            job->pairs[row * across + i] =
                merge_values(values + (int64_t)PAIR_LOW * width, width, left);
    }
}

SlStatus sl_cpu_find_bricks(SlDevice *device, const SlFindBricks *job)
{
    SL_SCRATCH columns = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&columns, device, (int64_t)EXTREMES * job->grid.width,
                                      sizeof(float)));
    int64_t rows = sl_brick_count(&job->grid) / sl_bricks_along(job->grid.width);
    SL_PARALLEL_FOR(device, 4)
    for (int64_t row = 0; row < rows; row++)
        find_row(job, row, sl_cpu_own_part(&columns));
    return SL_OK;
}

SlStatus sl_cpu_shrink_volume(SlDevice *device, const SlShrinkVolume *job)
{
    int64_t width = sl_divide_up(job->width, job->factor_x);
    int64_t height = sl_divide_up(job->height, job->factor_y);
    int64_t rows = sl_divide_up(job->depth, job->factor_z) * job->channels * height;
    SL_PARALLEL_FOR(device, 8)
    for (int64_t row = 0; row < rows; row++)
        for (int x = 0; x < width; x++)
            job->result[row * width + x] =
                sl_shrunk_voxel(job, x, (int)(row % height), row / height);
    return SL_OK;
}
