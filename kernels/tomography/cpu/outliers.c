#include "kernels/filter/cpu/border.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/vector.h"
#include "kernels/tomography/kernels.h"

#include <float.h>

#define BAND_ROWS 16
#define VECTORS 4
enum {
    STRIP = VECTORS * SL_LANES
};

typedef int32_t Counts __attribute__((vector_size(sizeof(SlVector))));

static int64_t padded_width(const SlRemoveOutliers *job)
{
    return sl_divide_up(job->width, STRIP) * STRIP + job->size - 1;
}

SL_INLINE Counts is_within(SlVector values, float least, float most)
{
    Counts result;
#pragma omp simd
    for (int lane = 0; lane < SL_LANES; lane++)
        result[lane] = (values[lane] >= least) & (values[lane] <= most);
    return result;
}

/* A sample that is near to more than half of its square is near to the median too. For a strip of
 * samples, this counts in `lacking` how many more near neighbours each needs, less one, and returns
 * true as soon as none does. With finite limits, what is not finite is near to nothing. */
SL_INLINE bool clear_strip(const SlRemoveOutliers *job, const float *corner, int64_t pitch,
                           Counts lacking[VECTORS])
{
    int size = job->size;
    float above = job->above < FLT_MAX ? job->above : FLT_MAX;
    float below = job->below < FLT_MAX ? job->below : FLT_MAX;
    const SlVector *values = (const SlVector *)(corner + size / 2 * (pitch + 1));
    for (int i = 0; i < VECTORS; i++)
        lacking[i] = (Counts){0} + size * size / 2;
    /* The rows about the middle are the likeliest to be near, and go first. */
    for (int counted = 1, row = size / 4; counted <= size; counted++) {
        for (int column = 0; column < size; column++) {
            const SlVector *neighbors = (const SlVector *)(corner + row * pitch + column);
#pragma GCC unroll 4
            for (int i = 0; i < VECTORS; i++)
                lacking[i] -= is_within(values[i] - neighbors[i], -below, above);
        }
        row = row + 1 < size ? row + 1 : 0;
        if (counted <= size / 2)
            continue;
        Counts signs = lacking[0] & lacking[1] & lacking[2] & lacking[3];
        int32_t sign = -1;
        for (int lane = 0; lane < SL_LANES; lane++)
            sign &= signs[lane];
        if (sign < 0)
            return true;
    }
    return false;
}

/* Returns the number of samples that it replaced. */
SL_VECTORIZED static int clean_band(const SlRemoveOutliers *job, int64_t plane, int top,
                                    float *padded)
{
    const float *source = job->source + plane * job->width * job->height;
    int rows = sl_min(BAND_ROWS, job->rows - top), reach = job->size / 2, replaced = 0;
    int64_t width = job->width, pitch = padded_width(job);
    for (int i = 0; i < rows + 2 * reach; i++) {
        int y = sl_border_index(job->first_row + top + i - reach, job->height, SL_BORDER_REFLECT);
        sl_cpu_pad_row(padded + i * pitch, (int)pitch, source + y * width, job->width, -reach,
                       SL_BORDER_REFLECT);
    }
    for (int i = 0; i < rows; i++) {
        int y = job->first_row + top + i;
        Counts lacking[VECTORS];
        float *result = job->result + (plane * job->rows + top + i) * width;
        memcpy(result, source + y * width, (size_t)width * sizeof *result);
        for (int left = 0; left < width; left += STRIP) {
            if (clear_strip(job, padded + i * pitch + left, pitch, lacking))
                continue;
            for (int k = 0; k < sl_min(STRIP, job->width - left); k++)
                if (lacking[k / SL_LANES][k % SL_LANES] >= 0)
                    replaced += sl_replace_outlier(job, source, left + k, y, &result[left + k]);
        }
    }
    return replaced;
}

SlStatus sl_cpu_remove_outliers(SlDevice *device, const SlRemoveOutliers *job)
{
    SL_SCRATCH padded = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&padded, device, (BAND_ROWS + job->size) * padded_width(job),
                                      sizeof(float)));
    int64_t bands = sl_divide_up(job->rows, BAND_ROWS), replaced = 0;
#pragma omp parallel for schedule(dynamic) num_threads(device->threads) reduction(+ : replaced)
    for (int64_t piece = 0; piece < job->planes * bands; piece++)
        if (!sl_device_is_cancelled(device))
            replaced += clean_band(job, piece / bands, (int)(piece % bands) * BAND_ROWS,
                                   sl_cpu_own_part(&padded));
    *job->replaced = replaced;
    return sl_cpu_outcome(device);
}
