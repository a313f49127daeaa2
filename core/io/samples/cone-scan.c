#include "core/io/samples/cone-scan.h"

#include "core/io/samples/phantom.h"

#define VIEWS 240
#define ROWS 96
#define BINS 160
/* The scan's file gives these, */
#define SOURCE_AXIS_MM 30
#define SOURCE_DETECTOR_MM 75
#define PITCH_MM 0.25
#define OPEN_BEAM 30000
/* and leaves these to be found. The sample also turns against its angles. */
#define AXIS 82.25 /* the middle is 79.5 */
#define ROLL_DEGREES 0.8
#define BEADS 12

/* In voxels of 0.1 mm, with y and z upwards. */
typedef struct {
    double x, y, z, radius;
    double attenuation; /* per centimetre, added to that of the balls around it */
} Ball;

static const Ball balls[] = {
    {0, 0, 0, 62, 1}, {24, 14, 0, 13, -1},    {-20, -26, 4, 9, 1},     {-28, 18, -3, 7, -1},
    {6, -8, 0, 4, 3}, {10, 36, 16, 10, -0.4}, {20, -28, -18, 11, 0.5}, {-6, 6, 28, 8, -1},
};

/* A helix of beads, which blur at once if the geometry is wrong. */
static Ball ball_at(size_t index)
{
    size_t count = G_N_ELEMENTS(balls);
    if (index < count)
        return balls[index];
    double bead = (double)(index - count), turn = 2 * G_PI * bead / BEADS;
    return (Ball){51 * cos(turn), 51 * sin(turn), 0.5 * (bead - BEADS / 2.0), 3.5, 2};
}

static void add_shadow(double *integrals, Ball ball, double angle)
{
    double source = SOURCE_DETECTOR_MM / PITCH_MM,
           voxel_cm = 0.1 * PITCH_MM * SOURCE_AXIS_MM / SOURCE_DETECTOR_MM;
    double cosine = cos(ROLL_DEGREES * G_PI / 180), sine = sin(ROLL_DEGREES * G_PI / 180);
    double across = ball.x * cos(angle) + ball.y * sin(angle);
    double along = source - ball.x * sin(angle) + ball.y * cos(angle);
    double scale = source / along, reach = 1.1 * scale * ball.radius + 3, middle = (ROWS - 1) / 2.0;
    double column = AXIS + scale * across, height = middle - scale * ball.z;
    for (int row = (int)fmax(height - reach, 0); row < fmin(height + reach, ROWS); row++)
        for (int bin = (int)fmax(column - reach, 0); bin < fmin(column + reach, BINS); bin++) {
            double u = cosine * (bin - AXIS) + sine * (row - middle),
                   v = sine * (bin - AXIS) - cosine * (row - middle);
            double way = across * u + along * source + ball.z * v;
            double miss = across * across + along * along + ball.z * ball.z -
                          way * way / (source * source + u * u + v * v);
            /* The half chord, rounded over about a pixel as a detector's would be. */
            double inside = ball.radius * ball.radius - miss, blur = ball.radius;
            inside = inside < blur ? pow(fmax(inside + blur, 0), 2) / (4 * blur) : inside;
            integrals[row * BINS + bin] += 2 * ball.attenuation * voxel_cm * sqrt(inside);
        }
}

SlSource *sl_cone_scan_new(const char *name)
{
    float *counts, *flat;
    SlSource *source = sl_sample_source_new(name, (SlShape){1, VIEWS, 1, ROWS, BINS}, &counts);
    double *angles = g_new(double, VIEWS);
    uint64_t counter = 0;
    for (int view = 0; view < VIEWS; view++) {
        g_autofree double *integrals = g_new0(double, (size_t)ROWS *BINS);
        angles[view] = 360.0 * view / VIEWS;
        for (size_t i = 0; i < G_N_ELEMENTS(balls) + BEADS; i++)
            add_shadow(integrals, ball_at(i), -angles[view] * G_PI / 180);
        for (int i = 0; i < ROWS * BINS; i++) {
            double photons = OPEN_BEAM * exp(-integrals[i]);
            *counts++ = (float)(int)(photons + sqrt(photons) * sl_sample_noise(counter++) + 0.5);
        }
    }
    source->dtype = SL_DTYPE_UINT16;
    source->info.kind = SL_KIND_PROJECTIONS;
    source->info.angles = angles;
    source->info.pixel_size = (SlPixelSize){1000 * PITCH_MM, 1000 * PITCH_MM, 0};
    source->info.beam =
        (SlBeam){.source_axis_mm = SOURCE_AXIS_MM, .source_detector_mm = SOURCE_DETECTOR_MM};
    source->info.flats = sl_sample_source_new(name, (SlShape){1, 1, 1, ROWS, BINS}, &flat);
    for (int i = 0; i < ROWS * BINS; i++)
        flat[i] = OPEN_BEAM;
    return source;
}
