#include "core/ops/tomography/contrast.h"

#include "core/data/list.h"
#include "core/ops/common/quantile.h"
#include "kernels/runtime/common.h"

/* Rows are averaged over this many bands of columns. */
#define BANDS 32
#define MAX_ROWS 256
/* Shares of the range. Air differs by less than this from band to band. A tube or a cylinder that
 * is wider than the view changes by an eighth or more in the outermost band. */
#define FLATNESS 0.04

typedef struct {
    float *means, *scratch; /* row after row */
    int64_t rows;
    double low, range;
} Bands;

/* Of a band's values, or of their differences to another's, as a share of the range. */
static double quantile_of(const Bands *bands, int band, int other, double share)
{
    for (int64_t row = 0; row < bands->rows; row++)
        bands->scratch[row] = bands->means[row * BANDS + band] -
                              (other < 0 ? (float)bands->low : bands->means[row * BANDS + other]);
    return sl_quantile(bands->scratch, bands->rows, share) / bands->range;
}

typedef struct {
    double level; /* as a share of the range */
    bool is_bright_air, is_dark_air;
    int air_bands;
} Side;

static Side examine_side(const Bands *bands, int outermost, int inwards)
{
    Side side = {.level = quantile_of(bands, outermost, -1, 0.5)};
    bool is_flat = fabs(quantile_of(bands, outermost + inwards, outermost, 0.5)) < FLATNESS;
    side.is_bright_air = is_flat && quantile_of(bands, outermost, -1, 0.1) > 2.0 / 3;
    side.is_dark_air = is_flat && quantile_of(bands, outermost, -1, 0.9) < 1.0 / 3;
    /* The last band that looks empty may hold the sample's edge, and is left out. */
    for (int band = 1; (side.is_bright_air || side.is_dark_air) && band < BANDS / 8; band++) {
        int own = outermost + band * inwards;
        side.air_bands = band;
        if (fabs(quantile_of(bands, own + inwards, outermost, side.is_bright_air ? 0.02 : 0.98)) >
            FLATNESS)
            break;
    }
    return side;
}

/* Beside an offset axis the sample covers one side, and may look as flat as air. So the air on one
 * side decides only if the other side agrees, or if it lies at 0, which counts never do. */
static SlSignal decide(const Bands *bands, Side left, Side right)
{
    double zero = -bands->low / bands->range; /* where it lies in the range */
    if ((left.is_bright_air || right.is_bright_air) && fmin(left.level, right.level) > 0.5)
        return zero < 0.05 ? SL_SIGNAL_COUNTS : SL_SIGNAL_LINEAR;
    bool is_air_zero = (left.is_dark_air && fabs(left.level - zero) < 0.01) ||
                       (right.is_dark_air && fabs(right.level - zero) < 0.01);
    bool is_air_dark =
        (left.is_dark_air || right.is_dark_air) && fmax(left.level, right.level) < 0.5;
    return is_air_zero || is_air_dark || zero > 0.05 ? SL_SIGNAL_LINEAR : SL_SIGNAL_UNCLEAR;
}

SlStatus sl_contrast_find(const float *values, int64_t rows, int bins, SlContrast *contrast)
{
    *contrast = (SlContrast){SL_SIGNAL_UNCLEAR};
    if (bins < BANDS)
        return SL_OK;
    Bands bands = {.rows = MIN(rows, MAX_ROWS)};
    int64_t count = bands.rows * BANDS;
    g_autofree float *storage = NULL;
    SL_TRY(SL_ALLOCATE(storage, 2 * count));
    bands.means = storage;
    bands.scratch = storage + count;
    for (int64_t i = 0; i < count; i++) {
        const float *row = values + i / BANDS * rows / bands.rows * bins;
        int64_t first = i % BANDS * bins / BANDS, end = (i % BANDS + 1) * bins / BANDS;
        double sum = 0;
        for (int64_t x = first; x < end; x++)
            sum += row[x];
        bands.means[i] = bands.scratch[i] = (float)(sum / (double)(end - first));
    }
    bands.low = sl_quantile(bands.scratch, count, 0.005);
    bands.range = sl_quantile(bands.scratch, count, 0.995) - bands.low;
    if (!(bands.range > 0 && bands.range < FLT_MAX))
        return SL_OK;

    Side left = examine_side(&bands, 0, 1), right = examine_side(&bands, BANDS - 1, -1);
    contrast->signal = decide(&bands, left, right);
    contrast->range = bands.range;
    bool is_linear = contrast->signal == SL_SIGNAL_LINEAR;
    left.air_bands *= is_linear ? left.is_dark_air : left.is_bright_air;
    right.air_bands *= is_linear ? right.is_dark_air : right.is_bright_air;
    bool takes_left = left.air_bands >= right.air_bands;
    int64_t columns = (int64_t)MAX(left.air_bands, right.air_bands) * bins / BANDS;
    contrast->air = (SlSpan){takes_left ? 0 : bins - columns, columns};
    contrast->air_level = bands.low + (takes_left ? left : right).level * bands.range;
    return SL_OK;
}
