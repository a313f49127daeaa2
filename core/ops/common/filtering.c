#include "core/ops/common/filtering.h"

SlSpan sl_filter_span(SlSpan wanted, int64_t reach, int64_t length, SlBorder border)
{
    bool crosses_border = wanted.start < reach || sl_span_end(wanted) + reach > length;
    if (border == SL_BORDER_WRAP && crosses_border)
        return (SlSpan){0, length};
    return sl_span_grow(wanted, reach, reach, length);
}

SlFilterAxis sl_filter_axis(SlSpan input, SlSpan output, int taps, int before)
{
    return (SlFilterAxis){(int)input.count, (int)output.count, taps,
                          before - (int)(output.start - input.start)};
}

int sl_gaussian_radius(double sigma)
{
    return (int)(4 * sigma + 0.5);
}

static double gaussian(int offset, double sigma)
{
    return offset == 0 ? 1 : exp(-0.5 * offset * offset / (sigma * sigma));
}

void sl_gaussian_weights(double sigma, float *weights)
{
    int radius = sl_gaussian_radius(sigma);
    double sum = 0;
    for (int offset = -radius; offset <= radius; offset++)
        sum += gaussian(offset, sigma);
    for (int offset = -radius; offset <= radius; offset++)
        weights[radius + offset] = (float)(gaussian(offset, sigma) / sum);
}

float *sl_gaussian_weights_xy(double sigma)
{
    size_t taps = 2 * (size_t)sl_gaussian_radius(sigma) + 1;
    float *weights = g_new(float, 2 * taps);
    sl_gaussian_weights(sigma, weights);
    memcpy(weights + taps, weights, taps * sizeof *weights);
    return weights;
}
