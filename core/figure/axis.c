#include "core/figure/axis.h"

#include <math.h>

double sl_axis_share(const SlAxis *axis, double value)
{
    return axis->is_logarithmic ? log(value / axis->min) / log(axis->max / axis->min)
                                : (value - axis->min) / (axis->max - axis->min);
}

void sl_axis_give_length(SlAxis *axis)
{
    if (!(axis->min <= axis->max))
        axis->min = axis->max = 0;
    double half = axis->min < axis->max ? 0 : fmax(fabs(axis->min) / 100, 0.5);
    axis->min -= half;
    axis->max += half;
}

static int find_powers_of_ten(const SlAxis *axis, double wanted, double ticks[SL_MAX_TICKS])
{
    double first = ceil(log10(axis->min));
    double stride = ceil(log10(axis->max / axis->min) / CLAMP(wanted, 2, SL_MAX_TICKS - 1));
    int count = 0;
    while (count < SL_MAX_TICKS && (ticks[count] = pow(10, first + count * stride)) <= axis->max)
        count++;
    return count;
}

int sl_axis_find_ticks(const SlAxis *axis, double wanted, double ticks[SL_MAX_TICKS])
{
    int powers = axis->is_logarithmic ? find_powers_of_ten(axis, wanted, ticks) : 0;
    if (powers > 1)
        return powers;
    double min_step = (axis->max - axis->min) / CLAMP(wanted, 2, SL_MAX_TICKS - 1);
    double power = pow(10, floor(log10(min_step))), ratio = min_step / power;
    double step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    int count = 0;
    while (!axis->has_no_ticks && count < SL_MAX_TICKS &&
           (ticks[count] = (ceil(axis->min / step) + count) * step + 0.0) <= axis->max)
        count++;
    return count;
}
