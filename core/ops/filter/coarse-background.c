/* An opening follows the background under all that the ball does not fit into. It cuts the top off
 * a slope or a dome, so a quadratic trend is taken out first. It also runs along the low side of
 * the noise, so it is raised to the middle of that at the end. */
#include "core/ops/filter/coarse-background.h"

#include "core/ops/common/host-grid.h"
#include "core/ops/common/quantile.h"
#include "kernels/filter/kernels.h"

/* The trend is fitted again and again to this share of the blocks, those that lie lowest under it.
 */
#define TREND_FITS 5
#define LOW_SHARE 0.6
/* Fits and quantiles take about so many blocks. */
#define SAMPLES 4096
/* Blocks within so many standard deviations above the opening are background. */
#define NOISE_REACH 5

typedef struct {
    double weights[SL_MAX_UNKNOWNS];
} Trend;

/* From -1 to 1. Across fewer than three blocks, an object could pass for a slope. */
static double coordinate(int64_t index, int64_t length)
{
    return length > 2 ? 2 * (double)index / (double)(length - 1) - 1 : 0;
}

static int64_t count_samples(SlExtent extent)
{
    return MIN(sl_extent_voxels(extent), SAMPLES);
}

static int64_t sample_at(SlExtent extent, int64_t index)
{
    int64_t count = sl_extent_voxels(extent);
    return count <= SAMPLES ? index
                            : (int64_t)(sl_random_bits(0, (uint64_t)index) % (uint64_t)count);
}

typedef struct {
    double terms[SL_MAX_UNKNOWNS + 1]; /* and the value */
    float residual;
} Sample;

static Trend fit_samples(const Sample *samples, int64_t count, float limit)
{
    double equations[SL_MAX_UNKNOWNS][SL_MAX_UNKNOWNS + 1] = {{0}};
    for (const Sample *own = samples; own < samples + count; own++)
        for (int j = 0; own->residual <= limit && j < SL_MAX_UNKNOWNS; j++)
            for (int k = 0; k <= SL_MAX_UNKNOWNS; k++)
                equations[j][k] += own->terms[j] * own->terms[k];
    Trend trend;
    sl_solve_normal_equations(equations, SL_MAX_UNKNOWNS, trend.weights);
    return trend;
}

/* Of gain x values. One fit is plain least squares. */
static SlStatus fit_trend(SlExtent extent, const float *values, double gain, int fits, Trend *trend)
{
    g_autofree Sample *samples = NULL;
    g_autofree float *residuals = NULL;
    SL_TRY(SL_ALLOCATE(samples, count_samples(extent)));
    SL_TRY(SL_ALLOCATE(residuals, count_samples(extent)));
    int64_t count = 0;
    for (int64_t i = 0; i < count_samples(extent); i++) {
        int64_t at = sample_at(extent, i), row = at / extent.width;
        double x = coordinate(at % extent.width, extent.width),
               y = coordinate(row % extent.height, extent.height),
               z = coordinate(row / extent.height, extent.depth);
        if (sl_is_finite(values[at]))
            samples[count++] = (Sample){
                {1, x, y, z, x * x, x * y, y * y, x * z, y * z, z * z, gain * values[at]}, 0};
    }
    *trend = fit_samples(samples, count, 0);
    for (int fit = 1; fit < fits; fit++) {
        for (int64_t i = 0; i < count; i++) {
            double residual = samples[i].terms[SL_MAX_UNKNOWNS];
            for (int j = 0; j < SL_MAX_UNKNOWNS; j++)
                residual -= trend->weights[j] * samples[i].terms[j];
            residuals[i] = samples[i].residual = (float)residual;
        }
        *trend = fit_samples(samples, count, sl_quantile(residuals, count, LOW_SHARE));
    }
    return SL_OK;
}

/* result = gain x source + sign x trend. */
static void add_trend(SlExtent extent, const float *source, double gain, const Trend *trend,
                      double sign, float *result)
{
    const double *w = trend->weights,
                 step = coordinate(1, extent.width) - coordinate(0, extent.width);
    for (int64_t row = 0; row < extent.depth * extent.height; row++) {
        double y = coordinate(row % extent.height, extent.height),
               z = coordinate(row / extent.height, extent.depth);
        double level = w[0] + y * (w[2] + w[6] * y + w[8] * z) + z * (w[3] + w[9] * z);
        double slope = w[1] + w[5] * y + w[7] * z, first = coordinate(0, extent.width);
        for (int i = 0; i < extent.width; i++, source++) {
            double x = first + i * step;
            *result++ = (float)(gain * *source + sign * (level + x * (slope + w[4] * x)));
        }
    }
}

static SlStatus open_by_ball(SlRun *run, const SlBackgroundGrid *grid, float *values)
{
    SlExtent extent = grid->extent;
    int reach_y = (int)fmin(grid->radii[1], extent.height - 1),
        reach_z = (int)fmin(grid->radii[2], (double)extent.depth - 1);
    SL_LOCAL SL_LIST(SlChord) chords = {0};
    for (int dz = -reach_z; dz <= reach_z; dz++)
        for (int dy = -reach_y; dy <= reach_y; dy++) {
            double rest = 1 - pow(dy / grid->radii[1], 2) - pow(dz / grid->radii[2], 2);
            if (rest >= 0)
                SL_TRY(SL_LIST_ADD(
                    &chords,
                    (SlChord){dz, dy, (int)fmin(grid->radii[0] * sqrt(rest), extent.width - 1)}));
        }
    SL_SCRATCH source = {0};
    SL_SCRATCH eroded = {0};
    SL_TRY(
        sl_buffer_upload(&source, run->device, values, sl_extent_voxels(extent), sizeof *values));
    SL_TRY(sl_buffer_allocate(&eroded, run->device, sl_extent_voxels(extent), sizeof *values));
    SlErode job = {.voxels = {extent, source.data, .stride = sl_extent_pixels(extent)},
                   .chords = chords.items,
                   .chord_count = (int)chords.count,
                   .slices = extent.depth,
                   .result = eroded.data,
                   .result_stride = sl_extent_pixels(extent)};
    SL_TRY(SL_KERNEL(run, erode, &job));
    job.voxels.values = eroded.data;
    job.result = source.data;
    job.is_dilation = true;
    SL_TRY(SL_KERNEL(run, erode, &job));
    return sl_device_copy(run->device, values, source.data,
                          (size_t)sl_extent_voxels(extent) * sizeof *values);
}

/* How far the blocks without objects lie above the opening. */
static SlStatus find_offset(SlExtent extent, const float *values, const float *opened,
                            double *offset)
{
    g_autofree float *found = NULL;
    SL_TRY(SL_ALLOCATE(found, count_samples(extent)));
    int64_t count = 0;
    for (int64_t i = 0; i < count_samples(extent); i++) {
        int64_t at = sample_at(extent, i), x = at % extent.width;
        float bend =
            x > 0 && x + 1 < extent.width ? values[at - 1] - 2 * values[at] + values[at + 1] : NAN;
        if (sl_is_finite(bend))
            found[count++] = fabsf(bend);
    }
    /* The lower quartile of |N(0, 1)| is 0.319, and a second difference has 6 times the variance.
     */
    double noise = sl_quantile(found, count, 0.25) / (0.319 * sqrt(6));
    count = 0;
    for (int64_t i = 0; i < count_samples(extent); i++) {
        float excess = values[sample_at(extent, i)] - opened[sample_at(extent, i)];
        if (excess <= NOISE_REACH * noise)
            found[count++] = excess;
    }
    *offset = sl_quantile(found, count, 0.5);
    return SL_OK;
}

SlStatus sl_estimate_background(SlRun *run, const SlBackgroundGrid *grid, float *values)
{
    SlExtent extent = grid->extent;
    double sign = grid->is_light ? -1 : 1, offset;
    g_autofree float *opened = NULL;
    SL_TRY(SL_ALLOCATE(opened, sl_extent_voxels(extent)));
    Trend trend, rest;
    SL_TRY(fit_trend(extent, values, sign, TREND_FITS, &trend));
    add_trend(extent, values, sign, &trend, -1, opened);
    SL_TRY(open_by_ball(run, grid, opened));
    SL_TRY(fit_trend(extent, opened, 1, 1, &rest));
    for (int j = 0; j < SL_MAX_UNKNOWNS; j++)
        trend.weights[j] += rest.weights[j];
    add_trend(extent, values, sign, &trend, -1, opened);
    SL_TRY(open_by_ball(run, grid, opened));
    SL_TRY(sl_grid_blur(opened, extent, (const int[]){1, 1, grid->radii[2] >= 3}));
    add_trend(extent, values, sign, &trend, -1, values);
    SL_TRY(find_offset(extent, values, opened, &offset));
    for (int64_t i = 0; i < sl_extent_voxels(extent); i++)
        opened[i] = sl_is_finite(opened[i]) ? opened[i] : 0;
    trend.weights[0] += offset;
    add_trend(extent, opened, sign, &trend, sign, values);
    return SL_OK;
}

SlStatus sl_add_detail_moments(SlExtent extent, float *values, double moments[3])
{
    Trend trend;
    SL_TRY(fit_trend(extent, values, 1, 1, &trend));
    add_trend(extent, values, 1, &trend, -1, values);
    g_autofree float *smooth = NULL;
    SL_TRY(SL_ALLOCATE(smooth, sl_extent_voxels(extent)));
    memcpy(smooth, values, (size_t)sl_extent_voxels(extent) * sizeof *values);
    int reach = MAX(extent.width, extent.height) / 10 + 1;
    SL_TRY(sl_grid_blur(smooth, extent, (const int[]){reach, reach, 0}));
    for (int64_t i = 0; i < sl_extent_voxels(extent); i++) {
        double detail = (double)values[i] - smooth[i];
        if (!isfinite(detail))
            continue;
        moments[0]++;
        moments[1] += detail * detail;
        moments[2] += detail * detail * detail;
    }
    return SL_OK;
}
