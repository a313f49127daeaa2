#include "kernels/detect/kernels.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/sort.h"

/* So many rows to each side rule out most pixels, a vector at a time. */
#define NEAR_ROWS 3

/* The greatest value above the threshold within `reach`, by doubling the window. `padded` has room
 * for width + 2 reach values. */
SL_VECTORIZED static void find_row_maxima(const float *row, int width, int reach, float threshold,
                                          float *padded, float *maxima)
{
    int length = width + 2 * reach, window = 1;
    for (int x = 0; x < reach; x++)
        padded[x] = padded[length - 1 - x] = threshold;
#pragma omp simd
    for (int x = 0; x < width; x++)
        padded[reach + x] = sl_maxf(row[x], threshold);
    for (; 2 * window <= 2 * reach + 1; window *= 2) {
        const float *next = padded + window;
#pragma omp simd
        for (int x = 0; x < length - window; x++)
            padded[x] = sl_maxf(padded[x], next[x]);
    }
    const float *last = padded + (2 * reach + 1 - window);
#pragma omp simd
    for (int x = 0; x < width; x++)
        maxima[x] = sl_maxf(padded[x], last[x]);
}

/* Leaves in `rivals` the greatest value of each pixel's window in the nearest rows. */
SL_VECTORIZED static void find_rivals(const SlFindMaxima *job, const float *row_maxima, int y,
                                      float *rivals)
{
    int width = job->width, reach = sl_min(job->reach_y, NEAR_ROWS);
    int top = sl_max(y - reach, 0), bottom = sl_min(y + reach, job->height - 1);
    memcpy(rivals, row_maxima + (int64_t)top * width, (size_t)width * sizeof *rivals);
    for (int row = top + 1; row <= bottom; row++) {
        const float *greatest = row_maxima + (int64_t)row * width;
#pragma omp simd
        for (int x = 0; x < width; x++)
            rivals[x] = sl_maxf(rivals[x], greatest[x]);
    }
}

static void swap_halves(const uint64_t *keys, uint64_t *swapped, int count)
{
    for (int i = 0; i < count; i++)
        swapped[i] = keys[i] << 32 | keys[i] >> 32;
}

/* By place, and then by value. `keys` has room for twice as many. */
static void rank(const SlFindMaxima *job, uint64_t *keys, int count)
{
    const uint64_t *sorted = keys;
    for (int half = 0; half < 2; half++) {
        swap_halves(sorted, keys, count);
        sorted = sl_cpu_sort_entries(keys, keys + count, count);
    }
    for (int i = 0; i < count; i++)
        job->maxima[i] = sl_maximum_of_key(sorted[count - 1 - i], job->width);
}

SlStatus sl_cpu_find_maxima(SlDevice *device, const SlFindMaxima *job)
{
    int64_t width = job->width, count = 0;
    int reach = sl_min(job->reach_x, job->width);
    SL_SCRATCH row_maxima = {0};
    SL_SCRATCH padded = {0};
    SL_SCRATCH keys = {0};
    SL_TRY(sl_buffer_allocate(&row_maxima, device, width * job->height, sizeof(float)));
    SL_TRY(sl_cpu_allocate_per_thread(&padded, device, width + reach + reach, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&keys, device, 2 * job->capacity, sizeof(uint64_t)));
    SL_PARALLEL_FOR(device, 32)
    for (int y = 0; y < job->height; y++)
        find_row_maxima(job->source + y * width, job->width, reach, job->threshold,
                        sl_cpu_own_part(&padded), (float *)row_maxima.data + y * width);
    SL_PARALLEL_FOR(device, 32)
    for (int y = 0; y < job->height; y++) {
        if (sl_device_is_cancelled(device))
            continue;
        const float *row = job->source + y * width;
        float *rivals = sl_cpu_own_part(&padded);
        find_rivals(job, row_maxima.data, y, rivals);
        for (int x = 0; x < job->width; x++) {
            if (row[x] < rivals[x] || !sl_is_maximum(job, row_maxima.data, x, y))
                continue;
            int64_t slot = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
            if (slot < job->capacity)
                ((uint64_t *)keys.data)[slot] = sl_maximum_key(row[x], y * job->width + x);
        }
    }
    *job->count = count;
    if (count > 0 && count <= job->capacity)
        rank(job, keys.data, (int)count);
    return sl_cpu_outcome(device);
}

SlStatus sl_cpu_raise_points(SlDevice *device, const SlRaisePoints *job)
{
    SL_PARALLEL_FOR(device, 16)
    for (int64_t i = 0; i < job->count; i++)
        job->points[i].value = sl_greatest_near(job, job->points[i], 0, 1);
    return sl_cpu_outcome(device);
}

void sl_tabulate_maxima(const SlDevice *host, const SlMaximum *maxima, int64_t count, double *cells,
                        int columns)
{
#pragma omp parallel for num_threads(sl_copying_threads(host)) if (count > SL_CPU_CHUNK)
    for (int64_t i = 0; i < count; i++) {
        double *row = cells + i * columns;
        row[0] = maxima[i].x;
        row[1] = maxima[i].y;
        row[2] = maxima[i].value;
    }
}
