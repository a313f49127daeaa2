/* Rows extended beyond their ends, for filters on the CPU. */
#pragma once

#include "kernels/filter/filter.h"

/* padded[i] = row[first + i] for i < count, by the border rule. A NULL row is the constant. */
void sl_cpu_pad_row(float *padded, int count, const float *row, int length, int first,
                    SlBorder border);
