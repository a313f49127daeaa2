/* An axis of a plot. */
#pragma once

#include "core/data/base.h"

#define SL_MAX_TICKS 16

typedef struct {
    double min, max;
    const char *title;
    bool has_no_ticks, is_logarithmic;
} SlAxis;

/* Widens an axis that is empty, or of one value. */
void sl_axis_give_length(SlAxis *axis);

/* From 0 at its minimum to 1 at its maximum. */
double sl_axis_share(const SlAxis *axis, double value);

/* About so many multiples of 1, 2 or 5 times a power of ten. Returns their number. */
int sl_axis_find_ticks(const SlAxis *axis, double wanted, double ticks[SL_MAX_TICKS]);
