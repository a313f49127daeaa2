/* Sorts each column of a sinogram, and puts the values back. */
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/sort.h"
#include "kernels/tomography/kernels.h"

/* Columns that are copied together: a cache line of each row. */
#define GROUP 16
#define PREFETCHED_ROWS 16

/* An odd number of cache lines, so that a group's columns fall in different sets. */
static int64_t column_pitch(int angles)
{
    return (sl_divide_up(angles, 16) | 1) * 16;
}

/* `columns` has room for a group, and `entries` for two columns. */
SL_VECTORIZED static void sort_group(const SlSortColumns *job, int left, float *columns,
                                     uint64_t *entries)
{
    int angles = job->shape.angles, group = sl_min(GROUP, sl_column_count(job->shape) - left);
    int64_t pitch = column_pitch(angles), stride = job->shape.stride;
    const float *source = job->source + left;
    for (int angle = 0; angle < angles; angle++) {
        __builtin_prefetch(source + sl_min(angle + PREFETCHED_ROWS, angles - 1) * stride);
        for (int i = 0; i < group; i++)
            columns[i * pitch + angle] = source[angle * stride + i];
    }
    for (int64_t i = 0; i < group; i++) {
#pragma omp simd
        for (int angle = 0; angle < angles; angle++)
            entries[angle] = sl_sort_entry(columns[i * pitch + angle], angle);
        const uint64_t *ranked = sl_cpu_sort_entries(entries, entries + angles, angles);
        float *sorted = job->sorted + (left + i) * angles;
        int32_t *origins = job->origins + (left + i) * angles;
#pragma omp simd
        for (int rank = 0; rank < angles; rank++) {
            sorted[rank] = sl_entry_value(ranked[rank]);
            origins[rank] = (int32_t)ranked[rank];
        }
    }
}

SlStatus sl_cpu_sort_columns(SlDevice *device, const SlSortColumns *job)
{
    SL_SCRATCH columns = {0};
    SL_SCRATCH entries = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&columns, device, GROUP * column_pitch(job->shape.angles),
                                      sizeof(float)));
    SL_TRY(sl_cpu_allocate_per_thread(&entries, device, job->shape.angles, 2 * sizeof(uint64_t)));
    SL_PARALLEL_FOR(device, 2)
    for (int left = 0; left < sl_column_count(job->shape); left += GROUP)
        if (!sl_device_is_cancelled(device))
            sort_group(job, left, sl_cpu_own_part(&columns), sl_cpu_own_part(&entries));
    return sl_cpu_outcome(device);
}

/* `rows` has GROUP values for each angle. */
static void unsort_group(const SlUnsortColumns *job, int left, float *rows)
{
    int64_t angles = job->shape.angles, stride = job->shape.stride;
    int group = sl_min(GROUP, sl_column_count(job->shape) - left);
    for (int i = 0; i < group; i++) {
        const float *sorted = job->sorted + (left + i) * angles;
        const int32_t *origins = job->origins + (left + i) * angles;
        for (int rank = 0; rank < angles; rank++)
            rows[(int64_t)origins[rank] * GROUP + i] = sorted[rank] < INFINITY ? sorted[rank] : NAN;
    }
    float *result = job->result + left;
    for (int64_t angle = 0; angle < angles; angle++) {
        __builtin_prefetch(result + sl_min((int)angle + PREFETCHED_ROWS, (int)angles - 1) * stride,
                           1);
        for (int i = 0; i < group; i++)
            result[angle * stride + i] = rows[angle * GROUP + i];
    }
}

SlStatus sl_cpu_unsort_columns(SlDevice *device, const SlUnsortColumns *job)
{
    SL_SCRATCH rows = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&rows, device, job->shape.angles, GROUP * sizeof(float)));
    SL_PARALLEL_FOR(device, 2)
    for (int left = 0; left < sl_column_count(job->shape); left += GROUP)
        unsort_group(job, left, sl_cpu_own_part(&rows));
    return SL_OK;
}
