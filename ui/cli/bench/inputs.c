#include "core/io/common/decode.h"
#include "core/io/common/file.h"
#include "core/io/common/parallel.h"
#include "core/io/samples/samples.h"
#include "kernels/runtime/common.h"
#include "ui/cli/bench/bench.h"

#define SCAN_ROWS 8
#define VOLUME_SLICES 16
#define FLAT_COUNTS 40000
#define DARK_COUNTS 100
#define READERS 24
#define DISCS 40
#define LINES 40
#define WAVES 12
#define BALLS 4
#define CONE_SOURCE 2.5F
#define GRAIN_CELL 25
#define GRAIN_SHARE 0.75
#define MAX_DOT 16e6
/* 127,000 of 2048 x 2048. */
#define EDGE_SHARE 0.03028

static float *tile_picture(SlSource *picture, SlShape shape, double noise, GError **error)
{
    SlShape tile = picture->info.shape;
    SlBox box = sl_box_slice(tile, 0, tile.z / 2);
    g_autofree float *source = g_new(float, sl_box_samples(box, tile));
    if (!sl_source_read(picture, box, source, error))
        return NULL;
    float *samples = g_new(float, shape.c *shape.y *shape.x);
    double amplitude = noise * sqrt(12) * (picture->info.white > 0 ? picture->info.white : 255);
    int64_t at = 0;
    for (int64_t c = 0; c < shape.c; c++)
        for (int64_t y = 0; y < shape.y; y++)
            for (int64_t x = 0; x < shape.x; x++, at++)
                samples[at] = source[(c % tile.c * tile.y + y % tile.y) * tile.x + x % tile.x] +
                              (float)(amplitude * (sl_random_uniform(1, at) - 0.5));
    return samples;
}

/* Lines from side to side, then clutter. */
static float *draw_edges(int64_t side)
{
    float *samples = g_new0(float, side *side);
    int64_t set = 0, wanted = (int64_t)(EDGE_SHARE * (double)(side * side));
    for (int64_t i = 0; set < wanted; i++) {
        int64_t line = i / side, along = i % side;
        double start = sl_random_uniform(2, line), end = sl_random_uniform(3, line);
        int64_t across = (int64_t)(start * (double)side + (end - start) * (double)along);
        int64_t at = line >= LINES   ? (int64_t)(sl_random_bits(4, i) % (uint64_t)(side * side))
                     : line % 2 == 0 ? along * side + across
                                     : across * side + along;
        set += samples[at] == 0;
        samples[at] = 1;
    }
    return samples;
}

/* Discs inside a large one, with noise. */
static float *project_discs(int64_t angles, int64_t rows, int64_t bins)
{
    float *samples = g_new0(float, angles *rows *bins);
    for (int64_t angle = 0; angle < angles; angle++) {
        float *row = samples + angle * rows * bins;
        for (int disc = 0; disc < DISCS; disc++) {
            double radius = (disc == 0 ? 0.42 : 0.08 * sl_random_uniform(5, disc)) * (double)bins;
            double turn = SL_PI * (2 * sl_random_uniform(6, disc) - (double)angle / (double)angles);
            double orbit = disc == 0 ? 0 : 0.33 * sl_random_uniform(7, disc) * (double)bins;
            double middle = (double)(bins - 1) / 2 + orbit * cos(turn);
            for (int64_t x = (int64_t)ceil(middle - radius); (double)x < middle + radius; x++)
                row[x] += (float)(2 * sqrt(fmax(pow(radius, 2) - pow((double)x - middle, 2), 0)) /
                                  (double)bins);
        }
        for (int64_t i = rows * bins - 1; i >= 0; i--)
            row[i] = row[i % bins] +
                     (float)(0.03 * (sl_random_uniform(8, angle * rows * bins + i) - 0.5));
    }
    return samples;
}

/* A box of a scan that is held as uint16. */
typedef struct {
    const SlSource *source;
    SlBox box;
    float *samples;
} Reading;

static bool convert_counts(const void *data, int64_t part, G_GNUC_UNUSED GError **error)
{
    const Reading *reading = data;
    SlShape shape = reading->source->info.shape;
    SlBox box = reading->box;
    int64_t run = box.y.count * shape.x;
    for (int64_t z = part * box.z.count / READERS; z < (part + 1) * box.z.count / READERS; z++) {
        const uint16_t *counts = reading->source->state;
        counts += ((box.z.start + z) * shape.y + box.y.start) * shape.x;
        sl_decode((SlStorage){SL_DTYPE_UINT16, G_BYTE_ORDER == G_BIG_ENDIAN, false}, counts, 1, run,
                  reading->samples + z * run);
    }
    return true;
}

static bool read_counts(SlSource *source, SlBox box, float *samples, GError **error)
{
    return sl_run_tasks(READERS, convert_counts, &(Reading){source, box, samples}, error);
}

/* Each row sees the same discs, with a little more light than the row before. */
static bool expose_projection(const void *data, int64_t angle, G_GNUC_UNUSED GError **error)
{
    const Reading *sinogram = data;
    SlShape shape = sinogram->source->info.shape;
    uint16_t *counts = (uint16_t *)sinogram->source->state + angle * shape.y * shape.x;
    for (int64_t x = 0; x < shape.x; x++)
        counts[x] =
            (uint16_t)(DARK_COUNTS + FLAT_COUNTS * expf(-sinogram->samples[angle * shape.x + x]));
#pragma omp simd safelen(8)
    for (int64_t i = shape.x; i < shape.y * shape.x; i++)
        counts[i] = counts[i - shape.x] + 1;
    return true;
}

static SlSource *new_field(int64_t side, float level)
{
    float *samples = g_new(float, side *side);
    for (int64_t i = 0; i < side * side; i++)
        samples[i] = level;
    return sl_source_new_from_memory("field", (SlShape){1, 1, 1, side, side}, samples);
}

static void describe_beamline(SlImageInfo *info)
{
    info->kind = SL_KIND_PROJECTIONS;
    info->pixel_size = (SlPixelSize){0.65, 0.65, 0};
    info->energy_kev = 25;
    info->distance_mm = 50;
}

static SlSource *new_counts(int64_t angles, int64_t bins, GError **error)
{
    static const SlSourceClass class = {"memory", read_counts, g_free, NULL};
    void *counts = sl_try_allocate(angles * bins * bins, sizeof(uint16_t), "scan", error);
    if (!counts)
        return NULL;
    SlSource *source = sl_source_new(&class, "scan", counts);
    source->dtype = SL_DTYPE_UINT16;
    source->info = (SlImageInfo){.shape = {1, angles, 1, bins, bins},
                                 .flats = new_field(bins, DARK_COUNTS + FLAT_COUNTS),
                                 .darks = new_field(bins, DARK_COUNTS)};
    describe_beamline(&source->info);
    g_autofree float *sinogram = project_discs(angles, 1, bins);
    sl_run_tasks(angles, expose_projection, &(Reading){source, .samples = sinogram}, NULL);
    return source;
}

int sl_bench_cone_side(int side)
{
    return MAX((int)((int64_t)side * side / 16384), 16);
}

/* A few balls in a large one, with the source 2.5 widths of the detector from the axis. */
static bool project_balls(const void *data, int64_t view, G_GNUC_UNUSED GError **error)
{
    const Reading *scan = data;
    int side = (int)scan->source->info.shape.x;
    double angle = scan->source->info.angles[view] * SL_PI / 180;
    float *row = scan->samples + view * side * side, middle = (float)(side - 1) / 2;
    for (int y = 0; y < side; y++, row += side)
        for (int ball = 0; ball < BALLS; ball++) {
            double orbit = ball == 0 ? 0 : 0.25, turn = 2 * ball - angle;
            float radius = ball == 0 ? 0.45F : 0.08F, across = (float)(orbit * cos(turn));
            float along = (float)(CONE_SOURCE + orbit * sin(turn)),
                  z = ball == 0 ? 0 : 0.1F * (float)(ball - 2);
            float v = (middle - (float)y) / (float)side;
            for (int x = 0; x < side; x++) {
                float u = ((float)x - middle) / (float)side,
                      way = across * u + along * CONE_SOURCE + z * v;
                float miss = across * across + along * along + z * z -
                             way * way / (CONE_SOURCE * CONE_SOURCE + u * u + v * v);
                row[x] = (ball == 0 ? 0 : row[x]) + 2 * sqrtf(sl_maxf(radius * radius - miss, 0));
            }
        }
    return true;
}

static bool copy_views(const void *data, int64_t part, G_GNUC_UNUSED GError **error)
{
    const Reading *reading = data;
    SlBox box = reading->box;
    int64_t first = part * box.z.count / READERS;
    box.z = (SlSpan){box.z.start + first, (part + 1) * box.z.count / READERS - first};
    sl_copy_box(reading->source->state, reading->source->info.shape, box,
                reading->samples + first * box.y.count * reading->source->info.shape.x);
    return true;
}

static bool read_views(SlSource *source, SlBox box, float *samples, GError **error)
{
    return sl_run_tasks(READERS, copy_views, &(Reading){source, box, samples}, error);
}

static SlSource *new_cone_scan(int64_t side, GError **error)
{
    static const SlSourceClass class = {"memory", read_views, g_free, NULL};
    int64_t views = side * 45 / 32;
    float *samples = sl_try_allocate(views * side * side, sizeof(float), "scan", error);
    if (!samples)
        return NULL;
    double *angles = g_new(double, views), pitch = 1000 * 200 / (CONE_SOURCE * (double)side);
    for (int64_t i = 0; i < views; i++)
        angles[i] = 360 * (double)i / (double)views;
    SlSource *source = sl_source_new(&class, "scan", samples);
    source->dtype = SL_DTYPE_FLOAT32;
    source->info = (SlImageInfo){.shape = {1, views, 1, side, side},
                                 .kind = SL_KIND_PROJECTIONS,
                                 .pixel_size = {pitch, pitch, 0},
                                 .angles = angles,
                                 .beam = {.source_axis_mm = 100, .source_detector_mm = 200}};
    sl_run_tasks(views, project_balls, &(Reading){source, .samples = samples}, NULL);
    return source;
}

static SlSource *new_power(int64_t height, int64_t width)
{
    float *samples = g_new(float, height *width);
    for (int64_t i = 0; i < height * width; i++)
        samples[i] = (float)-log1p(-sl_random_uniform(9, i));
    return sl_source_new_from_memory("power", (SlShape){1, 1, 1, height, width}, samples);
}

/* Plane waves in random directions, four to the side. */
static bool add_waves(const void *data, int64_t z, G_GNUC_UNUSED GError **error)
{
    const Reading *cube = data;
    int64_t side = cube->box.z.count;
    float *plane = memset(cube->samples + z * side * side, 0, side * side * sizeof *plane);
    g_autofree float *cosines = g_new(float, side), *sines = g_new(float, side);
    for (int wave = 0; wave < WAVES; wave++) {
        double up = 2 * sl_random_uniform(11, wave) - 1,
               turn = 2 * SL_PI * sl_random_uniform(12, wave);
        double step = 8 * SL_PI / (double)side, across = step * sqrt(1 - up * up);
        for (int64_t x = 0; x < side; x++) {
            cosines[x] = (float)cos(across * cos(turn) * (double)x);
            sines[x] = (float)sin(across * cos(turn) * (double)x);
        }
        for (int64_t y = 0; y < side; y++) {
            double phase = wave + across * sin(turn) * (double)y + step * up * (double)z;
            float cosine = (float)cos(phase), sine = (float)sin(phase);
#pragma omp simd
            for (int64_t x = 0; x < side; x++)
                plane[y * side + x] += cosine * cosines[x] - sine * sines[x];
        }
    }
    return true;
}

static SlSource *new_porous(int64_t side, GError **error)
{
    float *samples = sl_try_allocate(side * side * side, sizeof(float), "cube", error);
    if (!samples)
        return NULL;
    SlShape shape = {1, side, 1, side, side};
    sl_run_tasks(side, add_waves, &(Reading){NULL, sl_box_whole(shape, 0), samples}, NULL);
    SlSource *source = sl_source_new_from_memory("cube", shape, samples);
    source->info.kind = SL_KIND_VOLUME;
    source->info.pixel_size = (SlPixelSize){1, 1, 1};
    return source;
}

/* Three cells in four hold a ball of radius 8 to 11.5, which is brightest in the middle. */
static SlSource *new_grains(int64_t side, GError **error)
{
    float *samples = sl_try_allocate(side * side * side, sizeof(float), "grains", error);
    if (!samples)
        return NULL;
    memset(samples, 0, (size_t)(side * side * side) * sizeof *samples);
    int64_t cells = side / GRAIN_CELL, middle = GRAIN_CELL / 2;
    for (int64_t i = 0; i < cells * cells * cells; i++) {
        if (fmod((double)i * GRAIN_SHARE, 1) >= GRAIN_SHARE)
            continue;
        double radius = 8 + 3.5 * sl_random_uniform(11, i);
        float *corner =
            samples +
            ((i / cells / cells * side + i / cells % cells) * side + i % cells) * GRAIN_CELL;
        for (int64_t row = 0; row < (int64_t)GRAIN_CELL * GRAIN_CELL; row++)
            for (int64_t x = 0, y = row % GRAIN_CELL, z = row / GRAIN_CELL; x < GRAIN_CELL; x++) {
                int64_t square = (x - middle) * (x - middle) + (y - middle) * (y - middle) +
                                 (z - middle) * (z - middle);
                corner[(z * side + y) * side + x] =
                    (float)(1.5 - (double)square / (radius * radius));
            }
    }
    return sl_source_new_from_memory("grains", (SlShape){1, side, 1, side, side}, samples);
}

/* Each dot has a random whole value, so they can serve as sparse labels. */
static SlSource *new_dots(SlShape shape, int spacing)
{
    int64_t count = shape.t * shape.z * shape.y * shape.x;
    float *samples = g_new0(float, count);
    for (int64_t i = 0; i < count; i++)
        if (i % shape.x % spacing == 0 && i / shape.x % spacing == 0)
            samples[i] = (float)ceil(MAX_DOT * (1 - sl_random_uniform(10, i)));
    return sl_source_new_from_memory("dots", shape, samples);
}

static SlSource *new_medium(int64_t side)
{
    float *samples = g_new(float, side *side *side);
    for (int64_t i = 0; i < side * side * side; i++)
        samples[i] = 1;
    SlSource *source =
        sl_source_new_from_memory("cube", (SlShape){1, side, 1, side, side}, samples);
    source->info.pixel_size = (SlPixelSize){1000, 1000, 1000};
    return source;
}

SlSource *sl_bench_input(SlBenchInput input, int side, SlSource *picture, GError **error)
{
    int64_t half = side / 2, angles = half * 3 / 4;
    if (input == SL_BENCH_COUNTS)
        return new_counts(angles, half, error);
    if (input == SL_BENCH_CONE || input == SL_BENCH_SMALL_CONE)
        return new_cone_scan(sl_bench_cone_side(side) / (input == SL_BENCH_CONE ? 1 : 2), error);
    if (input == SL_BENCH_SERIES)
        return new_dots((SlShape){2 * (int64_t)side, 1, 1, 32, 32}, 4);
    if (input == SL_BENCH_SLICES)
        return new_dots((SlShape){1, 2 * (int64_t)side, 1, 32, 32}, 4);
    if (input == SL_BENCH_DOTS)
        return new_dots((SlShape){1, 1, 1, half, side}, 2);
    if (input == SL_BENCH_POROUS)
        return new_porous(MAX(side / 8, 2), error);
    if (input == SL_BENCH_ROCK || input == SL_BENCH_SMALL_ROCK)
        return sl_bench_rock(side / (input == SL_BENCH_ROCK ? 4 : 8), error);
    if (input == SL_BENCH_MEDIUM)
        return new_medium(60);
    if (input == SL_BENCH_GRAINS)
        return new_grains(MAX(side / 8, 2), error);
    if (input == SL_BENCH_POWER)
        return new_power(side, side);
    if (input == SL_BENCH_VECTORS)
        return new_power(4 * (int64_t)side, side / 8);
    if (input == SL_BENCH_EDGES)
        return sl_source_new_from_memory("edges", (SlShape){1, 1, 1, half, half}, draw_edges(half));
    if (input == SL_BENCH_SINOGRAM)
        return sl_source_new_from_memory("sinogram", (SlShape){1, 1, 1, angles, half},
                                         project_discs(angles, 1, half));
    if (input == SL_BENCH_SCAN)
        return sl_source_new_from_memory("scan", (SlShape){1, angles, 1, SCAN_ROWS, half},
                                         project_discs(angles, SCAN_ROWS, half));

    bool is_color = input == SL_BENCH_COLOR || input == SL_BENCH_PHOTO;
    g_autoptr(SlSource) tile =
        picture ? sl_source_ref(picture) : sl_sample_open(is_color ? "mixture" : "shapes", error);
    int64_t length = input == SL_BENCH_SLICE || input == SL_BENCH_PHOTO ? half : side;
    SlShape shape = {1, 1, is_color ? 3 : 1, length, length};
    float *samples =
        tile ? tile_picture(tile, shape, input == SL_BENCH_BYTES ? 0 : 0.01, error) : NULL;
    if (!samples)
        return NULL;
    for (int64_t i = 0; input == SL_BENCH_BYTES && i < length * length; i++)
        samples[i] = roundf(samples[i]);
    if (input == SL_BENCH_VOLUME)
        shape = (SlShape){1, VOLUME_SLICES, 1, side / VOLUME_SLICES, side};
    SlSource *source = sl_source_new_from_memory("picture", shape, samples);
    source->info.is_color = is_color;
    if (input == SL_BENCH_RADIOGRAPH)
        describe_beamline(&source->info);
    return source;
}
