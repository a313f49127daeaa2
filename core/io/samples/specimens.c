#include "core/io/samples/specimens.h"

#include "core/io/samples/phantom.h"
#include "kernels/runtime/common.h"

#define CELLS_SIDE 512
#define CELLS_PER_ROW 7
#define PAIRS 15

#define ROD_SIDE 128
#define ROD_SLICES 120
#define ROD_RADIUS 56
#define PORE_PITCH 20
#define PORE_LAYERS 6
#define LAYER_PITCH 17

typedef struct {
    double x, y, z, radius;
} Ball;

/* The share of a voxel that lies `depth` voxels inside an edge. */
static double coverage(double depth)
{
    return CLAMP(depth + 0.5, 0, 1);
}

/* Moves one channel's values towards `level`, as far as the ball covers them. */
static void paint_ball(float *channel, SlShape shape, Ball ball, double level)
{
    int reach = (int)ball.radius + 2;
    for (int z = MAX((int)ball.z - reach, 0); z < MIN((int)ball.z + reach, shape.z); z++)
        for (int y = MAX((int)ball.y - reach, 0); y < MIN((int)ball.y + reach, shape.y); y++)
            for (int x = MAX((int)ball.x - reach, 0); x < MIN((int)ball.x + reach, shape.x); x++) {
                float *value = &channel[(z * shape.c * shape.y + y) * shape.x + x];
                double distance = hypot(hypot(x - ball.x, y - ball.y), z - ball.z);
                *value += (float)((level - *value) * coverage(ball.radius - distance));
            }
}

static double between(double low, double high, uint64_t seed, int index)
{
    return low + (high - low) * sl_random_uniform(seed, (uint64_t)index);
}

static void paint_cell(float *pixels, SlShape shape, Ball nucleus, int index)
{
    paint_ball(pixels, shape, nucleus, between(500, 700, 1, index));
    paint_ball(pixels + shape.y * shape.x, shape, nucleus, index % 4 == 0 ? 900 : 100);
}

SlSource *sl_cells_new(const char *name)
{
    SlShape shape = {1, 1, 2, CELLS_SIDE, CELLS_SIDE};
    float *pixels;
    SlSource *source = sl_sample_source_new(name, shape, &pixels);
    source->dtype = SL_DTYPE_UINT16;
    source->info.pixel_size = (SlPixelSize){0.5, 0.5, 0};
    double pitch = (double)CELLS_SIDE / CELLS_PER_ROW;
    for (int site = 0, cells = 0; site < CELLS_PER_ROW * CELLS_PER_ROW; site++) {
        int row = site / CELLS_PER_ROW, column = site % CELLS_PER_ROW;
        bool is_pair = site % 3 == 1 && site / 3 < PAIRS;
        double play = is_pair ? 6 : 17, turn = between(0, G_PI, 2, site);
        Ball nucleus = {(column + 0.5) * pitch + between(-play, play, 3, site),
                        (row + 0.5) * pitch + between(-play, play, 4, site), 0,
                        between(10, 14, 5, site)};
        for (int side = is_pair ? -1 : 1; side <= 1; side += 2) {
            double shift = is_pair ? side * 0.85 * nucleus.radius : 0;
            Ball placed = {nucleus.x + shift * cos(turn), nucleus.y + shift * sin(turn), 0,
                           nucleus.radius};
            paint_cell(pixels, shape, placed, cells++);
        }
    }
    int plane = CELLS_SIDE * CELLS_SIDE;
    for (int i = 0; i < 2 * plane; i++) {
        int x = i % CELLS_SIDE, y = i / CELLS_SIDE;
        double glare = i < plane ? 900 * exp(-(pow(x - 400, 2) + pow(y - 130, 2)) / 9e4) : 0;
        pixels[i] = (float)fmax(round(pixels[i] + 200 + glare + 40 * sl_sample_noise(i)), 0);
    }
    return source;
}

SlSource *sl_pores_new(const char *name)
{
    const double air = 300, solid = 1000, middle = (ROD_SIDE - 1) / 2.0;
    SlShape shape = {1, ROD_SLICES, 1, ROD_SIDE, ROD_SIDE};
    int count = ROD_SLICES * ROD_SIDE * ROD_SIDE;
    float *voxels;
    SlSource *source = sl_sample_source_new(name, shape, &voxels);
    source->dtype = SL_DTYPE_UINT16;
    source->info.pixel_size = (SlPixelSize){2, 2, 2};
    for (int i = 0; i < count; i++) {
        int x = i % ROD_SIDE, y = i / ROD_SIDE % ROD_SIDE;
        double depth = ROD_RADIUS - hypot(x - middle, y - middle);
        voxels[i] = (float)(air + (solid - air) * coverage(depth));
    }
    /* Layers of 5 x 5 sites without their corners. The pores grow with depth, and each site
     * has its own offset in depth, so that slices cut some of them. */
    for (int site = 0; site < 25 * PORE_LAYERS; site++) {
        int column = site % 5 - 2, row = site / 5 % 5 - 2, layer = site / 25;
        double radius = between(3, 4.5, 6, site) + 0.6 * layer, play = 8 - radius;
        Ball pore = {middle + column * PORE_PITCH + between(-play, play, 7, site) / 2,
                     middle + row * PORE_PITCH + between(-play, play, 8, site) / 2,
                     7 + LAYER_PITCH * (layer + between(0, 1, 9, site % 25)), radius};
        if (abs(column * row) < 4)
            paint_ball(voxels, shape, pore, air);
    }
    for (int i = 0; i < count; i++)
        voxels[i] = (float)fmax(round(voxels[i] + 130 * sl_sample_noise(i)), 0);
    return source;
}

SlSource *sl_skin_new(const char *name)
{
    static const SlChannel classes[] = {{"air", 0x202020},
                                        {"epidermis", 0xb5794f},
                                        {"dermis", 0xf0b8a8},
                                        {"fat", 0xf2dd8a},
                                        {"blood", 0xc0202c}};
    const int side = 128, depth = 48;
    float *voxels;
    SlSource *source = sl_sample_source_new(name, (SlShape){1, depth, 1, side, side}, &voxels);
    source->dtype = SL_DTYPE_UINT8;
    source->info.kind = SL_KIND_CLASSES;
    source->info.class_count = G_N_ELEMENTS(classes);
    source->info.classes = classes;
    source->info.pixel_size = (SlPixelSize){40, 40, 40};
    for (int z = 0; z < depth; z++)
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++) {
                double trunk = 82 + 9 * sin(y / 21.0), branch = 36 + 7 * sin(x / 17.0);
                bool is_blood =
                    hypot(x - trunk, z - 22) < 7 || (x < trunk && hypot(y - branch, z - 21) < 4);
                double fat = 36 + 2 * sin(x / 9.0) * sin(y / 11.0);
                *voxels++ = is_blood ? 4.0F : z < 3 ? 1.0F : z < fat ? 2.0F : 3.0F;
            }
    return source;
}
