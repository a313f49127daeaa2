#include "core/ops/common/apply-stencil.h"
#include "kernels/filter/kernels.h"

/* Kernels of more weights than this are faster through the FFT. */
#define MAX_DENSE_WEIGHTS 225

/* Of the summed magnitudes: what rounding a product of two vectors to float32 leaves. */
#define RANK_ONE_RESIDUE 2e-7

/* Writes a row and a column whose product is the flipped kernel, if there are such. */
static bool factorize(const SlStencil *stencil, float *factors)
{
    int width = stencil->width, height = stencil->height, peak = 0;
    const double *weights = stencil->weights;
    for (int i = 1; i < width * height; i++)
        if (fabs(weights[i]) > fabs(weights[peak]))
            peak = i;
    if (weights[peak] == 0)
        return false;
    const double *row = weights + (peak - peak % width);
    double residue = 0, magnitude = 0;
    for (int y = 0; y < height; y++) {
        double gain = weights[y * width + peak % width] / weights[peak];
        factors[width + height - 1 - y] = (float)gain;
        for (int x = 0; x < width; x++) {
            residue += fabs(weights[y * width + x] - gain * row[x]);
            magnitude += fabs(weights[y * width + x]);
        }
    }
    for (int x = 0; x < width; x++)
        factors[width - 1 - x] = (float)row[x];
    return residue <= RANK_ONE_RESIDUE * magnitude;
}

/* A kernel much longer than the image meets the same samples many times, and that sum would round
 * badly in float32. So taps beyond the image's length are added to those that read the same. */
static SlStatus fold_taps(SlFilterAxis *axis, SlBorder border, const float *weights, float *folded)
{
    int reach = MAX(axis->length, axis->result_length), taps = 2 * reach + 1;
    if (axis->before < reach || axis->taps - axis->before <= reach) {
        memmove(folded, weights, (size_t)axis->taps * sizeof *folded);
        return SL_OK;
    }
    int period = border == SL_BORDER_WRAP
                     ? axis->length
                     : MAX(2 * (axis->length - (border == SL_BORDER_MIRROR)), 1);
    bool repeats = border != SL_BORDER_NEAREST && border != SL_BORDER_CONSTANT;
    g_autofree double *sums = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(sums, taps));
    for (int i = 0; i < axis->taps; i++) {
        int at = i - axis->before + reach;
        sums[repeats ? (at % period + period) % period : CLAMP(at, 0, taps - 1)] += weights[i];
    }
    axis->taps = repeats ? period : taps;
    axis->before = reach;
    for (int i = 0; i < axis->taps; i++)
        folded[i] = (float)sums[i];
    return SL_OK;
}

SlStatus sl_convolve(SlRun *run, const SlStencil *stencil, SlFilter job)
{
    int count = stencil->width * stencil->height;
    g_autofree float *weights = NULL;
    SL_TRY(SL_ALLOCATE(weights, count + 1));
    job.weights = weights;
    if (factorize(stencil, weights)) {
        SL_TRY(fold_taps(&job.x, job.border, weights, weights));
        SL_TRY(fold_taps(&job.y, job.border, weights + stencil->width, weights + job.x.taps));
        return SL_KERNEL(run, filter_separable, &job);
    }

    for (int i = 0; i < count; i++)
        weights[i] = (float)stencil->weights[count - 1 - i];
    return count <= MAX_DENSE_WEIGHTS ? SL_KERNEL(run, filter_dense, &job)
                                      : SL_KERNEL(run, filter_fft, &job);
}
