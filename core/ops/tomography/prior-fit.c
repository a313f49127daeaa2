/* By the Fourier slice theorem a projection's periodogram is, on average, the sample's area times
 * the field's spectrum, plus that of the noise. Whittle's likelihood compares the two. */
#include "core/ops/tomography/prior-fit.h"

#include "kernels/filter/kernels.h"

#define HEIGHTS 5
#define MAX_BANDS 80
#define BAND_GROWTH 1.25
#define LENGTHS_PER_OCTAVE 4
#define SCORING_STEPS 30
/* Of each half of a row, so that a sample wider than the detector leaves no step. */
#define FADE 0.1F
/* Detail finer than a pixel reaches the detector too, and acts as noise. Its variance is this share
 * of the path's length times amplitude^2 / length. */
#define ALIASED_SHARE 0.03

typedef struct {
    double frequency, power, count;
} Band;

typedef struct {
    Band bands[MAX_BANDS];
    int count;
    double scale;  /* that the data were divided by */
    double radius; /* of an even disc that casts shadows as wide */
} Periodogram;

static double energy_of(SlSinogram sample)
{
    double sum = 0;
    for (int64_t i = 0; i < (int64_t)sample.rows * sample.bins; i++)
        sum += sl_is_finite(sample.data[i]) ? (double)sample.data[i] * sample.data[i] : 0;
    return sum;
}

/* Of whole views, the detector row with the most signal stands for all. */
static SlStatus sample_rows(SlRun *run, const SlScanGeometry *geometry, SlSinogram sinogram,
                            SlSinogram *best)
{
    int64_t rows = sl_geometry_view_rows(geometry), heights = MIN(rows, HEIGHTS);
    for (int64_t i = 0; i < heights; i++) {
        SlSinogram row = {sinogram.data + (2 * i + 1) * rows / (2 * heights) * geometry->bins,
                          geometry->bins, sinogram.rows, sinogram.stride};
        SlSinogram sample;
        SlStatus status = sl_sample_rows(run->device, row, &sample);
        if (status == SL_OK && (i == 0 || energy_of(sample) > energy_of(*best))) {
            float *loser = best->data;
            *best = sample;
            sample.data = loser;
        }
        g_free(sample.data);
        SL_TRY(status);
    }
    return SL_OK;
}

/* Divides by the scale, and bridges gaps by straight lines. */
static void tidy_row(float *row, int bins, double scale)
{
    for (int x = 0, last = -1; x <= bins; x++) {
        if (x < bins && !sl_is_finite(row[x]))
            continue;
        if (x < bins)
            row[x] = (float)(row[x] / scale);
        float to = x < bins ? row[x] : last >= 0 ? row[last] : 0, from = last >= 0 ? row[last] : to;
        for (int gap = last + 1; gap < x; gap++)
            row[gap] = from + (to - from) * (float)(gap - last) / (float)(x - last);
        last = x;
    }
}

static void add_row(Periodogram *result, const float *powers, int bins)
{
    result->count = 0;
    for (int first = 0, end; first <= bins / 2 && result->count < MAX_BANDS; first = end) {
        end = MIN(MAX(first + 1, (int)(first * BAND_GROWTH)), bins / 2 + 1);
        Band *band = &result->bands[result->count++];
        band->frequency = (first + end - 1) / 2.0 / bins;
        for (int k = first; k < end; k++) {
            band->power += powers[bins / 2 - k];
            band->count++;
        }
    }
}

static SlStatus measure(SlRun *run, SlSinogram sample, Periodogram *result)
{
    SlDevice *host = sl_run_host(run);
    int bins = sample.bins;
    double samples = (double)sample.rows * bins, magnitudes = 0, sum = 0;
    result->scale = sqrt(energy_of(sample) / samples);
    if (result->scale == 0)
        return SL_OK;
    SL_SCRATCH tapered = {0};
    SL_SCRATCH powers = {0};
    SL_TRY(sl_buffer_allocate(&tapered, host, bins, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&powers, host, bins, sizeof(float)));
    for (int64_t y = 0; y < sample.rows; y++) {
        float *row = sample.data + y * bins;
        tidy_row(row, bins, result->scale);
        for (int x = 0; x < bins; x++) {
            magnitudes += fabsf(row[x]);
            sum += row[x];
        }
        SL_TRY(sl_kernel_taper(host,
                               &(SlTaper){row, tapered.data, bins, 1, bins, 1, 0, FADE, 0, false}));
        SL_TRY(sl_kernel_spectrum(
            host, &(SlSpectrum){tapered.data, powers.data, bins, 1, SL_SPECTRUM_POWER}));
        add_row(result, powers.data, bins);
    }
    for (int i = 0; i < result->count; i++)
        result->bands[i].power /= result->bands[i].count;
    /* The shadow p of a disc has (sum p)^2 / sum p^2 = 3 pi^2 radius / 16. With values of either
     * sign, the magnitudes give 2 / pi of that. */
    double factor = SL_PI / 2 - (SL_PI / 2 - 1) * fabs(sum) / magnitudes;
    result->radius =
        fmax(factor * pow(magnitudes / samples, 2) * bins * 16 / (3 * SL_PI * SL_PI), 1);
    return SL_OK;
}

/* For an amplitude of 1, as a detector of pixels sees it. */
static double expected_power(const Periodogram *data, double length, double frequency)
{
    double angle = SL_PI * frequency, response = angle > 0 ? sin(angle) / angle : 1;
    return SL_PI * pow(data->radius * response, 2) * 2 * SL_PI * length * length /
           pow(1 + pow(2 * length * angle, 2), 1.5);
}

/* Returns minus the log-likelihood. A variance of NaN is found first, by Fisher scoring. */
static double fit_variance(const Periodogram *data, double floor, double length, double *variance)
{
    double shapes[MAX_BANDS] = {0}, cost = 0;
    for (int i = 0; i < data->count; i++)
        shapes[i] = expected_power(data, length, data->bands[i].frequency);
    int steps = isnan(*variance) ? SCORING_STEPS : 0;
    *variance = steps > 0 ? 1 : *variance;
    for (int step = 0; step < steps; step++) {
        double excess = 0, information = 0;
        for (int i = 0; i < data->count; i++) {
            double weight =
                data->bands[i].count * shapes[i] / pow(*variance * shapes[i] + floor, 2);
            excess += weight * (data->bands[i].power - floor);
            information += weight * shapes[i];
        }
        /* Half steps, in the logarithm, do not swing. Pure noise keeps a variance above 0. */
        *variance = sqrt(*variance * fmax(excess / information, 1e-3 * floor / shapes[0]));
    }
    for (int i = 0; i < data->count; i++) {
        double expected = *variance * shapes[i] + floor;
        cost += data->bands[i].count * (log(expected) + data->bands[i].power / expected);
    }
    return cost;
}

static void fit(const Periodogram *data, int bins, double measured_noise, SlPrior *prior)
{
    bool finds_noise = isnan(prior->noise), finds_length = isnan(prior->length);
    double noise = finds_noise ? measured_noise : prior->noise;
    double floor = bins * fmax(pow(noise / data->scale, 2), 1e-12), best = INFINITY;
    double typed = pow(prior->amplitude / data->scale, 2);
    int lengths = finds_length ? 1 + (int)(LENGTHS_PER_OCTAVE * log2(bins)) : 1;
    for (int i = 0; i < lengths; i++) {
        double length = finds_length ? exp2((double)i / LENGTHS_PER_OCTAVE) : prior->length;
        double variance = typed, cost = fit_variance(data, floor, length, &variance);
        if (cost < best) {
            best = cost;
            prior->length = length;
            prior->amplitude = sqrt(variance) * data->scale;
        }
    }
    double path = SL_PI / 2 * data->radius;
    if (finds_noise)
        prior->noise = hypot(noise, prior->amplitude * sqrt(ALIASED_SHARE * path / prior->length));
}

SlStatus sl_prior_fit(SlRun *run, const SlScanGeometry *geometry, SlSinogram sinogram,
                      const SlSinogramStatistics *statistics, SlPrior *prior)
{
    SlSinogram sample = {0};
    Periodogram data = {0};
    SlStatus status = sample_rows(run, geometry, sinogram, &sample);
    if (status == SL_OK)
        status = measure(run, sample, &data);
    g_free(sample.data);
    SL_TRY(status);
    if (data.scale > 0) {
        fit(&data, geometry->bins, statistics->noise, prior);
        return SL_OK;
    }
    /* Nothing but zeros: no noise, and no sample. */
    prior->amplitude = isnan(prior->amplitude) ? 0 : prior->amplitude;
    prior->noise = isnan(prior->noise) ? prior->amplitude : prior->noise;
    prior->length = isnan(prior->length) ? 1 : prior->length;
    return SL_OK;
}
