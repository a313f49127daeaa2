#include "core/ops/tomography/scan-likeness.h"

#define MIN_ANGLES 8
#define ROWS 16
/* Of the variance within rows. */
#define MAX_VARIANCE_OF_MEANS 0.05

/* Every projection sums the same sample, so the rows of a sinogram have nearly the same mean. */
static bool has_even_rows(SlSource *source)
{
    SlShape shape = source->info.shape;
    g_autofree float *row = g_try_new(float, shape.x);
    double means[ROWS], mean = 0, within = 0, between = 0;
    for (int i = 0; i < ROWS; i++) {
        SlBox box = {0, {0, 1}, {i * (shape.y - 1) / (ROWS - 1), 1}};
        if (!row || !sl_source_read_values(source, box, row, NULL))
            return false;
        double sum = 0, squares = 0, count = 0;
        for (int64_t x = 0; x < shape.x; x++) {
            double value = isfinite(row[x]) ? row[x] : 0;
            sum += value;
            squares += value * value;
            count += isfinite(row[x]) != 0;
        }
        means[i] = sum / count;
        mean += means[i] / ROWS;
        within += squares / count - means[i] * means[i];
    }
    for (int i = 0; i < ROWS; i++)
        between += pow(means[i] - mean, 2);
    return between < MAX_VARIANCE_OF_MEANS * within;
}

bool sl_source_could_be_scan(SlSource *source)
{
    const SlImageInfo *info = &source->info;
    if (info->kind == SL_KIND_PROJECTIONS || info->kind == SL_KIND_SINOGRAM)
        return true;
    if (info->kind != SL_KIND_INTENSITY || info->shape.c > 1)
        return false;
    return info->shape.z > 1
               ? info->shape.z >= MIN_ANGLES
               : info->shape.t == 1 && info->shape.y >= MIN_ANGLES && has_even_rows(source);
}
