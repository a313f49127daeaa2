#include "core/view/style.h"

#include "kernels/render/render.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A logarithmic range that starts at or below 0 spans four decades above its start. */
#define LOG_RATIO_FROM_ZERO 1e4

const char *const sl_label_style_names[] = {"fill", "tint", "outline", NULL};

void sl_style_forget_ranges(SlStyle *style)
{
    style->has_range = false;
    memset(style->channel_ranges, 0, sizeof style->channel_ranges);
}

bool sl_style_equal(const SlStyle *a, const SlStyle *b)
{
    return a->has_range == b->has_range &&
           (!a->has_range || (a->low == b->low && a->high == b->high)) && a->trims == b->trims &&
           a->colormap == b->colormap && a->gamma == b->gamma && a->is_log == b->is_log &&
           a->hidden_channels == b->hidden_channels && a->label_style == b->label_style &&
           a->has_numbers == b->has_numbers && a->shows_uncertainty == b->shows_uncertainty;
}

double sl_style_log_ratio(const SlStyle *style)
{
    if (!style->is_log)
        return 0;
    return style->low > 0 && style->high > style->low ? fmin(style->high / style->low - 1, FLT_MAX)
                                                      : LOG_RATIO_FROM_ZERO;
}

double sl_style_level(const SlStyle *style, double value)
{
    double share = fmin(fmax((value - style->low) / (style->high - style->low), 0), 1);
    return sl_render_curve((float)(255 * share), (float)style->gamma,
                           (float)sl_style_log_ratio(style)) /
           255;
}
