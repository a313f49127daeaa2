#include "core/io/samples/signals.h"

#include "core/io/samples/phantom.h"
#include "kernels/simulation/hologram.h"

#include <math.h>

#define SIDE 512

/* The power of an echo and of complex normal noise, which alone is exponential. */
SlSource *sl_range_doppler_new(const char *name)
{
    static const struct {
        int x, y;
        double decibels; /* over the noise there */
    } targets[] = {{90, 60, 24},  {200, 170, 20}, {207, 170, 19},
                   {310, 40, 22}, {400, 200, 21}, {460, 100, 26}};
    const int rows = SIDE / 2;
    float *pixels;
    SlSource *source = sl_sample_source_new(name, (SlShape){1, 1, 1, rows, SIDE}, &pixels);
    for (int i = 0; i < rows * SIDE; i++) {
        int x = i % SIDE, y = i / SIDE;
        double clutter = 8 * exp(-pow((y - rows / 2.0) / 12, 2)),
               noise = (1 + clutter) * (1 + 4 * exp(-x / 120.0));
        double real = sl_sample_noise(2 * (uint64_t)i) / G_SQRT2,
               imaginary = sl_sample_noise(2 * (uint64_t)i + 1) / G_SQRT2;
        for (size_t k = 0; k < G_N_ELEMENTS(targets); k++) {
            double square = pow(x - targets[k].x, 2) + pow(y - targets[k].y, 2);
            real += square < 36 ? pow(10, targets[k].decibels / 20) * exp(-square / 1.5) : 0;
        }
        pixels[i] = (float)(noise * (real * real + imaginary * imaginary));
    }
    return source;
}

static int domain_of(int position)
{
    static const int starts[] = {60, 150, 190, 300, 370, 460};
    int domain = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        domain += position >= starts[i];
    return domain;
}

/* Contacts fall with distance, and are more frequent within a domain. Each locus is seen more or
 * less well, and a few not at all. */
SlSource *sl_contact_map_new(const char *name)
{
    double visibility[SIDE];
    for (int i = 0; i < SIDE; i++)
        visibility[i] = i >= 240 && i < 246 ? 0 : exp(0.5 * sl_sample_noise(i));
    float *pixels;
    SlSource *source = sl_sample_source_new(name, (SlShape){1, 1, 1, SIDE, SIDE}, &pixels);
    for (int y = 0; y < SIDE; y++) {
        for (int x = y; x < SIDE; x++) {
            double mean = 400 * visibility[x] * visibility[y] *
                          (domain_of(x) == domain_of(y) ? 2.5 : 1) / sqrt(20.0 + x - y);
            double count = mean + sqrt(mean) * sl_sample_noise((uint64_t)(y + 1) * SIDE + x);
            pixels[y * SIDE + x] = pixels[x * SIDE + y] = (float)round(fmax(count, 0));
        }
    }
    return source;
}

/* What `hologram` starts from: three plain traps, a vortex, and one out of the focal plane. */
SlSource *sl_hologram_new(const char *name)
{
    static const SlTrap traps[] = {
        {60, 0, 0, 0}, {20, -85, 0, 0}, {130, 70, 0, 0}, {35, 140, 0, 8}, {150, -90, 3, 0}};
    const int count = G_N_ELEMENTS(traps);
    SlComplex coefficients[G_N_ELEMENTS(traps)];
    for (int k = 0; k < count; k++)
        coefficients[k] = sl_phasor_of_turns(k * k / (2 * G_PI));
    g_autofree float *waves = g_new(float, (gsize)count * 4 * SIDE);
    SlSuperpose job = {SIDE, SIDE, count, traps, waves, coefficients, NULL, NULL};
    SlSource *source = sl_sample_source_new(name, (SlShape){1, 1, 1, SIDE, SIDE}, &job.phase);
    for (int i = 0; i < count * 2 * SIDE; i++)
        sl_tabulate_wave(&job, i / (2 * SIDE), i % (2 * SIDE));
    for (int i = 0; i < SIDE * SIDE; i++)
        job.phase[i] = sl_superposed_phase(&job, i % SIDE, i / SIDE);
    return source;
}

/* Lanthanum hexaboride is cubic with a = 4.1569 Å, so d = a / sqrt(h^2 + k^2 + l^2). The detector
 * has three modules with gaps between them, and a beam stop hangs on an arm. */
SlSource *sl_powder_rings_new(const char *name)
{
    static const double strengths[] = {54, 100, 41, 22, 46, 24, 0, 8, 23, 16, 10, 2};
    const double center_x = 228.4, center_y = 321.7, pitch_mm = 0.172, distance_mm = 70,
                 angstroms = 1;
    const SlShape shape = {1, 1, 1, 619, 487};
    double radii[G_N_ELEMENTS(strengths)];
    for (size_t k = 0; k < G_N_ELEMENTS(strengths); k++)
        radii[k] =
            distance_mm / pitch_mm * tan(2 * asin(angstroms * sqrt((double)k + 1) / (2 * 4.1569)));
    float *pixels, *valid;
    SlSource *source = sl_sample_source_new(name, shape, &pixels);
    source->valid = sl_sample_source_new(name, shape, &valid);
    source->dtype = SL_DTYPE_FLOAT32;
    source->info.pixel_size = (SlPixelSize){1000 * pitch_mm, 1000 * pitch_mm, 0};
    source->info.distance_mm = distance_mm;
    source->info.energy_kev = 12.39842 / angstroms;
    for (int i = 0, y = 0; i < shape.x * shape.y; y = ++i / (int)shape.x) {
        double right = (double)(i % shape.x) - center_x, down = y - center_y,
               radius = hypot(right, down);
        double mean = 12 + 60 * exp(-radius / 70), grains = 1 + 0.15 * sin(7 * atan2(down, right));
        for (size_t k = 0; k < G_N_ELEMENTS(strengths); k++)
            mean += fabs(radius - radii[k]) < 8
                        ? 3 * grains * strengths[k] * exp(-pow(radius - radii[k], 2) / 3)
                        : 0;
        mean = radius < 22 || (right > 0 && fabs(down + 0.3 * right) < 5) ? 0.5 : mean;
        valid[i] = y % 212 < 195;
        pixels[i] = valid[i] * (float)round(fmax(mean + sqrt(mean) * sl_sample_noise(i), 0));
    }
    return source;
}
