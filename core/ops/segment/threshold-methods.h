/* Automatic thresholds from a histogram, as in skimage.filters. */
#pragma once

#include <stdint.h>

/* Bin i stands for the value first + i step. There are at least two, and the outer ones are not
 * empty. */
typedef struct {
    const int64_t *counts;
    int bins;
    double first, step;
} SlLevels;

double sl_threshold_li(const SlLevels *levels);
double sl_threshold_triangle(const SlLevels *levels);
double sl_threshold_yen(const SlLevels *levels);
double sl_threshold_isodata(const SlLevels *levels);
