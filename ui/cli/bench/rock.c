/* A rod of value 1 in air, with a pore in each cell of a grid, and noise throughout. So rays find
 * hardly a brick that is even. */
#include "core/io/common/file.h"
#include "core/io/common/parallel.h"
#include "kernels/runtime/common.h"
#include "ui/cli/bench/bench.h"

#define CELLS 20 /* along a side, which makes about 6000 pores in the rod */
#define ROD_SHARE 0.48F
#define NOISE 0.3F /* from end to end */

typedef struct {
    int side;
    float *samples;
} Cube;

static float coverage(float depth)
{
    return sl_minf(sl_maxf(depth + 0.5F, 0), 1);
}

static void carve_pore(const Cube *cube, float *row, int cell_x, int y, int z)
{
    float pitch = (float)cube->side / CELLS;
    int cells[] = {cell_x, y * CELLS / cube->side, z * CELLS / cube->side};
    uint64_t cell = ((uint64_t)cells[2] * CELLS + cells[1]) * CELLS + cells[0];
    float radius = pitch * (float)(0.15 + 0.25 * sl_random_uniform(13, cell)), center[3];
    for (int axis = 0; axis < 3; axis++)
        center[axis] = pitch * (float)cells[axis] + radius +
                       (pitch - 2 * radius) * (float)sl_random_uniform(14 + axis, cell);
    float dy = (float)y - center[1], dz = (float)z - center[2];
    for (int x = cell_x * cube->side / CELLS; x < (cell_x + 1) * cube->side / CELLS; x++) {
        float dx = (float)x - center[0];
        row[x] *= coverage(sqrtf(dx * dx + dy * dy + dz * dz) - radius);
    }
}

static bool fill_slice(const void *data, int64_t z, G_GNUC_UNUSED GError **error)
{
    const Cube *cube = data;
    int side = cube->side;
    float middle = (float)(side - 1) / 2;
    for (int y = 0; y < side; y++) {
        int64_t start = (z * side + y) * side;
        float *row = cube->samples + start, dy = (float)y - middle;
        for (int x = 0; x < side; x++)
            row[x] = coverage(ROD_SHARE * (float)side - hypotf((float)x - middle, dy));
        for (int cell = 0; cell < CELLS; cell++)
            carve_pore(cube, row, cell, y, (int)z);
        for (int x = 0; x < side; x++)
            row[x] += NOISE * (float)(sl_random_uniform(17, start + x) - 0.5);
    }
    return true;
}

SlSource *sl_bench_rock(int side, GError **error)
{
    Cube cube = {side, sl_try_allocate((int64_t)side * side * side, sizeof(float), "rock", error)};
    if (!cube.samples)
        return NULL;
    sl_run_tasks(side, fill_slice, &cube, NULL);
    SlSource *source =
        sl_source_new_from_memory("rock", (SlShape){1, side, 1, side, side}, cube.samples);
    source->info.kind = SL_KIND_VOLUME;
    source->info.pixel_size = (SlPixelSize){1, 1, 1};
    return source;
}
