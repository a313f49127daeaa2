/* What the linear filters share: borders, regions and Gaussian weights. */
#pragma once

#include "core/engine/run.h"
#include "kernels/filter/filter.h"

/* In the order of SlBorder. */
#define SL_BORDER_NAMES SL_CHOICES("reflect", "mirror", "nearest", "wrap", "constant")
#define SL_BORDER_HELP                                                                             \
    N_("What lies left of a b c d: reflect (b a), mirror (c b), nearest (a a), wrap (c d) or "     \
       "constant (0 0)")

/* The part of an axis of `length` that a filter reads for the wanted part. */
SlSpan sl_filter_span(SlSpan wanted, int64_t reach, int64_t length, SlBorder border);

/* The filter along an axis of which `input` is at hand and `output` is wanted. */
SlFilterAxis sl_filter_axis(SlSpan input, SlSpan output, int taps, int before);

/* Cut at four sigma, as in SciPy. */
int sl_gaussian_radius(double sigma);

/* Writes 2 radius + 1 weights that sum to 1. */
void sl_gaussian_weights(double sigma, float *weights);

/* The weights twice over, for filter_separable. Free with g_free(). */
float *sl_gaussian_weights_xy(double sigma);
