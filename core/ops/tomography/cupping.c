#include "core/ops/tomography/cupping.h"

#include "core/data/list.h"
#include "core/data/number.h"
#include "core/ops/common/quantile.h"
#include "kernels/runtime/common.h"

#define POWERS SL_CUPPING_POWERS
/* The slice is binned to about so many blocks across, and those are pooled in cells of CELL x CELL.
 * The noise of single pixels would bias the fit, as it is in all three reconstructions. */
#define BLOCKS 192
#define CELL 6
/* Blocks this near to an edge are blurred by it. */
#define EDGE 2
#define MIN_CELLS 6
/* Of the material's value. A quarter of the cells may miss it, or 0, by more. */
#define MAX_MISFIT 0.06
/* Other rows and views may hold larger values than the slice's. */
#define HEADROOM 1.5

enum {
    AIR,
    MATERIAL,
    NEITHER
};

typedef struct {
    double values[POWERS], count;
} Mean;

typedef struct {
    Mean *blocks; /* count is 0 outside the disc */
    int side;
    double threshold;
} Blocks;

static void add_to(Mean *sum, const Mean *term)
{
    sum->count += term->count;
    for (int k = 0; k < POWERS && sum->count > 0; k++)
        sum->values[k] += (term->values[k] - sum->values[k]) * term->count / sum->count;
}

static void bin_slices(const float *slices, int size, int radius, int factor, const Blocks *blocks)
{
    int64_t pixels = (int64_t)size * size;
    for (int y = 0; y < blocks->side * factor; y++)
        for (int x = 0; x < blocks->side * factor; x++) {
            Mean pixel = {.count = sl_in_disc(x, y, size, size, radius)};
            for (int k = 0; k < POWERS; k++)
                pixel.values[k] = slices[k * pixels + (int64_t)y * size + x];
            add_to(&blocks->blocks[y / factor * blocks->side + x / factor], &pixel);
        }
}

/* Half the mean of what lies above it, since the air is at 0. */
static double find_threshold(const Blocks *blocks)
{
    double threshold = 0;
    for (int round = 0; round < 20; round++) {
        Mean above = {0};
        for (int i = 0; i < blocks->side * blocks->side; i++)
            if (blocks->blocks[i].values[0] > threshold)
                add_to(&above, &blocks->blocks[i]);
        threshold = above.values[0] / 2;
    }
    return threshold;
}

static int class_at(const Blocks *blocks, int x, int y)
{
    int own = blocks->blocks[y * blocks->side + x].values[0] > blocks->threshold;
    for (int j = MAX(y - EDGE, 0); j <= MIN(y + EDGE, blocks->side - 1); j++)
        for (int i = MAX(x - EDGE, 0); i <= MIN(x + EDGE, blocks->side - 1); i++) {
            const Mean *other = &blocks->blocks[j * blocks->side + i];
            if (other->count > 0 ? (other->values[0] > blocks->threshold) != own : own == MATERIAL)
                return NEITHER;
        }
    return own;
}

/* A sample wider than the view is cupped by that alone. */
static bool has_air_around(const Blocks *blocks, int size, int radius, int factor)
{
    int rim = 0, covered = 0;
    for (int i = 0; i < blocks->side * blocks->side; i++) {
        int x = i % blocks->side * factor + factor / 2, y = i / blocks->side * factor + factor / 2;
        if (blocks->blocks[i].count > 0 && !sl_in_disc(x, y, size, size, radius - factor)) {
            rim++;
            covered += blocks->blocks[i].values[0] > blocks->threshold;
        }
    }
    return 10 * covered < rim;
}

/* Cell i is of the class i % 2, which is also its target. */
static double misfit_of(const Mean *cells, int index, const double *mixture)
{
    double value = -(index % 2);
    for (int k = 0; k < POWERS; k++)
        value += mixture[k] * cells[index].values[k];
    return fabs(value);
}

/* Least squares over the first `powers`, and the cells whose misfit was at most `limit`. */
static void regress(const Mean *cells, int count, int powers, double limit, double *mixture)
{
    double rows[POWERS][POWERS + 1] = {0};
    for (int i = 0; i < count; i++) {
        double weight = misfit_of(cells, i, mixture) <= limit ? cells[i].count : 0;
        for (int k = 0; k < powers; k++)
            for (int j = 0; j <= powers; j++)
                rows[k][j] +=
                    weight * cells[i].values[k] * (j < powers ? cells[i].values[j] : i % 2);
    }
    for (int pivot = 0; pivot < powers; pivot++)
        for (int k = 0; k < powers; k++)
            for (int j = powers; j >= pivot && k != pivot; j--)
                rows[k][j] -= rows[k][pivot] / rows[pivot][pivot] * rows[pivot][j];
    for (int k = 0; k < POWERS; k++)
        mixture[k] = k < powers ? rows[k][powers] / rows[k][k] : 0;
}

/* The larger of the two classes' upper quartiles. */
static double usual_misfit(const Mean *cells, int count, const double *mixture, float *scratch)
{
    double larger = 0;
    for (int class = AIR; class <= MATERIAL; class ++) {
        int used = 0;
        for (int i = class; i < count; i += 2)
            if (cells[i].count > 0)
                scratch[used++] = (float)fmin(misfit_of(cells, i, mixture), FLT_MAX);
        larger = fmax(larger, sl_quantile(scratch, used, 0.75));
    }
    return larger;
}

bool sl_polynomial_rises(const double *coefficients, int count, double end)
{
    for (int step = 0; step <= 64; step++) {
        double slope = 0;
        for (int k = count; k > 0; k--)
            slope = slope * fmax(end, 0) * step / 64 + k * coefficients[k - 1];
        if (!(slope > 0))
            return false;
    }
    return true;
}

/* Hardening bends the curve upwards. Failing that, fewer powers are tried, down to none. */
static void fit_cells(const Mean *cells, int count, double largest, float *scratch,
                      SlCupping *cupping)
{
    double mixture[POWERS];
    for (int powers = POWERS; powers > 0; powers--) {
        memset(mixture, 0, sizeof mixture);
        for (int round = 0; round < 3; round++) /* the later ones leave out inclusions */
            regress(cells, count, powers,
                    round > 0 ? 3 * usual_misfit(cells, count, mixture, scratch) + 0.01 : INFINITY,
                    mixture);
        if (mixture[1] >= 0 && sl_polynomial_rises(mixture, powers, HEADROOM * largest))
            break;
    }
    cupping->verdict = usual_misfit(cells, count, mixture, scratch) <= MAX_MISFIT
                           ? SL_CUPPING_FITTED
                           : SL_CUPPING_MIXED;
    /* Rounded, so that typing what is shown gives the same result. */
    for (int k = 0; k < POWERS; k++)
        sl_number_parse(sl_number_format_digits(mixture[k] / mixture[0], 4).text,
                        &cupping->coefficients[k]);
}

SlStatus sl_cupping_fit(const float *slices, int size, int radius, double largest,
                        SlCupping *cupping)
{
    *cupping = (SlCupping){SL_CUPPING_EMPTY};
    int factor = MAX(size / BLOCKS, 1), side = size / factor,
        across = (int)sl_divide_up(side, CELL);
    int count = 2 * across * across, solid = 0;
    g_autofree Mean *storage = NULL;
    g_autofree float *scratch = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(storage, (int64_t)side * side + count));
    SL_TRY(SL_ALLOCATE(scratch, count));
    Blocks blocks = {storage + count, side, 0};
    bin_slices(slices, size, radius, factor, &blocks);
    blocks.threshold = find_threshold(&blocks);
    for (int i = 0; i < side * side; i++) {
        int class = class_at(&blocks, i % side, i / side);
        if (class == NEITHER)
            continue;
        Mean *cell = &storage[2 * (i / side / CELL * across + i % side / CELL) + class];
        solid += class == MATERIAL && cell->count == 0;
        add_to(cell, &blocks.blocks[i]);
    }
    if (solid >= MIN_CELLS && has_air_around(&blocks, size, radius, factor))
        fit_cells(storage, count, largest, scratch, cupping);
    return SL_OK;
}
