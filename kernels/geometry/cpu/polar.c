#include "kernels/geometry/kernels.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/elementary.h"

/* Neighbouring angles read the same cache lines, so a thread takes a patch of them at a time. */
#define PATCH_ROWS 32
#define PATCH_COLUMNS 64

SL_INLINE bool has_four_neighbors(const SlPolar *job, double distance, SlDirection direction)
{
    const double margin = 1e-6; /* for rounding */
    double x = job->center_x + distance * direction.cosine;
    double y = job->center_y + distance * direction.sine;
    return x > margin && x < job->width - 1 - margin && y > margin && y < job->height - 1 - margin;
}

/* sl_polar_sample() along a piece of a ray that is clear of the borders. Only the loads are scalar.
 */
SL_INLINE void warp_inside(const SlPolar *job, const float *plane, const double *distances,
                           SlDirection direction, int count, float *result)
{
    int pixels[PATCH_COLUMNS];
    float shares_x[PATCH_COLUMNS], shares_y[PATCH_COLUMNS];
    float above[PATCH_COLUMNS][2], below[PATCH_COLUMNS][2];
#pragma omp simd
    for (int i = 0; i < count; i++) {
        double x = job->center_x + distances[i] * direction.cosine;
        double y = job->center_y + distances[i] * direction.sine;
        pixels[i] = (int)y * job->width + (int)x;
        shares_x[i] = (float)(x - (int)x);
        shares_y[i] = (float)(y - (int)y);
    }
    for (int i = 0; i < count; i++) {
        memcpy(above[i], plane + pixels[i], sizeof *above);
        memcpy(below[i], plane + pixels[i] + job->width, sizeof *below);
    }
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float value = sl_blend(sl_blend(above[i][0], above[i][1], shares_x[i]),
                               sl_blend(below[i][0], below[i][1], shares_x[i]), shares_y[i]);
        result[i] = sl_minf(job->high, sl_maxf(job->low, value));
    }
}

SL_VECTORIZED static void warp_rows(const SlPolar *shared, const double *distances, int64_t plane,
                                    int top)
{
    const SlPolar job = *shared; /* a copy that the stores below cannot alias */
    const float *source = job.source + plane * job.width * job.height;
    int rows = sl_min(PATCH_ROWS, job.angles - top);
    SlDirection directions[PATCH_ROWS];
    for (int row = 0; row < rows; row++)
        directions[row] = sl_polar_direction(&job, top + row);
    for (int left = 0; left < job.radii; left += PATCH_COLUMNS) {
        int count = sl_min(PATCH_COLUMNS, job.radii - left);
        for (int row = 0; row < rows; row++) {
            float *result = job.result + (plane * job.angles + top + row) * job.radii + left;
            if (has_four_neighbors(&job, distances[left], directions[row]) &&
                has_four_neighbors(&job, distances[left + count - 1], directions[row])) {
                warp_inside(&job, source, distances + left, directions[row], count, result);
                continue;
            }
            for (int i = 0; i < count; i++)
                result[i] = sl_polar_sample(&job, source, distances[left + i], directions[row]);
        }
    }
}

SlStatus sl_cpu_warp_polar(SlDevice *device, const SlPolar *job)
{
    SL_SCRATCH table = {0};
    SL_TRY(sl_buffer_allocate(&table, device, job->radii, sizeof(double)));
    double *distances = table.data;
    for (int column = 0; column < job->radii; column++)
        distances[column] = sl_polar_distance(job, column);
    int64_t bands = sl_divide_up(job->angles, PATCH_ROWS);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t band = 0; band < job->planes * bands; band++)
        if (!sl_device_is_cancelled(device))
            warp_rows(job, distances, band / bands, (int)(band % bands) * PATCH_ROWS);
    return sl_cpu_outcome(device);
}

SL_VECTORIZED static void unwarp_rows(const SlPolar *shared, int64_t plane, int top)
{
    const SlPolar job = *shared;
    const float *source = job.source + plane * job.angles * job.radii;
    float per_logarithm = job.is_logarithmic ? sl_polar_column_scale(&job) : 0;
    float per_pixel = job.is_logarithmic ? 0 : sl_polar_column_scale(&job);
    float row_scale = (float)(job.angles / (2 * SL_PI));
    float radius = (float)job.radius;
    for (int left = 0; left < job.width; left += PATCH_COLUMNS) {
        for (int y = top; y < sl_min(top + PATCH_ROWS, job.height); y++) {
            float columns[PATCH_COLUMNS], rows[PATCH_COLUMNS], from_y = (float)(y - job.center_y);
#pragma omp simd
            for (int i = 0; i < PATCH_COLUMNS; i++) {
                float from_x = (float)(left + i - job.center_x);
                float distance = sqrtf(from_x * from_x + from_y * from_y);
                float column = per_logarithm * sl_log(sl_maxf(distance, 1)) + per_pixel * distance;
                columns[i] = distance > radius ? -1 : column;
                rows[i] = row_scale * sl_angle(from_y, from_x);
            }
            float *result = job.result + (plane * job.height + y) * job.width + left;
            for (int i = 0; i < sl_min(PATCH_COLUMNS, job.width - left); i++)
                result[i] = columns[i] < 0 ? 0 : sl_unwarp_at(&job, source, columns[i], rows[i]);
        }
    }
}

SlStatus sl_cpu_unwarp_polar(SlDevice *device, const SlPolar *job)
{
    int64_t bands = sl_divide_up(job->height, PATCH_ROWS);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t band = 0; band < job->planes * bands; band++)
        if (!sl_device_is_cancelled(device))
            unwarp_rows(job, band / bands, (int)(band % bands) * PATCH_ROWS);
    return sl_cpu_outcome(device);
}
