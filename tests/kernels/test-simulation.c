/* The kernels of light transport, holograms and random fields. */
#include "kernels/simulation/kernels.h"
#include "tests/kernels/trial.h"

#include <complex.h>

static void test_assign_media(Trial *trial)
{
    static const float labels[] = {0, 2, 3, 7, 1000};
    int count = pick_length(trial, 40000), listed = pick(trial, 1, 5);
    float *source = ZEROS(trial, float, count), unknown, greatest = NAN;
    int *expected = ZEROS(trial, int, count), wrong = 0;
    for (int i = 0; i < count; i++) {
        int index = pick(trial, 0, 4);
        source[i] = index == 0 && i % 2 ? NAN : labels[index];
        expected[i] = index < listed ? index : 9;
        greatest = index < listed ? greatest : fmaxf(greatest, labels[index]);
    }
    SlAssignMedia job = {UPLOAD(trial, source, count),
                         UPLOAD(trial, labels, listed),
                         new_output(trial, count, 1),
                         count,
                         listed,
                         9,
                         &unknown};
    RUN(trial, assign_media, &job);
    const uint8_t *result = FETCH(trial, job.result, count);
    for (int i = 0; i < count; i++)
        wrong += result[i] != expected[i];
    g_assert_cmpint(wrong, ==, 0);
    g_assert_true(unknown == greatest || (isnan(unknown) && isnan(greatest)));
}

/* What does not leave is absorbed along the tracks. */
static void test_energy_is_conserved(Trial *trial)
{
    int width = pick_length(trial, 24), height = pick_length(trial, 24);
    int depth = pick_length(trial, 24), count = width * height * depth, photons = 3000;
    SlMedium media[3];
    for (int i = 0; i < 3; i++)
        media[i] = sl_medium(pick_real(trial, 0, i * i), pick_real(trial, 0, 3),
                             pick_real(trial, -0.9, 0.9), trial->round % 2 ? 1 + 0.2 * i : 1);
    uint8_t *voxels = ZEROS(trial, uint8_t, count);
    for (int i = 0; i < count; i++)
        voxels[i] = (uint8_t)pick(trial, 0, 2);
    SlTracePhotons job = {.voxels = UPLOAD(trial, voxels, count),
                          .media = UPLOAD(trial, media, 3),
                          .width = width,
                          .height = height,
                          .depth = depth,
                          .size_x = 1,
                          .size_y = 0.7F,
                          .size_z = 0.4F,
                          .source_x = pick(trial, 0, width - 1),
                          .source_y = pick(trial, 0, height - 1),
                          .offset_x = 0.3F,
                          .offset_y = 0.5F,
                          .weight = 1,
                          .seed = (uint64_t)trial->round,
                          .count = photons,
                          .tracks = UPLOAD(trial, ZEROS(trial, uint64_t, count), count),
                          .sums = UPLOAD(trial, ZEROS(trial, uint64_t, 8), 8)};
    RUN(trial, trace_photons, &job);
    SlScaleTracks scale = {job.tracks,           job.voxels, job.media,
                           OUTPUT(trial, count), count,      1.0 / SL_TRACK_SCALE / photons};
    RUN(trial, scale_tracks, &scale);
    const float *absorbed = FETCH(trial, scale.result, count);
    const uint64_t *sums = FETCH(trial, job.sums, 8);
    double total = 0;
    for (int i = 0; i < count; i++)
        total += absorbed[i];
    for (int fate = 0; fate < SL_FATE_STOPPED; fate++)
        total += (double)sums[fate] / SL_WEIGHT_SCALE / photons;
    assert_below(trial, "the energy's error", fabs(total - 1), 5e-4); /* from the roulette */
}

/* The mean cosine of the deflection is g and its mean square (1 + 2 g^2) / 3, whatever the
 * direction, and there is no drift to a side. */
static void test_scattering(Trial *trial)
{
    const int count = 40000;
    double g = pick_real(trial, -0.95, 0.99), turn = pick_real(trial, 0, 7);
    double z = trial->round < 2 ? 2 * trial->round - 1 : pick_real(trial, -1, 1);
    const double before[] = {sqrt(1 - z * z) * cos(turn), sqrt(1 - z * z) * sin(turn), z};
    double mean[3] = {0}, square = 0, stretch = 0;
    SlPhoton photon = {.medium = sl_medium(0, 1, g, 1), .counter = (uint64_t)trial->round << 32};
    for (int i = 0; i < count; i++) {
        photon.ux = (float)before[0];
        photon.uy = (float)before[1];
        photon.uz = (float)before[2];
        sl_photon_scatter(&photon);
        const double after[] = {photon.ux, photon.uy, photon.uz};
        double cosine = 0, norm = 0;
        for (int axis = 0; axis < 3; axis++) {
            mean[axis] += after[axis] / count;
            cosine += after[axis] * before[axis];
            norm += after[axis] * after[axis];
        }
        square += cosine * cosine / count;
        stretch = fmax(stretch, fabs(norm - 1));
    }
    for (int axis = 0; axis < 3; axis++)
        assert_below(trial, "the mean's error", fabs(mean[axis] - g * before[axis]), 0.015);
    assert_below(trial, "the square's error", fabs(square - (1 + 2 * g * g) / 3), 0.01);
    assert_below(trial, "the length's error", stretch, 1e-6);
}

static double complex wave_of(const SlSuperpose *job, SlTrap trap, int at, bool is_centred)
{
    int u = at % job->width - is_centred * (job->width / 2);
    int v = at / job->width - is_centred * (job->height / 2);
    double rim = MIN(job->width, job->height) / 2.0;
    double turns = (double)trap.x * u / job->width + (double)trap.y * v / job->height +
                   (double)trap.defocus * (u * u + v * v) / (rim * rim);
    return cexp(I * (2 * SL_PI * turns + trap.charge * atan2(v, u)));
}

static void test_superpose(Trial *trial)
{
    bool is_on_grid = trial->round % 2;
    int width = pick_length(trial, 90), height = pick_length(trial, 70), pixels = width * height;
    int count = pick(trial, 1, MIN(width, 6));
    SlTrap traps[6];
    SlComplex coefficients[6];
    for (int i = 0; i < count; i++) {
        int x = i * width / count - width / 2, y = pick(trial, 0, height - 1) - height / 2;
        traps[i] = (SlTrap){(float)x, (float)y, 0, 0};
        if (!is_on_grid)
            traps[i] = (SlTrap){(float)x + 0.3F, (float)y, (float)pick_real(trial, -3, 3),
                                i % 2 * pick(trial, -9, 9)};
        coefficients[i] = sl_complex((float)pick_real(trial, -1, 1), (float)pick_real(trial, 0, 1));
    }
    double overlaps[12];
    SlSuperpose job = {width,
                       height,
                       count,
                       UPLOAD(trial, traps, count),
                       new_output(trial, (int64_t)count * (width + height), sizeof(SlComplex)),
                       UPLOAD(trial, coefficients, count),
                       OUTPUT(trial, pixels),
                       overlaps};
    if (is_on_grid) {
        RUN(trial, superpose_on_grid, &job);
    } else {
        RUN(trial, tabulate_waves, &job);
        RUN(trial, superpose, &job);
    }
    record(trial, overlaps, 2 * (size_t)count * sizeof *overlaps);
    const float *phase = FETCH(trial, job.phase, pixels);
    double complex expected[6] = {0};
    for (int at = 0; at < pixels; at++) {
        double complex sum = 0;
        for (int i = 0; i < count; i++) {
            double complex wave = wave_of(&job, traps[i], at, !is_on_grid);
            sum += (coefficients[i].re + I * coefficients[i].im) * wave;
            expected[i] += cexp(I * (double)phase[at]) * conj(wave);
        }
        assert_below(trial, "the field's error",
                     cabs(cabs(sum) * cexp(I * (double)phase[at]) - sum), 1e-5);
    }
    for (int64_t i = 0; i < count; i++)
        assert_below(trial, "an overlap's error",
                     cabs(overlaps[2 * i] + I * overlaps[2 * i + 1] - expected[i]), 3e-6 * pixels);
}

static void test_far_field(Trial *trial)
{
    int width = pick_length(trial, 30), height = pick_length(trial, 20), pixels = width * height;
    const float *phase = noise(trial, pixels, -3, 3);
    float *image = UPLOAD(trial, phase, pixels), defocus = (float)pick_real(trial, -2, 2);
    RUN(trial, far_field, (&(SlFarField){image, image, width, height, defocus}));
    double *expected = ZEROS(trial, double, pixels);
    const SlSuperpose plane = {.width = width, .height = height};
    for (int i = 0; i < pixels; i++) {
        int x = i % width - width / 2, y = i / width - height / 2;
        double complex sum = 0;
        for (int at = 0; at < pixels; at++)
            sum += cexp(I * (double)phase[at]) *
                   conj(wave_of(&plane, (SlTrap){(float)x, (float)y, defocus, 0}, at, true));
        expected[i] = pow(cabs(sum) / pixels, 2);
    }
    assert_close(trial, FETCH(trial, image, pixels), expected, pixels, 1e-5);
}

/* Against the sum over the precision's kernel, which is taken from its spectrum term by term. */
static void test_precision(Trial *trial)
{
    int size = pick_length(trial, 20), side = sl_fft_length(size + 4), pixels = size * size;
    int radius = MAX(size / 2, 1);
    const float angles[] = {1 - (float)SL_PI, 0, 1, (float)SL_PI};
    double length = pick_real(trial, 1, 9), product = 0, expected_product = 0;
    SlFieldGains gains = {OUTPUT(trial, SL_GAIN_COUNT * sl_field_frequencies(side)),
                          side,
                          2,
                          (float)length,
                          UPLOAD(trial, angles, 4),
                          2,
                          1,
                          (float)radius,
                          trial->round % 2 ? 0.25F : 0};
    RUN(trial, field_gains, &gains);
    const float *all = FETCH(trial, gains.gains, SL_GAIN_COUNT * sl_field_frequencies(side));
    for (int64_t i = 0; i < SL_GAIN_COUNT * sl_field_frequencies(side); i++)
        g_assert_true(all[i] > 0 && isfinite(all[i]));
    double *kernel = ZEROS(trial, double, (int64_t)side *side);
    for (int k = 0; k < side * side; k++) {
        int row = k / side;
        double u = 2 * SL_PI * (k % side) / side, v = 2 * SL_PI * row / side;
        double gain = pow(1 + length * length * (4 - 2 * cos(u) - 2 * cos(v)), 1.5) /
                      (8 * SL_PI * length * length * side * side);
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++)
                kernel[y * side + x] += gain * cos(u * x + v * y);
    }
    const float *source = noise(trial, pixels, -1, 1), *addend = noise(trial, pixels, -1, 1);
    SlFilterField job = {UPLOAD(trial, source, pixels), 0,    gains.gains, side, size, radius,
                         UPLOAD(trial, addend, pixels), true, &product};
    RUN(trial, filter_field, &job);
    double *expected = ZEROS(trial, double, pixels);
    for (int i = 0; i < pixels; i++) {
        if (!sl_in_disc(i % size, i / size, size, size, radius))
            continue;
        expected[i] = addend[i];
        for (int j = 0; j < pixels; j++)
            expected[i] +=
                source[j] * kernel[abs(i / size - j / size) * side + abs(i % size - j % size)];
        expected_product += expected[i] * source[i];
    }
    assert_close(trial, FETCH(trial, job.result, pixels), expected, pixels, 2e-5);
    assert_below(trial, "the product's error", fabs(product - expected_product), 2e-5 * pixels);
}

static void test_perturbed_data(Trial *trial)
{
    int bins = pick(trial, 200, 700), rows = pick(trial, 40, 60), count = rows * bins;
    float *measured = noise(trial, 2 * (int64_t)count, -1, 1);
    measured[3] = NAN;
    SlPerturbData job = {UPLOAD(trial, measured, 2 * (int64_t)count),
                         bins,
                         rows,
                         2 * (int64_t)bins,
                         OUTPUT(trial, count),
                         false,
                         5,
                         true,
                         (uint64_t)trial->round};
    RUN(trial, perturb_data, &job);
    const float *result = FETCH(trial, job.result, count);
    double moments[3] = {0};
    for (int i = 4; i < count; i++) {
        double draw = result[i] - 5.0 * measured[i + i / bins * bins];
        moments[0] += draw / count;
        moments[1] += draw * draw / count;
        moments[2] += pow(draw, 4) / count;
    }
    g_assert_cmpfloat(result[3], ==, 0);
    assert_below(trial, "the mean", fabs(moments[0]), 5 / sqrt(count));
    assert_below(trial, "the variance's error", fabs(moments[1] - 1), 5 * sqrt(2.0 / count));
    assert_below(trial, "the kurtosis's error", fabs(moments[2] - 3), 5 * sqrt(96.0 / count));
}

static void test_vectors(Trial *trial)
{
    int count = pick_length(trial, 50000);
    const float *first = noise(trial, count, 0, 1), *second = noise(trial, count, -1, 1);
    float *squares = UPLOAD(trial, first, count), *sum = UPLOAD(trial, second, count);
    RUN(trial, add_scaled, (&(SlAddScaled){sum, trial->round % 2 ? squares : NULL, sum, 3, count}));
    SlAddSquares job = {sum, squares, OUTPUT(trial, count), 0.5F, count};
    RUN(trial, add_squares, &job);
    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++)
        expected[i] =
            sqrt(first[i] + pow((trial->round % 2 ? first[i] : 0) + 3.0 * second[i], 2)) / 2;
    assert_close(trial, FETCH(trial, job.root, count), expected, count, 2e-6);
}

void add_simulation_tests(void)
{
    add_trials("/simulation/assign-media", 8, test_assign_media);
    add_trials("/simulation/energy", 10, test_energy_is_conserved);
    add_trials("/simulation/scattering", 6, test_scattering);
    add_trials("/simulation/superpose", 20, test_superpose);
    add_trials("/simulation/far-field", 12, test_far_field);
    add_trials("/simulation/precision", 10, test_precision);
    add_trials("/simulation/perturbed-data", 3, test_perturbed_data);
    add_trials("/simulation/vectors", 6, test_vectors);
}
