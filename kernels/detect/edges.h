/* Canny's edge detector after the blur, with the conventions of scikit-image. */
#pragma once

#include "kernels/runtime/common.h"

/* A plane blurred with zeros outside. Multiplying by gain_x[x] gain_y[y], the inverse blur of an
 * image of ones, undoes the darkening at its borders. */
typedef struct {
    const float *blurred, *gain_x, *gain_y;
    int width, height;
} SlSmoothed;

typedef struct {
    SlSmoothed plane;
    double *sums; /* host: the sum of the finite squared gradients, and the number of the others */
} SlGradientEnergy;

/* Thins the gradient, then keeps the 8-connected chains above `low` that reach `high`. */
typedef struct {
    SlSmoothed plane;
    float low, high;
    float *result; /* 1 on edges, 0 elsewhere */
} SlTraceEdges;

/* In `result` until the chains are followed. */
#define SL_EDGE_WEAK (-1.0F)

/* Outside the plane, the nearest pixel. */
SL_INLINE float sl_smoothed_at(const SlSmoothed *plane, int x, int y)
{
    x = sl_clamp(x, 0, plane->width - 1);
    y = sl_clamp(y, 0, plane->height - 1);
    return plane->blurred[y * plane->width + x] * (plane->gain_x[x] * plane->gain_y[y]);
}

typedef struct {
    float x, y;
} SlGradient;

/* Sobel's operator, not normalised. The arguments point at a column of three rows. */
SL_INLINE SlGradient sl_sobel(const float *above, const float *row, const float *below)
{
    SlGradient gradient;
    gradient.x = 2 * (row[1] - row[-1]) + ((above[1] - above[-1]) + (below[1] - below[-1]));
    gradient.y = 2 * (below[0] - above[0]) + ((below[-1] - above[-1]) + (below[1] - above[1]));
    return gradient;
}

SL_INLINE float sl_gradient_square(SlGradient gradient)
{
    return gradient.x * gradient.x + gradient.y * gradient.y;
}

/* 1, SL_EDGE_WEAK or 0. `magnitude` points at the pixel in an array with rows `stride` apart. An
 * edge is no lower than the magnitudes one step up and down its gradient, linearly interpolated. */
SL_INLINE float sl_classify_edge(const float *magnitude, int stride, SlGradient gradient, float low,
                                 float high)
{
    float own = magnitude[0];
    if (!(own >= low && own > 0))
        return 0;
    float along_x = fabsf(gradient.x), along_y = fabsf(gradient.y);
    int step_x = gradient.x < 0 ? -1 : 1, step_y = gradient.y < 0 ? -stride : stride;
    int straight = along_x > along_y ? step_x : step_y, diagonal = step_x + step_y;
    float weight = sl_minf(along_x, along_y) / sl_maxf(along_x, along_y);
    float ahead = magnitude[straight] + weight * (magnitude[diagonal] - magnitude[straight]);
    float behind = magnitude[-straight] + weight * (magnitude[-diagonal] - magnitude[-straight]);
    if (!(own >= ahead && own >= behind))
        return 0;
    return own >= high ? 1 : SL_EDGE_WEAK;
}
