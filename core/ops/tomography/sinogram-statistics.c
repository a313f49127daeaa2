#include "core/ops/tomography/sinogram-statistics.h"

#include "core/data/list.h"
#include "core/ops/common/quantile.h"

#define SAMPLES (1 << 15)
#define MIN_ROWS 16
#define HEIGHTS 9
/* An end of the detector is covered where it holds this share of the peak, beyond the noise. */
#define COVERED_SHARE 0.1
/* Of a wide sample's radius, in detector widths. */
#define MAX_RADIUS 1.5

SlStatus sl_sample_rows(SlDevice *device, SlSinogram array, SlSinogram *sample)
{
    int every = MAX(array.rows / MAX(SAMPLES / array.bins, MIN_ROWS), 1);
    *sample = (SlSinogram){NULL, array.bins, array.rows / every, array.bins};
    SL_TRY(SL_ALLOCATE(sample->data, (int64_t)sample->rows * array.bins));
    size_t bytes = (size_t)array.bins * sizeof(float);
    SlCopy copy = {sample->data, array.data + every / 2 * array.stride,
                   bytes,        (size_t)sample->rows,
                   bytes,        (size_t)(every * array.stride) * sizeof(float)};
    return device->methods->copy(device, &copy);
}

/* Collects, where the mean of three neighbours exceeds the limit, that mean and the magnitude of
 * the fourth difference there. Returns their number. */
static int64_t collect(SlSinogram sample, double limit, float *means, float *bends)
{
    int64_t count = 0;
    for (int64_t row = 0; row < sample.rows; row++) {
        const float *values = sample.data + row * sample.stride;
        for (int x = 2; x + 2 < sample.bins; x++) {
            means[count] = (values[x - 1] + values[x] + values[x + 1]) / 3;
            bends[count] = fabsf(values[x - 2] + values[x + 2] -
                                 4 * (values[x - 1] + values[x + 1]) + 6 * values[x]);
            count += sl_is_finite(bends[count]) && means[count] > limit;
        }
    }
    return count;
}

/* A fourth difference has 70 times the variance of white noise, and little of a smooth sample. */
static SlStatus measure_noise(SlSinogram sample, SlSinogramStatistics *statistics)
{
    int64_t all = (int64_t)sample.rows * sample.bins, negatives = 0;
    double squares = 0;
    for (int64_t i = 0; i < all; i++) {
        bool is_negative = sample.data[i] < 0 && sl_is_finite(sample.data[i]);
        squares += is_negative ? (double)sample.data[i] * sample.data[i] : 0;
        negatives += is_negative;
    }
    statistics->negative = sqrt(squares / (double)MAX(negatives, 1));

    g_autofree float *means = NULL;
    g_autofree float *bends = NULL;
    SL_TRY(SL_ALLOCATE(means, all));
    SL_TRY(SL_ALLOCATE(bends, all));
    int64_t count = collect(sample, 1.5 * statistics->negative, means, bends);
    if (count < all / 100)
        count = collect(sample, 0, means, bends);
    statistics->noise = sl_robust_deviation(bends, count) / sqrt(70);
    statistics->level = sl_quantile(means, count, 0.5);
    return SL_OK;
}

static double finite_mean(const float *values, int count, int64_t stride)
{
    double sum = 0;
    int finite = 0;
    for (int i = 0; i < count; i++) {
        sum += sl_is_finite(values[i * stride]) ? values[i * stride] : 0;
        finite += sl_is_finite(values[i * stride]);
    }
    return sum / MAX(finite, 1);
}

/* Whether the sample covers the columns from `first` on at some angle. */
static bool is_covered(SlSinogram sample, int first, int count, double limit)
{
    int rows = 0;
    for (int64_t row = 0; row < sample.rows; row++)
        rows += finite_mean(sample.data + row * sample.stride + first, count, 1) > limit;
    return rows > sample.rows / 16;
}

/* The chord of an even disc obeys p^2 = 4 value^2 (radius^2 - s^2), a line in s^2. */
static void fit_disc(const SlScanGeometry *geometry, const double *profile, double peak,
                     SlSinogramStatistics *statistics)
{
    double reach = sl_geometry_radius_of(geometry, sl_geometry_reach(geometry));
    double count = 0, sum_s = 0, sum_p = 0, ss = 0, sp = 0;
    for (int x = 0; x < geometry->bins; x++) {
        double s = pow(sl_geometry_radius_of(geometry, x - geometry->center) / reach, 2),
               p = pow(profile[x] / peak, 2);
        if (s < 0.25)
            continue;
        count++;
        sum_s += s;
        sum_p += p;
        ss += s * s;
        sp += s * p;
    }
    double slope = (count * sp - sum_s * sum_p) / (count * ss - sum_s * sum_s);
    double at_axis = (sum_p - slope * sum_s) / count;
    double radius = slope < 0 ? reach * sqrt(at_axis / -slope) : INFINITY;
    radius = fmax(fmin(radius, MAX_RADIUS * geometry->bins), reach);
    statistics->disc_radius = round(radius);
    statistics->disc_value =
        peak * sqrt(sum_p / count) / (2 * sqrt(radius * radius - reach * reach * sum_s / count));
}

static SlStatus measure_extent(const SlScanGeometry *geometry, SlSinogram sample,
                               SlSinogramStatistics *statistics)
{
    int bins = sample.bins, band = MAX(bins / 64, 1);
    g_autofree double *profile = NULL;
    SL_TRY(SL_ALLOCATE(profile, bins));
    double peak = 0;
    for (int x = 0; x < bins; x++) {
        profile[x] = finite_mean(sample.data + x, sample.rows, sample.stride);
        peak = fmax(peak, profile[x]);
    }
    statistics->radius = geometry->radius;
    if (!(peak > 0) || bins < 8)
        return SL_OK;
    double limit = COVERED_SHARE * peak + 3 * statistics->noise / sqrt(band), needed = 0;
    bool is_wide = false;
    for (int side = 0; side < 2; side++) {
        double reach = 0.5 + (side ? bins - 1 - geometry->center : geometry->center);
        /* A full turn sees beyond the nearer end from the other side. */
        if (geometry->angles.full_turn.is_closed && reach < bins / 2.0)
            continue;
        is_wide |= is_covered(sample, side ? bins - band : 0, band, limit);
        for (int inset = 0; sl_geometry_radius_of(geometry, reach - inset) > geometry->radius + 1;
             inset += band)
            if (is_covered(sample, side ? bins - inset - band : inset, band, limit))
                needed = fmax(
                    needed, sl_geometry_radius_of(geometry, fmin(reach - inset + 2 * band, reach)));
    }
    if (is_wide) {
        fit_disc(geometry, profile, peak, statistics);
        needed = fmax(statistics->disc_radius, 1.2 * sl_geometry_reach(geometry));
    }
    /* In steps, so that neighbouring slices share the projector's plans. */
    int step = MAX(bins / 16, 1);
    statistics->radius += step * (int)ceil(fmax(needed - geometry->radius, 0) / step);
    return SL_OK;
}

static SlStatus measure_row(SlRun *run, const SlScanGeometry *geometry, SlSinogram sinogram,
                            SlSinogramStatistics *statistics)
{
    *statistics = (SlSinogramStatistics){0};
    SlSinogram sample;
    SlStatus status = sl_sample_rows(run->device, sinogram, &sample);
    if (status == SL_OK)
        status = measure_noise(sample, statistics);
    if (status == SL_OK)
        status = measure_extent(geometry, sample, statistics);
    g_free(sample.data);
    return status;
}

/* Of whole views, the row with the most signal stands for all, but the grid must hold the widest.
 */
SlStatus sl_sinogram_statistics(SlRun *run, const SlScanGeometry *geometry, SlSinogram sinogram,
                                SlSinogramStatistics *statistics)
{
    int64_t rows = sl_geometry_view_rows(geometry), bands = MIN(rows, HEIGHTS);
    int radius = 0;
    for (int64_t band = 0; band < bands; band++) {
        SlSinogramStatistics own;
        SlSinogram row = {sinogram.data + (2 * band + 1) * rows / (2 * bands) * geometry->bins,
                          geometry->bins, sinogram.rows, sinogram.stride};
        SL_TRY(measure_row(run, geometry, row, &own));
        radius = MAX(radius, own.radius);
        if (band == 0 || own.level > statistics->level)
            *statistics = own;
    }
    statistics->radius = radius;
    return SL_OK;
}
