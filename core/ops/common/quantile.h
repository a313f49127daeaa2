/* Order statistics of arrays on the host. */
#pragma once

#include <stdint.h>

/* The value that has the share `share` of the others below it; 0 if there are none. It moves the
 * lower ones to the front. No value may be NaN. */
float sl_quantile(float *values, int64_t count, double share);

/* The standard deviation of Gaussian noise from its magnitudes, of which the highest quarter is
 * left out. It reorders them. */
double sl_robust_deviation(float *magnitudes, int64_t count);
