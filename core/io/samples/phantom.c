#include "core/io/samples/phantom.h"

#include <math.h>

#define PHANTOM_SIDE 512
#define SUBROWS 4

#define SCAN_ANGLES 360
#define SCAN_ROWS 8
#define SCAN_BINS 384
#define SCAN_FRAMES 10   /* flats, and darks */
#define SCAN_AXIS 196.25 /* the middle is 191.5 */
#define SCAN_RADIUS 184  /* pixels per unit of the phantom */
#define ROW_PITCH 0.025  /* units of the phantom between rows */
#define ATTENUATION 0.01 /* per pixel at density 1 */
#define RAYS_PER_BIN 2
#define BEAM_COUNTS 50000
#define DARK_COUNTS 100
#define READ_NOISE 3

/* In a cube of side 2, with y upwards. */
typedef struct {
    double density;
    double a, b, c; /* semi-axes */
    double x, y, z;
    double degrees;
} Ellipsoid;

/* The section at z = 0 of those centred there is Toft's modified Shepp-Logan phantom. The last
 * three lie off that plane, so that the rows of the scan differ. */
static const Ellipsoid ellipsoids[] = {
    {1.0, 0.69, 0.92, 0.81, 0, 0, 0, 0},
    {-0.8, 0.6624, 0.874, 0.78, 0, -0.0184, 0, 0},
    {-0.2, 0.11, 0.31, 0.22, 0.22, 0, 0, -18},
    {-0.2, 0.16, 0.41, 0.28, -0.22, 0, 0, 18},
    {0.1, 0.21, 0.25, 0.41, 0, 0.35, 0, 0},
    {0.1, 0.046, 0.046, 0.11, 0, 0.1, 0, 0},
    {0.1, 0.046, 0.046, 0.11, 0, -0.1, 0, 0},
    {0.1, 0.046, 0.023, 0.12, -0.08, -0.605, 0, 0},
    {0.1, 0.023, 0.023, 0.12, 0, -0.606, 0, 0},
    {0.1, 0.023, 0.046, 0.12, 0.06, -0.605, 0, 0},
    {0.3, 0.06, 0.06, 0.06, 0.38, -0.42, -0.07, 0},
    {0.5, 0.03, 0.03, 0.05, -0.36, 0.52, -0.06, 0},
    {0.3, 0.04, 0.08, 0.06, 0.4, 0.45, 0.07, 30},
};

/* The scan's brain is denser than Toft's, and its features are stronger. A thin shell about a light
 * inside casts a narrow ridge on the sinogram; stripe removal clips it, and arcs cross the skull.
 */
static double density_in_scan(const Ellipsoid *body)
{
    return body->density * (body == &ellipsoids[0] ? 1 : body == &ellipsoids[1] ? 0.5 : 2);
}

/* Detector columns whose gain has changed since the flats were taken. They draw rings. */
static const struct {
    int bin;
    double gain;
} drifted_columns[] = {{137, 1.04}, {173, 0.97}, {232, 1.035}, {268, 0.96}};

/* Adds `amount` times the part of each pixel that lies in [left, right]; pixel i is [i, i + 1]. */
static void add_run(double *row, double left, double right, double amount)
{
    for (int i = (int)left; i < right; i++)
        row[i] += amount * (MIN(right, i + 1) - MAX(left, i));
}

/* Adds the ellipse's chord at height y, from A x^2 + 2 B x y + C y^2 = 1 about its centre. */
static void add_chord(double *row, const Ellipsoid *ellipse, double y)
{
    double cosine = cos(ellipse->degrees * G_PI / 180);
    double sine = sin(ellipse->degrees * G_PI / 180);
    double along = 1 / (ellipse->a * ellipse->a);
    double across = 1 / (ellipse->b * ellipse->b);
    double a = along * cosine * cosine + across * sine * sine;
    double b = (along - across) * sine * cosine;
    double height = y - ellipse->y;
    double discriminant = a - along * across * height * height;
    if (discriminant <= 0)
        return;
    double middle = (ellipse->x - b * height / a + 1) * PHANTOM_SIDE / 2;
    double half = sqrt(discriminant) / a * PHANTOM_SIDE / 2;
    add_run(row, middle - half, middle + half, ellipse->density / SUBROWS);
}

SlSource *sl_phantom_new(const char *name)
{
    float *pixels;
    SlSource *source =
        sl_sample_source_new(name, (SlShape){1, 1, 1, PHANTOM_SIDE, PHANTOM_SIDE}, &pixels);
    source->info.white = 1;
    for (int y = 0; y < PHANTOM_SIDE; y++) {
        double row[PHANTOM_SIDE] = {0};
        for (size_t i = 0; i < G_N_ELEMENTS(ellipsoids); i++)
            for (int part = 0; part < SUBROWS && ellipsoids[i].z == 0; part++)
                add_chord(row, &ellipsoids[i], 1 - (y + (part + 0.5) / SUBROWS) * 2 / PHANTOM_SIDE);
        for (int x = 0; x < PHANTOM_SIDE; x++)
            *pixels++ = row[x] > 1e-9 ? (float)row[x] : 0; /* 1 - 0.8 - 0.2 is not quite 0 */
    }
    return source;
}

/* Adds the line integrals through the section at height z: 2 a b sqrt(w^2 - s^2) / w^2, where w is
 * half the width of its shadow and s = x cos(angle) + y sin(angle) is taken from its centre. */
static void add_shadow(double *integrals, const Ellipsoid *body, double z, double angle)
{
    double shrink = 1 - pow((z - body->z) / body->c, 2);
    if (shrink <= 0)
        return;
    double a = body->a * sqrt(shrink) * SCAN_RADIUS;
    double b = body->b * sqrt(shrink) * SCAN_RADIUS;
    double turn = angle - body->degrees * G_PI / 180;
    double width = hypot(a * cos(turn), b * sin(turn));
    double center = SCAN_AXIS + (body->x * cos(angle) + body->y * sin(angle)) * SCAN_RADIUS;
    double scale = 2 * density_in_scan(body) * ATTENUATION * a * b / (width * width * RAYS_PER_BIN);
    for (int bin = (int)(center - width); bin <= (int)(center + width) + 1; bin++)
        for (int ray = 0; ray < RAYS_PER_BIN; ray++) {
            double s = bin + (ray + 0.5) / RAYS_PER_BIN - 0.5 - center;
            if (fabs(s) < width)
                integrals[bin] += scale * sqrt(width * width - s * s);
        }
}

/* A broad beam, the faint bands of a monochromator, and each pixel's own gain. */
static double *beam_new(void)
{
    double *beam = g_new(double, (size_t)SCAN_ROWS *SCAN_BINS);
    for (int row = 0; row < SCAN_ROWS; row++)
        for (int bin = 0; bin < SCAN_BINS; bin++) {
            int pixel = row * SCAN_BINS + bin;
            double offset = (bin - 0.46 * SCAN_BINS) / SCAN_BINS;
            beam[pixel] = BEAM_COUNTS * exp(-1.2 * offset * offset) *
                          (1 + 0.02 * sin(0.11 * bin + 0.4 * row)) *
                          (1 + 0.01 * sl_sample_noise(UINT64_MAX - pixel));
        }
    return beam;
}

static float detect(double photons, uint64_t *counter)
{
    double deviation = sqrt(photons + READ_NOISE * READ_NOISE);
    return (float)(int)(DARK_COUNTS + photons + deviation * sl_sample_noise((*counter)++) + 0.5);
}

static SlSource *frames_new(const char *name, const double *beam, double exposure,
                            uint64_t *counter)
{
    float *counts;
    SlSource *source =
        sl_sample_source_new(name, (SlShape){1, SCAN_FRAMES, 1, SCAN_ROWS, SCAN_BINS}, &counts);
    for (int i = 0; i < SCAN_FRAMES * SCAN_ROWS * SCAN_BINS; i++)
        counts[i] = detect(exposure * beam[i % (SCAN_ROWS * SCAN_BINS)], counter);
    return source;
}

SlSource *sl_phantom_scan_new(const char *name)
{
    float *counts;
    SlSource *source =
        sl_sample_source_new(name, (SlShape){1, SCAN_ANGLES, 1, SCAN_ROWS, SCAN_BINS}, &counts);
    g_autofree double *beam = beam_new();
    double *angles = g_new(double, SCAN_ANGLES);
    uint64_t counter = 0;
    for (int view = 0; view < SCAN_ANGLES; view++) {
        angles[view] = 180.0 * view / SCAN_ANGLES;
        for (int row = 0; row < SCAN_ROWS; row++) {
            double integrals[SCAN_BINS] = {0};
            double z = (row - SCAN_ROWS / 2.0) * ROW_PITCH;
            for (size_t i = 0; i < G_N_ELEMENTS(ellipsoids); i++)
                add_shadow(integrals, &ellipsoids[i], z, angles[view] * G_PI / 180);
            for (size_t i = 0; i < G_N_ELEMENTS(drifted_columns); i++)
                integrals[drifted_columns[i].bin] -= log(drifted_columns[i].gain);
            for (int bin = 0; bin < SCAN_BINS; bin++)
                *counts++ = detect(beam[row * SCAN_BINS + bin] * exp(-integrals[bin]), &counter);
        }
    }
    source->dtype = SL_DTYPE_UINT16;
    source->info.kind = SL_KIND_PROJECTIONS;
    source->info.angles = angles;
    source->info.flats = frames_new(name, beam, 1, &counter);
    source->info.darks = frames_new(name, beam, 0, &counter);
    return source;
}
