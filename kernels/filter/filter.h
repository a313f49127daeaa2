/* Linear filters, as correlations: result(x, y) = sum of w(i, j) source(x + i - left, y + j - top).
 */
#pragma once

#include "kernels/runtime/common.h"

/* What lies left of a b c d, in the order and with the names of scipy.ndimage. */
typedef enum {
    SL_BORDER_REFLECT,  /* b a */
    SL_BORDER_MIRROR,   /* c b */
    SL_BORDER_NEAREST,  /* a a */
    SL_BORDER_WRAP,     /* c d */
    SL_BORDER_CONSTANT, /* 0 0 */
} SlBorder;

/* The index in [0, length) that any index stands for, or -1 for the constant. */
SL_INLINE int sl_border_index(int index, int length, SlBorder border)
{
    if (index >= 0 && index < length)
        return index;
    if (border == SL_BORDER_CONSTANT)
        return -1;
    if (border == SL_BORDER_NEAREST || length == 1)
        return index < 0 ? 0 : length - 1;
    int period = border == SL_BORDER_WRAP ? length : 2 * (length - (border == SL_BORDER_MIRROR));
    index %= period;
    index += index < 0 ? period : 0;
    return index < length ? index : period - index - (border == SL_BORDER_REFLECT);
}

/* One axis of a filter. */
typedef struct {
    int length, result_length;
    int taps, before; /* `before` is `left` or `top` above */
} SlFilterAxis;

typedef struct {
    const float *source;
    float *result;
    int64_t planes;
    SlFilterAxis x, y;
    SlBorder border;
    /* Host. Separable: the weights along x, then those along y. Otherwise row after row. */
    const float *weights;
} SlFilter;

/* Along the slow axis alone of a (y.length, width) array. It also filters a stack along z. */
typedef struct {
    const float *source;
    float *result;
    int64_t width;
    SlFilterAxis y;
    SlBorder border;
    const float *weights; /* host */
} SlColumnFilter;

/* filter_fft works on overlapping tiles, so its plans and the kernel's spectrum stay small. This
 * is the power of two, from `least` up, that costs least. Tiles longer than `cached` leave the
 * cache. */
SL_INLINE int sl_filter_tile_length(SlFilterAxis axis, int least, int cached)
{
    int best = 0;
    double best_cost = 0;
    for (int tile = least; best == 0 || tile < 2 * (axis.result_length + axis.taps); tile *= 2) {
        if (tile < axis.taps)
            continue;
        double cost = (double)sl_divide_up(axis.result_length, tile - axis.taps + 1) * tile *
                      log2(1.0 * tile) * (tile > cached ? 1.3 : 1);
        if (best == 0 || cost < best_cost) {
            best = tile;
            best_cost = cost;
        }
    }
    return best;
}
